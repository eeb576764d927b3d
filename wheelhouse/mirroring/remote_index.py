"""Somebody else's index, which is read through the simple API and written through the upload API."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from packaging.utils import canonicalize_name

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
_LOG_IN = "Set TWINE_USERNAME and TWINE_PASSWORD, or put them in ~/.pypirc, for an account that may upload."
_CHECK_URL = "Use an account that may also read the index, or pass the URL that pip uses to --check-url."
_MAX_REDIRECTS = 5


class NameTakenError(FetchError):
    """The index refuses a file because it has, or once had, a file of that name."""


class _UnreadableError(FetchError):
    """A listing may exist, and the index does not show it."""


class RemoteIndex:
    def __init__(self, client: Client, url: Url, simple: Url | None) -> None:
        self._client, self.url = client, client.adopt(url)
        self._guesses = [f"{self.url}simple/", f"{self.url}+simple/"]
        if simple:
            self._guesses = [client.adopt(simple)]
        elif self.url.endswith(("/upload/", "/legacy/")):  # as in Azure Artifacts, and in Warehouse
            self._guesses.insert(0, urljoin(self.url, "../simple/"))

    def files(self, project: str) -> dict[str, DistFile]:
        """Return the project's files by name. Raises FetchError if the index cannot be read."""
        refusals = []
        for simple in self._guesses:
            try:
                files = self._listed(f"{simple}{project}/", project)
            except _UnreadableError as error:
                refusals.append(error.summary)
                continue
            if files is not None:
                self._guesses = [simple]
                return {file.filename: file for file in files}
        if refusals:
            summary = f"cannot see which files of {project} the index has, and an upload might overwrite one"
            raise FetchError(summary, refusals, _CHECK_URL)
        return {}

    def _listed(self, url: str, project: str, redirects: int = 0) -> list[DistFile] | None:
        """Return the project's listing at this address, or None if there is none."""

        def attempt() -> tuple[int, Mapping[str, str], bytes]:
            with self._client.get(url, {"Accept": ACCEPT, "Cache-Control": "no-cache"}, redirects=False) as response:
                return response.status, response.headers, response.body(MAX_PAGE_BYTES)

        status, headers, body = self._client.retrying(url, attempt)
        if 300 <= status < 400:
            location = urljoin(url, headers.get("Location", ""))
            name = urlsplit(location).path.rstrip("/").rpartition("/")[2]
            if canonicalize_name(name) != project or redirects == _MAX_REDIRECTS:
                raise _UnreadableError(f"{url} redirects to a page that is not a package listing")
            if Url(location).origin != Url(url).origin:
                return None  # pypiserver sends an unknown name to a public index, whose files are not its own
            return self._listed(location, project, redirects + 1)
        if status in (400, 404, 405, 410, 501):
            return None
        if status != 200:
            raise _UnreadableError(f"{url} answered {status}")
        page = parse_page(body, headers.get("Content-Type", ""), url, urljoin(url, ".."), self._client.admit)
        if not page.lists(project):
            if looks_like_sign_in(body):
                raise _UnreadableError(f"{url} returned a sign-in page")
            return None
        files = map(page.describe, range(len(page.filenames)))
        # devpi also lists what its bases have, such as a mirror of a public index that is out of reach.
        return [file for file in files if not url.startswith(f"{self.url}+simple/") or file.url.startswith(self.url)]

    def download_hash(self, file: DistFile) -> str:
        """Return the sha256 of a file that is listed without one."""

        def attempt() -> str:
            digest = hashlib.sha256()
            with self._client.get(file.url, {}) as response:
                if response.status != 200:
                    raise response.refusal()
                for chunk in response.stream:
                    digest.update(chunk)
            return digest.hexdigest()

        return self._client.retrying(file.url, attempt)

    def upload(self, path: Path, package: Package, sha256: str) -> None:
        fields = {key: [value] for key, value in _file_fields(path, package, sha256).items()}
        fields = {**_metadata_fields(path, package), **fields}

        def attempt() -> None:
            with (
                path.open("rb") as file,
                self._client.get(self.url, {}, form=Form(fields, {"content": (path.name, file)})) as response,
            ):
                self._check_answer(response, path.name)

        self._client.retrying(self.url, attempt)

    def _check_answer(self, response: Response, filename: str) -> None:
        body = response.stream.read(2**16)
        if 200 <= response.status < 300 and not looks_like_sign_in(body):
            return
        said = " ".join(re.sub(r"(?s)<style.*?</style>|<[^<>]*>", " ", decode(body)).split())
        kind = FetchError
        if response.status == 409 or (response.status in (400, 403) and _KNOWN_FILE.search(response.reason + said)):
            kind = NameTakenError
        hint = _LOG_IN if response.status in (200, 401, 403) else ""
        if response.status in (404, 405, 501) or 300 <= response.status < 400:
            hint = "Check --to: it must be the URL that `twine upload --repository-url` takes."
            said = f"it redirects to {Url(location)}" if (location := response.headers.get("Location")) else said
        answer = "a sign-in page" if response.status == 200 else f"{response.status} {response.reason[:200]}".strip()
        masked = self._client.mask.text
        raise kind(masked(f"{self.url} answered {answer} for {filename}"), filter(None, [masked(said)[:300]]), hint)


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
    """Return the metadata for an upload.

    Without the long description, which the file has and some servers refuse for its size.
    """
    fields = {"metadata_version": ["1.2"], "name": [package.name], "version": [package.version]}
    if not package.file.is_wheel:
        return fields | ({"requires_python": [package.requires_python]} if package.requires_python else {})
    headers = parse_headers(raw_metadata_of(path, path.name))
    for header, values in headers.items():
        key = header.replace("-", "_")
        if key != "description" and re.fullmatch(r"\w+", key):
            fields[_PLURALS.get(key, key)] = [" ".join(value.split())[:2000] for value in values]
    return fields
