"""Records in the OSV format, and the versions that they cover."""

import functools
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

import msgspec
from packaging.utils import canonicalize_name
from packaging.version import Version

from wheelhouse.job.options import THRESHOLDS
from wheelhouse.model.specifiers import parse_version

ECOSYSTEM = "PyPI"


class Score(msgspec.Struct):
    type: str = ""
    score: str = ""


class Range(msgspec.Struct):
    type: str = ""
    events: list[dict[str, str]] | None = None


class AffectedProject(msgspec.Struct):
    ecosystem: str = ""
    name: str = ""


class Affected(msgspec.Struct):
    package: AffectedProject | None = None
    ranges: list[Range] | None = None
    versions: list[str] | None = None
    severity: list[Score] | None = None

    @property
    def name(self) -> str | None:
        """None for a package of another ecosystem."""
        ours = self.package is not None and self.package.ecosystem.lower() == ECOSYSTEM.lower()
        return canonicalize_name(self.package.name) if self.package and ours else None

    def events(self) -> Iterator[list[dict[str, str]]]:
        """Those of each range of versions. Commits cannot be placed among releases."""
        return (span.events for span in self.ranges or () if span.type in ("ECOSYSTEM", "SEMVER") and span.events)


class Record(msgspec.Struct):
    id: str = ""
    schema_version: str | None = None
    modified: str | None = None
    withdrawn: str | None = None
    aliases: list[str] | None = None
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

    def entries(self, name: str) -> list[Affected]:
        return [entry for entry in self.affected or () if entry.name == name]

    def covers(self, name: str, version: str) -> bool | None:
        """None where the record and the version cannot be put in order."""
        answers = [_covers(entry, version) for entry in self.entries(name)]
        return True if True in answers else None if None in answers else False

    def fixes(self, name: str) -> set[Version]:
        events = (event for entry in self.entries(name) for events in entry.events() for event in events)
        return {version for event in events if (version := _version(event.get("fixed"))) is not None}

    def rating(self, name: str) -> tuple[str, float | None] | None:
        """The severity and CVSS score, by the newest CVSS version given; failing that, the database's own word."""
        scores = [score for entry in self.entries(name) for score in entry.severity or ()] or self.severity or []
        for kind in ("CVSS_V4", "CVSS_V3", "CVSS_V2"):
            values = [
                value for score in scores if score.type == kind and (value := _cvss(kind, score.score)) is not None
            ]
            if values:
                value = max(values)
                return THRESHOLDS[(value >= 4) + (value >= 7) + (value >= 9 and kind != "CVSS_V2")], value
        word = str(self._specific("severity")).lower().replace("moderate", "medium")
        return (word, None) if word in THRESHOLDS else None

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


_version = functools.lru_cache(maxsize=16384)(parse_version)


def _covers(entry: Affected, text: str) -> bool | None:
    exact = _version(text)
    listed = entry.versions or []
    if text in listed:
        return True
    # A local build, as 2.0+cu121, has the code of its public release.
    version = exact and _version(exact.public)
    answers = [_in_range(events, version) for events in entry.events()]
    if True in answers or (
        version is not None and any(_version(listed_version) in (exact, version) for listed_version in listed)
    ):
        return True
    if listed and version is not None:  # the list stands in for a range that cannot be read
        return False
    return None if None in answers or not (answers or listed) else False


def _in_range(events: list[dict[str, str]], version: Version | None) -> bool | None:
    if events == [{"introduced": "0"}]:
        return True
    if version is None:
        return None
    affected, limits = False, []
    points: dict[Version, list[str]] = {}
    for kind, text in (pair for event in events for pair in event.items()):
        if (kind, text) == ("introduced", "0"):  # before every version, 0.0a1 too
            affected = True
        elif kind == "limit" and "*" in text:
            limits.append(True)
        elif (point := _version(text)) is None:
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
