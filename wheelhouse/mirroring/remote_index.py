"""Somebody else's index, which is read through the simple API and written through the upload API."""

import re
from collections.abc import Mapping
from pathlib import Path

from wheelhouse.errors import FetchError
from wheelhouse.host.hashing import digest_of
from wheelhouse.host.text import decode
from wheelhouse.index.pages import MAX_PAGE_BYTES
from wheelhouse.index.simple_api import ACCEPT, parse_page
from wheelhouse.model.records import DistFile, Package
from wheelhouse.model.url import Url
from wheelhouse.network.client import Client
from wheelhouse.network.response import Form, Response
from wheelhouse.network.sign_in import looks_like_sign_in
from wheelhouse.wheels.metadata import parse_headers
from wheelhouse.wheels.reader import raw_metadata_of

_PLURALS = {"classifier": "classifiers", "project_url": "project_urls"}
# Nexus answers 400 and Artifactory 403, where others answer 409.
_KNOWN_FILE = re.compile(r"already exists|already been taken|updating asset|cannot be updated|overwrite artifact", re.I)
_LOG_IN = "Set TWINE_USERNAME and TWINE_PASSWORD, or give them in ~/.pypirc, for an account that may upload."


class RemoteIndex:
    def __init__(self, client: Client, url: Url, simple: Url | None) -> None:
        self._client, self.url = client, client.adopt(url)
        self._devpi = f"{self.url}+simple/"
        self._guesses = [client.adopt(simple)] if simple else [f"{self.url}simple/", self._devpi]

    def files(self, project: str) -> dict[str, DistFile]:
        """By name. Empty also where the index does not let itself be read."""
        for simple in self._guesses:
            if (files := self._listed(simple, project)) is not None:
                self._guesses = [simple]
                # devpi also lists what its bases have, such as a mirror of a public index that is out of reach.
                return {file.filename: file for file in files if simple != self._devpi or file.url.startswith(self.url)}
        return {}

    def _listed(self, simple: str, project: str) -> list[DistFile] | None:
        url, headers = f"{simple}{project}/", {"Accept": ACCEPT, "Cache-Control": "no-cache"}

        def attempt() -> list[DistFile] | None:
            # pypiserver redirects an unknown name to a public index, whose files are not its own.
            with self._client.get(url, headers, redirects=False) as response:
                if response.status != 200:
                    return None
                body, kind = response.body(MAX_PAGE_BYTES), response.headers.get("Content-Type", "")
            page = parse_page(body, kind, url, simple, self._client.admit)
            return [*map(page.describe, range(len(page.filenames)))] if page.lists(project) else None

        return self._client.retrying(url, attempt)

    def upload(self, path: Path, package: Package, sha256: str) -> bool:
        """False where the index says that it has a file of that name."""
        fields = {key: [value] for key, value in _file_fields(path, package, sha256).items()}
        fields = {**_metadata_fields(path, package), **fields}

        def attempt() -> bool:
            with (
                path.open("rb") as file,
                self._client.get(self.url, {}, form=Form(fields, {"content": (path.name, file)})) as response,
            ):
                return self._taken(response, path.name)

        return self._client.retrying(self.url, attempt)

    def _taken(self, response: Response, filename: str) -> bool:
        body = response.stream.read(2**16)
        if 200 <= response.status < 300 and not looks_like_sign_in(body):
            return True
        said = " ".join(re.sub(r"(?s)<style.*?</style>|<[^<>]*>", " ", decode(body)).split())
        if response.status == 409 or (response.status in (400, 403) and _KNOWN_FILE.search(response.reason + said)):
            return False
        hint = _LOG_IN if response.status in (200, 401, 403) else ""
        if response.status in (404, 405, 501) or 300 <= response.status < 400:
            hint = "Check --to: it is the address that `twine upload --repository-url` takes."
            said = f"it leads to {Url(location)}" if (location := response.headers.get("Location")) else said
        answer = "a sign-in page" if response.status == 200 else f"{response.status} {response.reason[:200]}".strip()
        masked = self._client.mask.text
        raise FetchError(
            masked(f"{self.url} answered {answer} for {filename}"), filter(None, [masked(said)[:300]]), hint
        )


def _file_fields(path: Path, package: Package, sha256: str) -> Mapping[str, str]:
    is_wheel = package.file.is_wheel
    return {
        ":action": "file_upload",
        "protocol_version": "1",
        "filetype": "bdist_wheel" if is_wheel else "sdist",
        "pyversion": path.name.split("-")[-3] if is_wheel else "source",
        "sha256_digest": sha256,
        "md5_digest": digest_of(path, "md5"),
    }


def _metadata_fields(path: Path, package: Package) -> dict[str, list[str]]:
    """Without the long description, which the file has and some servers refuse for its size."""
    fields = {"metadata_version": ["1.2"], "name": [package.name], "version": [package.version]}
    if not package.file.is_wheel:
        return fields | ({"requires_python": [package.requires_python]} if package.requires_python else {})
    headers = parse_headers(raw_metadata_of(path, path.name))
    for header in headers:
        key = header.lower().replace("-", "_")
        if key != "description" and re.fullmatch(r"\w+", key):
            fields[_PLURALS.get(key, key)] = [
                " ".join(str(value).split())[:2000] for value in headers.get_all(header, ())
            ]
    return fields
