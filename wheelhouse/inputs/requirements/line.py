"""One requirement, as written on the command line or in a file."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

from packaging.markers import Marker, UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename

from wheelhouse.inputs import paths
from wheelhouse.inputs.frozen import left_behind
from wheelhouse.inputs.reader import BadInputError, Reader, quoted
from wheelhouse.inputs.requirements.repairs import NAME, read_named
from wheelhouse.inputs.statements import Statement
from wheelhouse.model.records import DISTRIBUTION_SUFFIXES, Line, Source
from wheelhouse.model.url import scheme_of

MAX_LENGTH = 4096

_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_NAMED_PLACE = re.compile(rf"({NAME})\s*(?:\[([^\]]*)\])?\s*@\s*(?![\d^~][^/\\]*$)(\S.*)")
_EXTRAS = re.compile(r"\[([\w\s,.-]*)\]$")


class Place:
    """A requirement on a path or URL, taken apart without a look at the disk."""

    def __init__(self, text: str, *, editable: bool = False) -> None:
        # In a URL, a semicolon begins a marker only beside a space or before a marker's first word.
        location, *marker = re.split(r"\s;|;\s|;(?=\(|python_|sys_|os_|platform_|implementation_)", text, maxsplit=1)
        self.marker = marker[0].strip() if marker else ""
        self.name: str | None = None
        location, extras = location.strip(), ""
        if (match := _NAMED_PLACE.fullmatch(location)) and match[1] != "git":
            self.name, extras, location = match[1], match[2] or "", match[3]
        elif match := _EXTRAS.search(location):
            extras, location = match[1], location[: match.start()].rstrip()
        self.location = re.sub(r"^(?:git\+)?(git@[\w.-]+):", r"git+ssh://\1/", location.strip("\"'"))
        self.location = re.sub(r"^git://", "git+git://", self.location)
        self.fragment = ""
        if scheme_of(self.location) or re.search(r"#(egg|subdirectory)=", self.location):
            self.location, _, fragment = self.location.partition("#")
            self.fragment = "&".join(part for part in fragment.split("&") if part and not part.startswith("egg="))
            if egg := re.match(rf"({NAME})(?:\[([^\]]*)\])?", parse_qs(fragment).get("egg", [""])[0]):
                self.name, extras = self.name or re.sub(r"-(\d+\.\d.*|dev)$", "", egg[1]), extras or egg[2] or ""
        self.extras = frozenset(filter(None, map(str.strip, extras.split(","))))
        self.filename = unquote(re.split(r"[/\\]", self.location.partition("?")[0])[-1])
        self.is_one = editable or self.name is not None or _looks_like_a_place(self.location)

    @property
    def is_local(self) -> bool:
        return scheme_of(self.location) in ("", "file")

    @property
    def path(self) -> str:
        return paths.path_in(self.location) if scheme_of(self.location) else self.location


def place_in(statement: Statement, reader: Reader) -> Place | None:
    """Return a requirement's path or URL. Return None if it has only a name, or is not valid."""
    try:
        place = Place(reader.expand(statement.text).strip()[:MAX_LENGTH], editable=statement.editable)
    except BadInputError:
        return None
    return place if place.is_one else None


def name_in(text: str) -> str:
    """Return the project's name, or nothing for a path or URL that does not begin with one."""
    match = re.match(rf"{NAME}(?![\w.-]*(\+|:?[/\\]))", text[:MAX_LENGTH])
    is_file = re.split(r"[\s;\[#]", text[:MAX_LENGTH])[0].endswith(DISTRIBUTION_SUFFIXES) and "@" not in text
    return canonicalize_name(match[0]) if match and not is_file else ""


def _looks_like_a_place(text: str) -> bool:
    if scheme_of(text) or text.lower().endswith(DISTRIBUTION_SUFFIXES) or text.startswith((".", "~")):
        return True
    return re.match(r"(?!//)[^<>=;]*[/\\]", text) is not None and ": " not in text and " //" not in text


def parse_requirement(
    written: str,
    origin: str,
    folders: Sequence[Path],
    reader: Reader,
    *,
    hashes: frozenset[str] = frozenset(),
    editable: bool = False,
) -> Line | Source:
    """Parse a requirement.

    A relative path is looked for in each of `folders`. Raises BadInputError.
    """
    text = reader.expand(written).strip()
    if len(text) > MAX_LENGTH:
        raise BadInputError(f"the requirement is longer than the limit of {MAX_LENGTH} characters")
    place = Place(text, editable=editable)
    if not place.is_one:
        requirement = read_named(text, origin, reader, written)
        if re.fullmatch(r".*\.(txt|in|toml|lock|cfg|ya?ml)", text) and paths.find(text, folders):
            raise BadInputError(f"{quoted(written)} is a file, not a package; put -r before it")
        _check_marker(requirement.marker, written, origin, reader)
        return Line(requirement, origin, hashes)
    try:
        marker = Marker(place.marker) if place.marker else None
        _check_marker(marker, written, origin, reader)
        url = _locate(place, written, origin, folders, reader) + (f"#{place.fragment}" if place.fragment else "")
        if not place.filename.lower().endswith(".whl"):
            name = canonicalize_name(place.name) if place.name else None
            return Source(url, origin, name, frozenset(map(canonicalize_name, place.extras)), marker, hashes)
        name, version, _, _ = parse_wheel_filename(place.filename)
        if place.name and canonicalize_name(place.name) != name:
            raise BadInputError(f"{quoted(written)} asks for {place.name}, but the wheel contains {name}")
        requirement = Requirement(f"{name}[{','.join(place.extras)}]=={version}")
    except (ValueError, RecursionError) as error:
        cause = (
            str(error).partition("\n")[0]
            if text == written
            else "it is not valid after its environment variables are expanded"
        )
        raise BadInputError(f"{quoted(written)} is not a requirement: {cause}") from None
    requirement.marker = marker
    return Line(requirement, origin, hashes, url)


def _check_marker(marker: Marker | None, written: str, origin: str, reader: Reader) -> None:
    if marker is None:
        return
    try:
        marker.evaluate({"extra": ""})
    except (UndefinedComparison, UndefinedEnvironmentName) as error:
        raise BadInputError(f"the marker of {quoted(written)} cannot be evaluated: {error}") from None
    if re.search(r"\bextra ==", str(marker)):
        reader.warn(origin, f"{quoted(written)} tests for an extra, and none is set here")


def _locate(place: Place, written: str, origin: str, folders: Sequence[Path], reader: Reader) -> str:
    if not place.is_local:
        return _checked_url(place, written)
    path = paths.find(spelt := place.path, folders)
    if path is None:
        raise left_behind(written, spelt, place.name, paths.absence(spelt))
    if paths.is_respelt(spelt, path):
        reader.repaired(
            origin, "a Windows path", f"found {quoted(written)} after adjusting the path for this operating system"
        )
    if path.is_dir() and not place.fragment:
        projects = (paths.find(os.path.join(spelt, name), [folder]) for folder in folders for name in _PROJECT_FILES)
        if (project := next(filter(None, projects), None)) is None:
            lists = (path / name for name in ("requirements.txt", "environment.yml") if os.path.isfile(path / name))
            cure = next(
                (f"to include its dependencies, pass -r {found}" for found in lists), "for a folder of wheels, use -f"
            )
            raise BadInputError(f"{quoted(written)} has no pyproject.toml or setup.py; {cure}")
        path = project.parent
    elif path.is_file() and not path.name.lower().endswith(DISTRIBUTION_SUFFIXES):
        raise BadInputError(f"{quoted(written)} is not a wheel, sdist or folder; for a requirements file, use -r")
    return paths.file_url(path)


def _checked_url(place: Place, written: str) -> str:
    scheme = place.location.partition(":")[0].lower()
    if scheme not in ("http", "https") and not scheme.startswith("git+"):
        raise BadInputError(f"{quoted(written)}: {scheme} is not supported; check it out, and pass the folder")
    if re.search(r"\s", place.location):
        raise BadInputError(f"{quoted(written)} has a space in its URL; write one requirement per line")
    try:
        parts = urlsplit(place.location)
        is_whole = (parts.hostname and parts.port != 0) or scheme == "git+file"
    except ValueError:  # its words may hold part of a password
        is_whole = False
    if not is_whole:
        raise BadInputError(f"{quoted(written)} has no valid host and port; percent-encode any password")
    from_conda = re.search(r"/(noarch|(linux|osx|win)-\w+)/[^/]*\.tar\.bz2$", parts.path)
    if from_conda or place.filename.endswith((".conda", ".egg", ".exe")):
        raise BadInputError(f"{quoted(written)} is not a wheel or sdist")
    if scheme.startswith("http") and re.search(r"\.git(@[^/]*)?$", parts.path):
        raise BadInputError(f"{quoted(written)} is a git repository; put git+ before the URL")
    return place.location
