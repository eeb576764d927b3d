"""The projects that clients asked a mirror for in vain: as `serve` notes them, and as nginx logs them."""

import gzip
import re
import threading
import zlib
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from packaging.utils import InvalidName, canonicalize_name

from wheelhouse.errors import InputError
from wheelhouse.mirroring.store import WORK
from wheelhouse.observer import Observer

_HEAD = "# wheelhouse-missing"
_VERSION = 1
_MOST_NAMES = 10_000  # any client can ask for any name
_LONGEST_NAME = 200
_LONGEST_LINE = 2**14
_ACCESS = re.compile(r'"(?:GET|HEAD) (\S+) HTTP/[\d.]+" (\d{3})\b')
_PROJECT_PAGE = re.compile(r"(?:[^?]*/)simple/([^/?]+)/?(?:index\.html)?(?:\?.*)?")


def log_of(mirror: Path) -> Path:
    return mirror / WORK / "missing.log"


class MissLog:
    """One name to a line, each once."""

    def __init__(self, path: Path, observer: Observer) -> None:
        self._path, self._observer, self._lock = path, observer, threading.Lock()
        self._names: set[str] = set()
        if path.is_file() and path.stat().st_size:
            if not next(_lines(path)).startswith(_HEAD):
                raise InputError(f"{path} exists, and is not a list of missing projects", hint="Choose another file.")
            self._names = read_misses(path)

    def note(self, project: str) -> None:
        with self._lock:
            try:
                if not (self._path.exists() and self._path.stat().st_size):  # deleting it starts a new list
                    self._path.parent.mkdir(parents=True, exist_ok=True)
                    self._path.write_bytes(f"{_HEAD} {_VERSION}\n".encode())
                    self._names.clear()
                if project not in self._names and len(project) <= _LONGEST_NAME and len(self._names) < _MOST_NAMES:
                    with self._path.open("ab") as file:
                        file.write(f"{project}\n".encode())
                    self._names.add(project)
            except OSError as error:
                self._observer.warn(f"cannot log missing packages in {self._path}: {error.strerror}; see --missing-log")


def read_misses(path: Path) -> set[str]:
    """Read the missing projects from our own log or from an access log, which may be compressed."""
    lines, missing, is_log = _lines(path), set[str](), False
    first = next(lines, "")
    if first.startswith(_HEAD):
        if first.removeprefix(_HEAD).strip() != str(_VERSION):
            raise InputError(
                f"{path} has an unsupported format version; expected {_VERSION}", hint="Use a newer wheelhouse."
            )
        return {name for line in lines if (name := _project(line.strip()))}
    for request in filter(None, map(_ACCESS.search, _lines(path))):
        is_log = True
        if (page := _PROJECT_PAGE.fullmatch(request[1])) and (name := _project(unquote(page[1]))):
            if request[2] == "404":
                missing.add(name)
            elif request[2] in ("200", "304"):
                missing.discard(name)
    if first.strip() and not is_log:
        raise InputError(f"{path} is neither a log of `wheelhouse serve` nor an access log in nginx's usual format")
    return missing


def _project(text: str) -> str:
    try:
        return canonicalize_name(text, validate=True) if len(text) <= _LONGEST_NAME else ""
    except InvalidName:
        return ""


def _lines(path: Path) -> Iterator[str]:
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig", errors="replace") as file:
            yield from iter(lambda: file.readline(_LONGEST_LINE), "")
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
