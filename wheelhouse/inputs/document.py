"""One input file: its text, its kind, and its data where it is TOML or JSON."""

import bisect
import contextlib
import functools
import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from packaging.markers import UndefinedEnvironmentName

from wheelhouse.host.text import SAVE_AS_UTF8, UNREADABLE, decode, parse_toml
from wheelhouse.inputs import paths
from wheelhouse.inputs.characters import plain
from wheelhouse.inputs.reader import BadInputError, Reader
from wheelhouse.model.url import redact, scheme_of

T = TypeVar("T")

MAX_BYTES = 32 * 2**20
MAX_LINES = 500_000

_WORD = re.compile(r"[\w.-]+")
_MAX_INDEXED = 2**22  # of a larger file, messages give no line
_NOT_TEXT = (b"PK\x03\x04", b"\x1f\x8b", b"%PDF", b"\xd0\xcf\x11\xe0", b"{\\rtf", b"\x7fELF", b"\x89PNG")
CONDA_KINDS = ("environment.yml", "conda-lock.yml", "pixi.lock", "conda list")
_CONDA_BY_CONTENT = {
    "pixi.lock": r"^environments *: *$",
    "conda-lock.yml": r"^package *: *\n *- ",
    # Its header, or a first line with a build that is not pip's.
    "conda list": r"^@EXPLICIT|^# platform: (linux|osx|win)-\w+$|^# packages in environment at "
    r"|\A(#.*\n|\n)*+[\w.-]+=\d[\w.+!]*=(?!pypi_0)\w+$",
}
_BY_CONTENT = {
    "script": r"^# /// script$",
    "Pipfile.lock": r'^[ \t{]*"_meta" *:|\A\s*\{.*"_meta" *:',
    "poetry.lock": r"^content-hash *=",
    "pdm.lock": r"^(content_hash|lock_version) *=",
    "pylock": r"^\"?lock-version\"? *=",
    "uv.lock": r"^\[\[(package|distribution)\]\]",
    "pyproject.toml": r"^\[(project|build-system|dependency-groups|tool\.[\w.-]+)\]",
    "setup.cfg": r"^\[options(\.\w+)?\]",
    "Pipfile": r"^\[(dev-)?packages\]",
    "environment.yml": r"^dependencies *:",
}
_BY_NAME = {
    "Pipfile.lock": r"pipfile\.lock",
    "poetry.lock": r"poetry\.lock",
    "pdm.lock": r"pdm\.lock",
    "uv.lock": r"uv\.lock",
    "pixi.lock": r"pixi\.lock",
    "conda-lock.yml": r".*conda-lock\.ya?ml",
    "pylock": r"pylock\.(.+\.)?toml",
    "pyproject.toml": r".*\.toml",
    "setup.cfg": r".*\.cfg",
    "setup.py": r"setup\.py",
    "script": r".*\.pyw?",
    "environment.yml": r".*\.ya?ml",
}


class Document(msgspec.Struct, frozen=True):
    name: str  # as messages show it
    text: str
    path: Path | None = None  # None for standard input and for a URL
    url: str | None = None
    warn: Callable[[str], None] = lambda text: None
    fragment: str = ""  # the part of it that was asked for, as in pixi.lock#test

    @property
    def folder(self) -> Path:
        return self.path.parent if self.path else Path()

    @property
    def kind(self) -> str:
        """By content first, since locks get renamed and standard input has no name."""
        filename = (self.path.name if self.path else self.name.rpartition("/")[2]).lower()
        by_name = next((kind for kind, name in _BY_NAME.items() if re.fullmatch(name, filename)), "requirements")
        for kind, sign in _CONDA_BY_CONTENT.items():
            if by_name != "script" and re.search(sign, self.text, re.MULTILINE):
                return kind
        if by_name in ("script", "environment.yml", "setup.cfg") or filename == "pyproject.toml":
            return by_name
        return next((kind for kind, sign in _BY_CONTENT.items() if re.search(sign, self.text, re.MULTILINE)), by_name)

    def toml(self) -> dict[str, Any]:
        return self.parsed(parse_toml, "TOML")

    def json(self) -> Any:
        return self.parsed(json.loads, "JSON")

    def parsed(self, parse: Callable[[str], T], language: str) -> T:
        """Parse the text, and repair it if it is invalid only because it was copied from a page."""
        try:
            return parse(self.text)
        except (ValueError, RecursionError) as error:
            repaired = plain(re.sub(r"^```\w*[ \t]*$", "", self.text, flags=re.MULTILINE))
            if repaired != self.text:
                with contextlib.suppress(ValueError, RecursionError):
                    data = parse(repaired)
                    self.warn(
                        "the Markdown code fence was ignored, and invisible or look-alike characters were replaced "
                        "with ASCII"
                    )
                    return data
            raise BadInputError(f"this is not valid {language}: {error}{self._likely_cause()}") from None

    def origin_of(self, text: str, start: int = 0) -> str:
        """Return the file with the line on which `text` first stands, where that can be found."""
        word = _WORD.search(text)
        if word and len(self.text) <= _MAX_INDEXED:
            positions, newlines = _index(self.text)
            found = positions.get(word[0], [])
            first = bisect.bisect_left(found, start + word.start())
            for position in (offset - word.start() for offset in found[first : first + 200]):
                end = position + len(text)
                if self.text.startswith(text, position) and not _WORD.match(self.text[end : end + 1]):
                    return f"{self.name}:{bisect.bisect(newlines, position) + 1}"
        return self.name

    def origins_of_tables(self, key: str, count: int) -> list[str]:
        """Return the file and line of each [[key]]."""
        numbers = [n for n, line in enumerate(self.text.split("\n"), 1) if line.strip().startswith(f"[[{key}]]")]
        return [f"{self.name}:{number}" for number in numbers] if len(numbers) == count else [self.name] * count

    def beside(self, filename: str, reader: Reader) -> "Document | None":
        path = self.folder / filename
        return read_document(path, reader) if self.path and path.is_file() else None

    def _likely_cause(self) -> str:
        if UNREADABLE in self.text:
            return f"; {SAVE_AS_UTF8}"
        return "; it contains merge conflict markers" if re.search(r"^<{7} ", self.text, re.MULTILINE) else ""


@functools.lru_cache(maxsize=4)
def _index(text: str) -> tuple[dict[str, list[int]], list[int]]:
    """Return where each word and each line end is. A search for each requirement would cost the square of the size."""
    positions: dict[str, list[int]] = {}
    for word in _WORD.finditer(text):
        positions.setdefault(word[0], []).append(word.start())
    return positions, [end.start() for end in re.finditer("\n", text)]


@contextlib.contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Report a version, specifier, marker or URL that cannot be parsed as bad input."""
    try:
        yield
    except (ValueError, UndefinedEnvironmentName, RecursionError) as error:
        raise BadInputError(f"this is not a valid {kind}: {str(error).partition(chr(10))[0]}") from None


def checked(data: object, shape: type[T], kind: str) -> T:
    """Check the shape of the data, and report a wrong one as bad input."""
    try:
        return msgspec.convert(data, shape)
    except msgspec.ValidationError as error:
        raise BadInputError(f"this is not a valid {kind}: {error}") from None


def open_document(written: str, reader: Reader) -> Document:
    """Open what -r or -c names: a path, a URL, or - for standard input."""
    if written == "-":
        if sys.stdin is None:
            raise BadInputError("there is no standard input")
        stream = getattr(sys.stdin, "buffer", None)
        data = stream.read(MAX_BYTES + 1) if stream else sys.stdin.read(MAX_BYTES + 1).encode()
        return _document(data, "standard input", reader)
    if written.lower().startswith("file:"):
        written = paths.path_in(written)
    elif scheme_of(written):
        return fetch_document(written, written, reader)
    return read_document(paths.find(written, [Path()]) or Path(written), reader)


def fetch_document(url: str, name: str, reader: Reader) -> Document:
    if reader.fetch is None or not url.lower().startswith(("http:", "https:")):
        raise BadInputError("a file at a URL cannot be read here; download it first")
    return _document(reader.fetch(url, reader.variables), redact(name), reader, url=url)


def read_document(path: Path, reader: Reader, name: str | None = None) -> Document:
    name = name or str(path)
    if os.path.isdir(path):
        raise BadInputError("this is a folder; specify a file in it, or pass the folder without -r to build it")
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        raise BadInputError(f"the file {paths.absence(str(path))}") from None
    except (OSError, ValueError) as error:
        raise BadInputError(f"cannot be read: {getattr(error, 'strerror', error)}") from None
    return _document(data, name, reader, path)


def _document(data: bytes, name: str, reader: Reader, path: Path | None = None, url: str | None = None) -> Document:
    if len(data) > MAX_BYTES:
        raise BadInputError(f"the file is larger than the limit of {MAX_BYTES >> 20} MiB")
    if max(data.count(b"\n"), data.count(b"\r")) > MAX_LINES:
        raise BadInputError(f"the file has more than the limit of {MAX_LINES:,} lines")
    text = decode(data)
    if "\0" in text or data.startswith(_NOT_TEXT):
        raise BadInputError(
            f"this is not plain text in one encoding; {SAVE_AS_UTF8}, or pass a wheel or sdist without -r"
        )
    text = re.sub(r"\r\r\n|\r\n?", "\n", text).removeprefix("\ufeff").removesuffix("\x1a")
    return Document(name, text, path, url, functools.partial(reader.warn, name))
