"""Where to upload and as whom, by twine's rules: the URL's own login, then TWINE_* variables, then ~/.pypirc."""

import configparser
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from wheelhouse.errors import InputError, UsageError
from wheelhouse.host.text import decode
from wheelhouse.model.url import Url, is_remote, scheme_of


@dataclass(frozen=True, slots=True)
class UploadAddress:
    url: Url  # with its login, and a final slash
    cert: Path | None
    client_cert: Path | None


def read_address(to: str) -> UploadAddress:
    """Read the upload address.

    `to` is a URL, or the name of a section.
    """
    sections = _pypirc()
    named = {} if scheme_of(to) else sections.get(to, {})
    given = Url(named.get("repository", to))
    if not (is_remote(given.revealed) and given.host):
        raise UsageError(
            f"--to {given} is neither an http or https URL nor a section of ~/.pypirc with a repository",
            hint="For a folder, use: wheelhouse mirror BUNDLE --into DIR",
        )
    root = _root(given)
    section = named or next((one for one in sections.values() if _root(Url(one.get("repository", ""))) == root), {})
    user, password = given.login or ("", "")
    user = user or os.environ.get("TWINE_USERNAME") or section.get("username", "")
    password = password or os.environ.get("TWINE_PASSWORD") or section.get("password", "")
    if user or password:
        root = root.replace("://", f"://{quote(user or '__token__', safe='')}:{quote(password, safe='')}@", 1)
    certificates = os.environ.get("TWINE_CERT") or section.get("ca_cert"), section.get("client_cert")
    return UploadAddress(Url(root), *(Path(os.path.expanduser(path)) if path else None for path in certificates))


def _root(url: Url) -> str:
    """Derive the upload URL.

    People know their index by the address that pip has.
    """
    return re.sub(r"/\+?simple$", "", str(url).rstrip("/")) + "/"


def _pypirc() -> Mapping[str, Mapping[str, str]]:
    path, parser = Path(os.path.expanduser("~/.pypirc")), configparser.RawConfigParser(strict=False)
    try:
        parser.read_string(decode(path.read_bytes()) if path.is_file() else "")
    except configparser.Error:  # its message may quote a password
        raise InputError(f"{path} cannot be read as an INI file") from None
    return {name: dict(parser[name]) for name in parser.sections()}
