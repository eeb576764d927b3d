"""pip's requirements format, as statements that are not yet expanded or looked up."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import urljoin

import msgspec

from wheelhouse.inputs import paths
from wheelhouse.inputs.characters import named, plain, without_comment
from wheelhouse.inputs.document import Document, checked, fetch_document, parsing, read_document
from wheelhouse.inputs.reader import BadInputError, Reader, quoted
from wheelhouse.inputs.requirements import pasted
from wheelhouse.inputs.requirements.pip_options import IGNORED, JOB_KEYS, checked_hash, parse_options
from wheelhouse.inputs.requirements.repairs import NAME
from wheelhouse.inputs.statements import Setting, Statement
from wheelhouse.model.url import scheme_of

MAX_DEPTH = 50
MAX_LINE_LENGTH = 100_000

_GENERATED = re.compile(
    r"^#.*(?:generated (?:by|via) (?:pip-compile|uv|pdm|rye|pipenv)|Written by wheelhouse)",
    re.IGNORECASE | re.MULTILINE,
)
_LEFT_OUT = re.compile(
    r"^# The following packages (?:are considered to be unsafe|were excluded).*\n((?:#.*\n?)*)", re.M
)


class RequirementsFile:
    """A file with all that it includes."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self.statements: list[Statement] = []
        self.settings: list[Setting] = []
        self.requires_hashes = False
        self.is_generated = False  # by a tool that writes whole closures
        self.left_out: list[str] = []  # what that tool says it did not pin
        self.no_deps = False
        self._seen: set[tuple[str, bool]] = set()
        self._open: list[str] = []

    def read(self, document: Document, *, as_constraints: bool = False) -> "RequirementsFile":
        if not as_constraints and not self._open and _GENERATED.search(document.text[:2000]):
            self.is_generated = True
            self.left_out = re.findall(rf"# ({NAME})$", "".join(_LEFT_OUT.findall(document.text)), re.MULTILINE)
            self.no_deps = re.search(r"^# +pip install --no-deps -r ", document.text[:2000], re.MULTILINE) is not None
        identity = _identity(document.path, document.url)
        self._seen.add((identity, as_constraints))
        self._open.append(identity)
        try:
            self.read_lines(_numbered(document), document, as_constraints=as_constraints)
        finally:
            self._open.pop()
        return self

    def read_lines(self, lines: Iterable[tuple[int, str]], document: Document, *, as_constraints: bool = False) -> None:
        trimmer = pasted.Trimmer(self._reader)
        last: Statement | None = None
        for origin, line in self._joined(lines, document):
            with self._reader.at(origin):
                if line.startswith("#"):
                    if last and (via := re.fullmatch(rf"#(?: via |   )({NAME}(?:, {NAME})*)", line)):
                        last.via += via[1].split(", ")
                elif line.startswith("--hash") and last:
                    last.hashes |= self._apply(parse_options(_words(line, only_options=True))[0], last, document)
                    self._reader.repaired(origin, "a missing \\", f"took the hash for {quoted(last.text)}")
                elif line := trimmer.trim(self._reader.expand(line) if line.startswith("${") else line, origin):
                    last = None
                    last = self._statement(Statement(line, origin, (Path(), document.folder), as_constraints), document)

    def _joined(self, lines: Iterable[tuple[int, str]], document: Document) -> Iterator[tuple[str, str]]:
        """Yield each statement with the place where it begins, and each line that is only a comment."""
        parts: list[str] = []
        start = ""
        for number, raw in lines:
            origin = f"{document.name}:{number}"
            if len(raw) > MAX_LINE_LENGTH:
                self._reader.fault(origin, f"the line is longer than the limit of {MAX_LINE_LENGTH:,} characters")
                continue
            code = plain_code(raw, origin, document.folder, self._reader)
            start = start if parts else origin
            if _continues(code, parts[0] if parts else code):
                if raw.rstrip() != raw and raw.rstrip() == code:
                    self._reader.repaired(origin, "a space after \\", "joined the next line to it")
                parts.append(code[:-1])
                continue
            if joined := "".join([*parts, code]).strip():
                yield start, joined
            if not code:
                yield origin, raw.strip() if raw.lstrip().startswith("#") else "#"
            parts = []
        if joined := "".join(parts).strip():
            yield start, joined

    def _statement(self, statement: Statement, document: Document) -> Statement | None:
        line, origin = statement.text, statement.origin
        if pasted.is_command(line):
            options, texts = parse_options(pasted.command_words(line))
            self._reader.repaired(origin, "a pasted command", "read its arguments as requirements")
        else:
            text, *rest = re.split(r"(?:^|\s)(?=--|-[a-zA-Z]\s|^-)", line, maxsplit=1)
            options, others = parse_options(_words(rest[0])) if rest else ([], [])
            if others:
                raise BadInputError(f"{quoted(others[0])} follows an option; put it on a separate line")
            texts = [text.strip()] if text else []
        hashes = self._apply(options, statement, document)
        wanted = [(text, False) for text in texts] + [(value, True) for name, value in options if name == "--editable"]
        if hashes and len(wanted) != 1:
            raise BadInputError("--hash must follow one requirement")
        self.statements += [
            Statement(text, origin, statement.folders, statement.is_constraint, editable, hashes)
            for text, editable in wanted
        ]
        return self.statements[-1] if wanted else None

    def _apply(self, options: list[tuple[str, str]], statement: Statement, document: Document) -> frozenset[str]:
        """Return the hashes among them."""
        for option, value in options:
            if option in JOB_KEYS:
                self.settings.append(Setting(JOB_KEYS[option], value, statement.origin, document.folder))
            elif option in ("--requirement", "--constraint"):
                if statement.is_constraint and option == "--requirement":
                    self._reader.warn(statement.origin, "-r in a constraints file adds requirements, as in pip")
                self._include(value, statement.origin, document, as_constraints=option == "--constraint")
            elif option in IGNORED:
                self._reader.repaired(statement.origin, "an option that has no effect here", f"ignored {option}")
            self.requires_hashes |= option == "--require-hashes"
        return frozenset(checked_hash(value) for option, value in options if option == "--hash")

    def _include(self, written: str, origin: str, parent: Document, *, as_constraints: bool) -> None:
        if len(self._open) > MAX_DEPTH:
            raise BadInputError(f"files include each other more deeply than the limit of {MAX_DEPTH}")
        place, path, url = self._reader.expand(written), None, None
        if parent.url or (scheme_of(place) and not place.lower().startswith("file:")):
            with parsing("URL"):
                url = urljoin(parent.url or "", place)
        else:
            spelt = paths.path_in(place) if scheme_of(place) else place
            if (path := paths.find(spelt, [parent.folder])) is None:
                raise BadInputError(f"{quoted(written)} {paths.absence(spelt)} (paths are relative to this file)")
            if paths.is_respelt(spelt, path):
                self._reader.repaired(
                    origin,
                    "a Windows path",
                    f"found {quoted(written)} after adjusting the path for this operating system",
                )
        identity = _identity(path, url)
        if (identity, as_constraints) in self._seen:
            if identity in self._open:
                self._reader.warn(origin, f"{quoted(written)} also includes this file; each file was read only once")
            return
        name = str(path) if path and place == written else written
        with self._reader.at(f"{origin}: {name}"):
            found = read_document(path, self._reader, name) if path else fetch_document(url or "", name, self._reader)
            if found.kind != "requirements":
                raise BadInputError("only a requirements file can be included; pass this file to wheelhouse with -r")
            self.read(found, as_constraints=as_constraints)


def plain_code(raw: str, origin: str, folder: Path, reader: Reader) -> str:
    """Return the line without its comment, and with ASCII in place of look-alikes."""
    code = without_comment(raw).rstrip(" \t")
    repaired = without_comment(plain(code)).rstrip()
    if repaired == code or paths.names_a_file(code, folder):
        return code
    odd = "".join(character for character in code if plain(character) != character) or "\x1b"
    reader.repaired(origin, "an invisible or look-alike character", f"read {quoted(repaired.strip())} ({named(odd)})")
    return repaired


class _Installed(msgspec.Struct):
    name: str
    version: str


def _numbered(document: Document) -> Iterator[tuple[int, str]]:
    if re.match(r"\s*\[\s*\{", document.text):  # pip list --format=json
        rows = [f"{row.name} {row.version}" for row in checked(document.json(), list[_Installed], "list of packages")]
        yield from ((1, row) for row in ["Package Version", *rows])
        return
    for number, line in enumerate(document.text.split("\n"), 1):
        yield from ((number, part) for part in line.splitlines() or [""])


def _continues(code: str, first: str) -> bool:
    if code.endswith((" ^", " `")):  # cmd's and PowerShell's
        return pasted.is_command(first.strip())
    if not code.endswith("\\"):
        return False
    # The backslash that ends a Windows folder must not swallow the next line.
    *before, word = code.split()
    return word == "\\" or not ("\\" in word[:-1] or word == ".\\" or before[-1:] in (["-f"], ["--find-links"], ["-e"]))


def _words(text: str, *, only_options: bool = False) -> list[str]:
    whole = re.fullmatch(r"(-[rcef]|--(?:requirement|constraint|editable|find-links))[\s=]+([^\"'\s].*)", text)
    # A path may have spaces, and what -e names may have a marker.
    if whole and not re.search(r"\s-", whole[2]) and (whole[1] in ("-e", "--editable") or not scheme_of(whole[2])):
        return [whole[1], whole[2]]
    words = pasted.split_words(text)
    if only_options and (others := parse_options(words)[1]):
        raise BadInputError(f"{quoted(others[0])} follows an option; put it on a separate line")
    return words


def _identity(path: Path | None, url: str | None) -> str:
    return os.path.realpath(path) if path else url or "-"
