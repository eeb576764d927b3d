"""The advisories that cover a release, one finding for each flaw however many names it has."""

import dataclasses
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping

from packaging.version import Version

from wheelhouse.auditing.advisories.database import Database
from wheelhouse.auditing.advisories.osv import Record
from wheelhouse.auditing.advisories.queries import Query, queries_for
from wheelhouse.auditing.findings import UNCHECKED, Finding
from wheelhouse.auditing.subjects.subject import Component
from wheelhouse.host.text import some_of
from wheelhouse.job.policy_options import THRESHOLDS
from wheelhouse.model.specifiers import parse_version

# Given a project and a test for a fixed version: the lowest that passes, for each target where that is known.
FixFinder = Callable[[str, Callable[[Version], bool]], Mapping[str, str | None]]

_LONGEST_SUMMARY = 240


def vulnerabilities(component: Component, database: Database, find_fix: FixFinder | None = None) -> Iterator[Finding]:
    """Yield the findings for a component of any kind. Its parts are components of their own."""
    queries, undecided, seen = queries_for(component), [], set()
    if queries and not queries[0].version:
        yield component.finding(UNCHECKED, "it has no exact version to look up in the advisories")
    for query in queries:
        for flaw in _flaws(database.by_project.get(query.key, [])):
            # With no version, only a record that covers every version can answer.
            answers = [record.covers(query.key, query.version, query.order) for record in flaw]
            covering = [record for record, answer in zip(flaw, answers, strict=True) if answer]
            if covering and flaw[0].id not in seen:
                seen.add(flaw[0].id)
                yield _finding(component, query, flaw, covering, None if component.asset else find_fix)
            elif query.version and None in answers:
                undecided.append(flaw[0].id)
    if undecided:
        yield component.finding(UNCHECKED, f"its version cannot be compared with those in {some_of(undecided)}")


def keys_of(components: Iterable[Component]) -> set[str]:
    """Return the projects that `read_database` must keep for these components."""
    return {query.key for component in components for query in queries_for(component)}


class Exposure:
    """Which flaws each version of one project has. A flaw goes by the name of its first record."""

    def __init__(self, database: Database, name: str) -> None:
        self._name, self._flaws = name, _flaws(database.by_project.get(name, []))
        self._known: dict[str, list[list[Record]]] = {}

    def flaws(self, version: Version | str) -> list[str]:
        return [flaw[0].id for flaw in self._covering(str(version))]

    def improvements(self, current: str, among: Iterable[Version]) -> list[list[Version]]:
        """Return the later versions that have fewer flaws, in groups by their number, the fewest first."""
        groups: dict[int, list[Version]] = {}
        most, present = len(self.flaws(current)), parse_version(current)
        for version in sorted(version for version in among if present and version > present):
            flaws = self._covering(str(version))
            if len(flaws) < most and not any(record.is_malicious for flaw in flaws for record in flaw):
                groups.setdefault(len(flaws), []).append(version)
        return [groups[count] for count in sorted(groups)]

    def best_fix(self, current: str) -> Version | None:
        """Return the lowest version with the fewest flaws, among those that the advisories name as fixed."""
        texts = {text for flaw in self._flaws for record in flaw for text in record.fixes(self._name)}
        named = filter(None, map(parse_version, texts))
        # An advisory may name 2.0rc1, where people install 2.0.
        groups = self.improvements(current, {Version(one.base_version) if one.is_prerelease else one for one in named})
        return groups[0][0] if groups else None

    def _covering(self, version: str) -> list[list[Record]]:
        if version not in self._known:
            self._known[version] = [
                flaw for flaw in self._flaws if any(one.covers(self._name, version) for one in flaw)
            ]
        return self._known[version]


def _flaws(records: list[Record]) -> list[list[Record]]:
    """Return the records grouped by shared names. An alias of an alias is an alias."""
    leaders: dict[str, str] = {}

    def leader(name: str) -> str:
        while (above := leaders.setdefault(name, name)) != name:
            leaders[name] = leaders[above]
            name = leaders[name]
        return name

    for record in records:
        for alias in record.aliases or ():
            leaders[leader(alias)] = leader(record.id)
    groups: dict[str, list[Record]] = {}
    for record in sorted(records, key=lambda record: (not record.id.startswith(("MAL-", "PYSEC-")), record.id)):
        groups.setdefault(leader(record.id), []).append(record)
    return list(groups.values())


def _distinct_flaws(names: Iterable[str]) -> list[str]:
    """Return the names that are CVEs.

    The other names, such as UBUNTU-CVE-2024-1234, repeat the CVEs.
    """
    return [name for name in names if name.startswith("CVE-")]


def _finding(
    component: Component, query: Query, flaw: list[Record], covering: list[Record], find_fix: FixFinder | None
) -> Finding:
    name, order, first = query.key, query.order, covering[0]

    def is_fixed(version: str) -> bool:
        current, other = order(query.version), order(version)
        is_newer = current is not None and other is not None and other > current
        return is_newer and not any(record.covers(name, version, order) for record in flaw)

    fix = min(
        filter(is_fixed, sorted({text for record in flaw for text in record.fixes(name)})), key=order, default=None
    )
    for_targets: Mapping[str, str | None] = {}
    if find_fix and fix:
        for_targets = find_fix(name, lambda candidate: candidate >= Version(fix) and is_fixed(str(candidate)))
    text = next((record.summary for record in covering if record.summary), None) or first.details or "(no description)"
    causes = {cause for record in flaw for cause in record.causes}
    aliases = {alias for record in flaw for alias in (record.id, *(record.aliases or ()))}
    finding = component.finding(
        "malicious" if any(record.is_malicious for record in covering) else "vulnerability",
        textwrap.shorten(text[: 4 * _LONGEST_SUMMARY], _LONGEST_SUMMARY, placeholder=" ..."),
        id=first.id,
        aliases=tuple(sorted((aliases | causes) - {first.id})),
        causes=tuple(sorted(_distinct_flaws(causes or (aliases if ":" in query.ecosystem else ())))),
        fix=fix,
        fix_for_targets=for_targets,
    )
    ratings = [rating for record in flaw if (rating := record.rating(name))]
    if not ratings or finding.rule == "malicious":
        return finding
    severity, score = max(ratings, key=lambda rating: (THRESHOLDS.index(rating[0]), rating[1] or 0))
    return dataclasses.replace(finding, severity=severity, score=score)
