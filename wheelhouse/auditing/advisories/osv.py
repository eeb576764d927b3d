"""Records in the OSV format, and the versions that they cover."""

import functools
import re
import sys
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

import msgspec
from packaging.utils import canonicalize_name

from wheelhouse.auditing.advisories.orders import Order, python_order
from wheelhouse.job.policy_options import THRESHOLDS

ECOSYSTEM = "PyPI"

_LONGEST_DETAILS = 1000
_SEVERITY_WORDS = {"important": "high", "moderate": "medium", "negligible": "low", "unimportant": "low"}
# A flaw that only Ubuntu Pro fixes is in the plain release too. Red Hat has an ecosystem for each repository.
_SPELLINGS = {
    "Ubuntu": re.compile(r"Ubuntu:(?:Pro:)?([\d.]+)(?::LTS)?"),
    "Red Hat": re.compile(r"Red Hat:enterprise_linux:(\d+)(?:\.\d+)?(?:::.*)?"),
}


def key_of(ecosystem: str, name: str) -> str:
    """Return the one text for a package. That of a Python package is its name."""
    return canonicalize_name(name) if ecosystem == ECOSYSTEM else f"{ecosystem}/{name}"


def ecosystem_in(key: str) -> str:
    return key.partition("/")[0] if "/" in key else ECOSYSTEM


def family_of(ecosystem: str) -> str:
    """Return the ecosystem without its release. OSV has one export for each family."""
    return ecosystem.partition(":")[0]


@functools.lru_cache(maxsize=4096)
def _plain_ecosystem(written: str) -> str:
    if written.lower() == ECOSYSTEM.lower():
        return ECOSYSTEM
    for family, spelling in _SPELLINGS.items():
        if release := spelling.fullmatch(written):
            return f"{family}:{release[1]}"
    return written.replace("/", " ")


class Score(msgspec.Struct):
    type: str = ""
    score: str = ""


class Range(msgspec.Struct):
    type: str = ""
    events: list[dict[str, str]] | None = None


class AffectedProject(msgspec.Struct):
    ecosystem: str = ""
    name: str = ""


class _Urgency(msgspec.Struct):
    urgency: Any = None


class Affected(msgspec.Struct, dict=True):
    package: AffectedProject | None = None
    ranges: list[Range] | None = None
    versions: list[str] | None = None
    severity: list[Score] | None = None
    ecosystem_specific: _Urgency | list[Any] | str | None = None

    @property
    def ecosystem(self) -> str:
        return _plain_ecosystem(self.package.ecosystem) if self.package else ""

    @property
    def name(self) -> str | None:
        """The package's key. None for an entry that has only commits."""
        ecosystem = self.ecosystem
        return key_of(ecosystem, self.package.name) if self.package and ecosystem else None

    @functools.cached_property
    def _listed_by_order(self) -> dict[Order, frozenset[Any]]:
        return {}

    def listed(self, order: Order) -> frozenset[Any]:
        """Return the versions that it lists, as keys of that order."""
        if order not in self._listed_by_order:
            self._listed_by_order[order] = frozenset(map(order, self.versions or ()))
        return self._listed_by_order[order]

    def events(self) -> Iterator[list[dict[str, str]]]:
        """Return those of each range of versions. Commits cannot be placed among releases."""
        return (span.events for span in self.ranges or () if span.type in ("ECOSYSTEM", "SEMVER") and span.events)


class Record(msgspec.Struct):
    id: str = ""
    schema_version: str | None = None
    modified: str | None = None
    withdrawn: str | None = None
    aliases: list[str] | None = None
    upstream: list[str] | None = None
    related: list[str] | None = None
    summary: str | None = None
    details: str | None = None
    severity: list[Score] | None = None
    affected: list[Affected] | None = None
    database_specific: Any = None

    @property
    def is_malicious(self) -> bool:
        named = any(name.startswith("MAL-") for name in (self.id, *(self.aliases or ())))
        # CWE-506 is embedded malicious code.
        return (
            named or "CWE-506" in str(self._specific("cwe_ids")) or bool(self._specific("malicious-packages-origins"))
        )

    @property
    def keys(self) -> set[str]:
        return {key for entry in self.affected or () if (key := entry.name)}

    @property
    def causes(self) -> list[str]:
        """The flaws that a distribution's advisory is about. AlmaLinux lists them as related."""
        if self.upstream or all(":" not in entry.ecosystem for entry in self.affected or ()):
            return self.upstream or []
        return [name for name in self.related or () if name.startswith("CVE-")]

    def narrowed(self, wants: Callable[[str], bool]) -> "Record":
        """Return a small copy. A record about the kernel can list thousands of versions of a hundred packages."""
        entries = [entry for entry in self.affected or () if entry.name and wants(entry.name)]
        for entry in entries:
            entry.versions = [*map(sys.intern, entry.versions or ())]
        return msgspec.structs.replace(self, affected=entries, details=(self.details or "")[:_LONGEST_DETAILS])

    def entries(self, name: str) -> list[Affected]:
        return [entry for entry in self.affected or () if entry.name == name]

    def covers(self, name: str, version: str, order: Order = python_order) -> bool | None:
        """Return whether the record covers the version, or None if they cannot be compared."""
        answers = [_covers(entry, version, order) for entry in self.entries(name)]
        return True if True in answers else None if None in answers else False

    def fixes(self, name: str) -> set[str]:
        events = (event for entry in self.entries(name) for events in entry.events() for event in events)
        return {event["fixed"] for event in events if "fixed" in event}

    def rating(self, name: str) -> tuple[str, float | None] | None:
        """Return the severity and CVSS score, by the newest CVSS version given; failing that, the
        database's own word.
        """
        scores = [score for entry in self.entries(name) for score in entry.severity or ()] or self.severity or []
        for kind in ("CVSS_V4", "CVSS_V3", "CVSS_V2"):
            values = [
                value for score in scores if score.type == kind and (value := _cvss(kind, score.score)) is not None
            ]
            if values:
                return _severity_of(max(values), kind), max(values)
        for written in self._severity_words(name, scores):
            word = _SEVERITY_WORDS.get(written.lower(), written.lower())
            if word in THRESHOLDS:
                return word, None
        return None

    def _severity_words(self, name: str, scores: list[Score]) -> Iterator[str]:
        yield str(self._specific("severity"))
        yield from (score.score for score in scores if score.type == "Ubuntu")
        for entry in self.entries(name):
            if isinstance(entry.ecosystem_specific, _Urgency):  # Debian's
                yield str(entry.ecosystem_specific.urgency).rstrip("*")
        if ":" in ecosystem_in(name):  # as in AlmaLinux's "Important: sudo security update"
            yield (self.summary or "").partition(":")[0]

    def _specific(self, key: str) -> object:
        return self.database_specific.get(key) if isinstance(self.database_specific, dict) else None


def page_of(advisory: str) -> str:
    return f"https://osv.dev/vulnerability/{quote(advisory, safe='')}"


def moment(text: str | None) -> datetime | None:
    try:
        parsed = datetime.fromisoformat(text or "")
    except ValueError:
        return None
    return parsed.replace(tzinfo=parsed.tzinfo or UTC)


def _severity_of(score: float, kind: str) -> str:
    if score >= 9 and kind != "CVSS_V2":
        return "critical"
    if score >= 7:
        return "high"
    return "medium" if score >= 4 else "low"


def _covers(entry: Affected, text: str, order: Order) -> bool | None:
    listed = entry.versions or []
    if text in listed:
        return True
    exact = version = order(text)
    if order is python_order and exact:  # a local build, such as 2.0+cu121, has the code of its public version
        version = order(exact.public)
    answers = [_in_range(events, version, order) for events in entry.events()]
    if True in answers or (version is not None and not entry.listed(order).isdisjoint((exact, version))):
        return True
    if listed and version is not None:  # the list stands in for a range that cannot be read
        return False
    return None if None in answers or not (answers or listed) else False


def _in_range(events: list[dict[str, str]], version: Any, order: Order) -> bool | None:
    if events == [{"introduced": "0"}]:
        return True
    if version is None:
        return None
    affected, limits = False, []
    points: dict[Any, list[str]] = {}
    for kind, text in (pair for event in events for pair in event.items()):
        if (kind, text) == ("introduced", "0"):  # before every version, 0.0a1 too
            affected = True
        elif kind == "limit" and "*" in text:
            limits.append(True)
        elif (point := order(text)) is None:
            return None
        elif kind == "limit":
            limits.append(version < point)
        else:
            points.setdefault(point, []).append(kind)
    for point in sorted(point for point in points if point <= version):
        kinds = points[point]
        if "introduced" in kinds:  # with "fixed" at the same version: one span ends where the next begins
            affected = affected or "fixed" not in kinds
        elif "fixed" in kinds:
            affected = False
        if "last_affected" in kinds and version > point:
            affected = False
    return affected and (not limits or any(limits))


def _cvss(kind: str, vector: str) -> float | None:
    import cvss  # type: ignore[import-untyped]

    try:
        return float(getattr(cvss, kind.replace("_V", ""))(vector).base_score)
    except cvss.CVSSError:
        return None
