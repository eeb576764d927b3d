"""A wheel's core metadata, reduced to what resolution needs."""

import functools
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import msgspec
from packaging.markers import Marker, UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from wheelhouse.errors import BadWheelError
from wheelhouse.host.text import decode
from wheelhouse.model.specifiers import lenient_specifier, split_marker

MAX_METADATA_BYTES = 16 * 2**20
_MAX_HEADER_LINES = 50_000
_MAX_ODD_TESTS = 100  # each is tried for every extra

_HEAD_END = re.compile(rb"\r?\n\r?\n")
_NOT_A_HEADER = re.compile(r"^(?![!-9;-~]*+:|[ \t]|From )", re.MULTILINE)
_FIELD = re.compile(r"^([!-9;-~]++):[ \t]*+(.*+(?:\n[ \t].*+)*+)", re.MULTILINE)
_EXTRA_TEST = re.compile(r"""['"]([\w.-]++)['"]\s*+==\s*+extra\b|\bextras?\b(?:\s*+==\s*+['"]([\w.-]+)['"])?""")
_HUGE_NUMBER = re.compile(r"\d{301}")
_NAME_AND_REST = re.compile(r"\s*([A-Za-z0-9][\w.-]*\s*(?:\[[^\]]*\])?)(.*)", re.ASCII | re.DOTALL)


@dataclass(frozen=True)
class Metadata:
    name: str
    version: str
    requires_python: str
    requires: tuple[str, ...]
    extras: frozenset[str]

    def __hash__(self) -> int:
        return hash((self.name, self.version))

    @functools.cached_property
    def depends_on_patch(self) -> bool:
        return any("python_full_version" in line or "implementation_version" in line for line in self.requires)

    def lines_for(self, extra: str) -> list[str]:
        """Return those that may apply under it.

        A package can have thousands of extras, and most lines name just one.
        """
        places = {*self._by_extra.get(extra, ()), *self._by_extra.get(None, ())} if extra else range(len(self.requires))
        return [self.requires[place] for place in sorted(places)]

    @functools.cached_property
    def _by_extra(self) -> dict[str | None, list[int]]:
        """Under None, the lines that test `extra` in some other way than by ==."""
        found: dict[str | None, list[int]] = {}
        for place, line in enumerate(self.requires):
            for before, after in _EXTRA_TEST.findall(line.partition(";")[2]):
                found.setdefault(canonicalize_name(before or after) or None, []).append(place)
        if len(found.get(None, ())) > _MAX_ODD_TESTS:
            raise BadWheelError(f"{self.name} {self.version} tests extras without == more than {_MAX_ODD_TESTS} times")
        return found


class Dependency(msgspec.Struct, frozen=True):
    """One Requires-Dist line, without its marker."""

    requirement: Requirement
    repaired_from: str = ""


class Headers(dict[str, list[str]]):
    """The values of each field, by its name in lower case."""

    def first(self, name: str) -> str:
        return self[name][0] if name in self else ""


def parse_headers(raw: bytes) -> Headers:
    """Return the header block of a METADATA or WHEEL file.

    pip reads it with email.parser, which is several times slower. A test checks that the two agree.
    """
    head = _HEAD_END.split(raw, maxsplit=1)[0]
    if head.count(b"\n") + head.count(b"\r") - head.count(b"\r\n") > _MAX_HEADER_LINES:
        raise BadWheelError(f"a wheel's metadata has more than the limit of {_MAX_HEADER_LINES:,} header lines")
    text = decode(head).replace("\r\n", "\n").replace("\r", "\n")
    headers = Headers()
    for name, value in _FIELD.findall(_NOT_A_HEADER.split(text, maxsplit=1)[0]):
        headers.setdefault(name.lower(), []).append(value)
    return headers


def parse_metadata(raw: bytes, filename: str) -> Metadata:
    headers = parse_headers(raw)

    def values(key: str) -> list[str]:
        return [" ".join(value.split()) for value in headers.get(key, ()) if value.strip()]

    name, version = values("name"), values("version")
    if not name or not version:
        raise BadWheelError(f"the metadata of {filename} has no Name or no Version")
    if any(_HUGE_NUMBER.search(value) for value in (*version, *values("requires-python"), *values("requires-dist"))):
        raise BadWheelError(f"the metadata of {filename} has a version number of over 300 digits")
    return Metadata(
        name=canonicalize_name(name[0]),
        version=version[0],
        requires_python="".join(values("requires-python")[:1]),
        requires=tuple(values("requires-dist")),
        extras=frozenset(map(canonicalize_name, values("provides-extra"))),
    )


def dependencies(metadata: Metadata, markers: Mapping[str, str], extra: str = "") -> list[Dependency]:
    """Return what the package needs on a machine with these markers or, given an extra, what that extra adds."""
    plain, with_extra = {**markers, "extra": ""}, {**markers, "extra": extra}
    found = []
    for line in metadata.lines_for(extra):
        try:
            text, marker = _split_marker(line)
            if marker is None:
                wanted = not extra
            else:
                wanted = marker.evaluate_prepared(with_extra) and not (extra and marker.evaluate_prepared(plain))
            if wanted:
                found.append(_dependency(text))
        except (ValueError, UndefinedComparison, UndefinedEnvironmentName, RecursionError):
            raise BadWheelError(
                f"{metadata.name} {metadata.version} has a dependency that cannot be read: {line[:200]}",
                hint=f"Choose another version of {metadata.name}.",
            ) from None
    return found


@functools.lru_cache(maxsize=16384)
def _split_marker(line: str) -> tuple[str, Marker | None]:
    # Most lines belong to extras that nobody asked for, so only the marker is parsed at first.
    text, marker = split_marker(line)
    return text, _marker(marker) if marker else None


_marker = functools.lru_cache(maxsize=4096)(Marker)


@functools.lru_cache(maxsize=16384)
def _dependency(text: str) -> Dependency:
    try:
        return Dependency(Requirement(text))
    except InvalidRequirement:
        match = _NAME_AND_REST.fullmatch(text)
        if not match or "@" in text:
            raise
        return Dependency(Requirement(match[1] + str(lenient_specifier(match[2])[0])), repaired_from=text)


def names_needed(metadata: Metadata) -> set[str]:
    """Return the projects that a distribution needs on some machine, without its extras."""
    return names_in(line for line in metadata.requires if not re.search(r";.*\bextra\b", line))


def may_use(metadata: Metadata, name: str, version: str | None) -> bool:
    """Return whether one of its requirements on a project allows this version. What cannot be read allows any."""
    lines = (line for line in metadata.requires if names_in([line]) == {name})
    try:
        requirements = [_dependency(_split_marker(line)[0]).requirement for line in lines]
        return not version or any(one.specifier.contains(version, prereleases=True) for one in requirements)
    except ValueError:
        return True


def extras_named(metadata: Metadata) -> list[str]:
    """List the extras that its requirements test for."""
    tests = (test for line in metadata.requires for test in _EXTRA_TEST.findall(line.partition(";")[2]))
    return sorted({canonicalize_name(before or after) for before, after in tests if before or after})


def names_in(lines: Iterable[str]) -> set[str]:
    return {canonicalize_name(match[1]) for line in lines if (match := re.match(r"\s*([A-Za-z0-9][\w.-]*)", line))}
