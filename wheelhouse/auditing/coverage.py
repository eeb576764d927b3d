"""Looks every component up in the advisories, and keeps count of those that could not be."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from wheelhouse.auditing.advisories.database import Database
from wheelhouse.auditing.advisories.queries import (
    doubt_about,
    holds_python_packages,
    is_inner,
    lacks_release,
    lacks_vendor,
    queries_for,
)
from wheelhouse.auditing.advisories.vulnerabilities import FixFinder, vulnerabilities
from wheelhouse.auditing.findings import UNCHECKED, Finding, Omission, Weight
from wheelhouse.auditing.subjects.reliance import ON_THE_SERVER
from wheelhouse.auditing.subjects.subject import Component

_NO_DATABASE = "no advisory database exists for this kind"


@dataclass(frozen=True, slots=True)
class KindCount:
    kind: str
    looked_up: int
    not_looked_up: int


@dataclass(slots=True)
class Coverage:
    findings: list[Finding] = field(default_factory=list)
    counts: list[KindCount] = field(default_factory=list)
    omissions: list[Omission] = field(default_factory=list)
    # These two leave out tools, data and what is inside wheels.
    checked: int = 0
    unchecked: list[str] = field(default_factory=list)
    lacking: set[str] = field(default_factory=set)  # the ecosystems that an update of the database would bring


def look_up(inventory: Sequence[Component], database: Database | None, find_fix: FixFinder | None = None) -> Coverage:
    coverage, totals = Coverage(), Counter(map(_label, inventory))
    left_out: dict[tuple[str, str, Weight], list[str]] = {}
    for component in inventory:
        found = list(vulnerabilities(component, database, find_fix)) if database else []
        undecided = [finding for finding in found if finding.rule == UNCHECKED]
        if not _is_essential(component):
            found = [finding for finding in found if finding.rule != UNCHECKED]
        # A Python and the conda package of its interpreter have the same advisories.
        if not (component.whole and queries_for(component.whole) == queries_for(component)):
            coverage.findings += found
        reason, weight = _obstacle(component, database, coverage.lacking)
        if undecided and not reason:
            reason = "its version is not exact, or cannot be compared with those in an advisory"
        if reason:
            left_out.setdefault((_label(component), reason, weight), []).append(component.release)
        if component.tool or component.is_data or is_inner(component):
            continue
        if reason:
            coverage.unchecked.append(f"{component.release} ({component.kind})" if component.asset else component.key)
        else:
            coverage.checked += 1
    omissions = (Omission(reason, tuple(names), weight, kind) for (kind, reason, weight), names in left_out.items())
    coverage.omissions = list(omissions)
    for kind, total in totals.items():
        missed = sum(len(omission.names) for omission in coverage.omissions if omission.kind == kind)
        coverage.counts.append(KindCount(kind, total - missed, missed))
    return coverage


def needed_ecosystems(inventory: Sequence[Component]) -> dict[str, bool]:
    """Return each ecosystem that the components are looked up in, and whether an audit is incomplete without it."""
    needed: dict[str, bool] = {}
    for component in inventory:
        for query in queries_for(component):
            is_essential = _is_essential(component) and not component.tool
            needed[query.ecosystem] = needed.get(query.ecosystem, False) or is_essential
    return needed


def unread_licences(inventory: Sequence[Component]) -> Iterator[Omission]:
    """Name what a policy on licences could not judge, because the kind has no field for a licence."""
    names = tuple(
        component.release
        for component in inventory
        if component.asset and component.asset.licence is None and not (component.whole or component.is_data)
    )
    if names:
        yield Omission("the licence is not stated in a form that the policy can judge", names)


def _label(component: Component) -> str:
    if component.is_data and component.kind != ON_THE_SERVER:
        return "data file"
    return "bundled tool" if component.tool and not component.asset else component.kind


def _is_essential(component: Component) -> bool:
    return not is_inner(component) and not any(query.is_guess for query in queries_for(component))


def _obstacle(component: Component, database: Database | None, lacking: set[str]) -> tuple[str, Weight]:
    """Return why the component was not looked up, if it was not, and what that does to the verdict."""
    if component.is_data and component.kind == ON_THE_SERVER:
        return "it is excluded, and no probe has shown its version", Weight.LISTED
    if component.is_data:
        return "data has no advisories", Weight.LISTED
    if component.asset and holds_python_packages(component):
        parts = [part for part in component.asset.parts if part.purl and part.purl.type == "pypi"]
        return _obstacle(Component.of(parts[0], component.place, component), database, lacking)
    reason, weight = _missing_answer(component, database, lacking)
    if is_inner(component):
        return reason, Weight.LISTED
    return reason, min(weight, Weight.PARTIAL) if component.tool else weight


def _missing_answer(component: Component, database: Database | None, lacking: set[str]) -> tuple[str, Weight]:
    if lacks_release(component):
        return (
            "it does not say which system it is for; audit its bundle, or name the system of a deb with -t",
            Weight.REQUIRED,
        )
    if not (queries := queries_for(component)):
        if component.purl.type in ("deb", "rpm"):
            return f"OSV has no advisories for {component.purl.qualifier('distro') or 'its system'}", Weight.PARTIAL
        return _NO_DATABASE, Weight.PARTIAL
    query = queries[0]
    if query.is_guess:
        is_known = database and database.by_project.get(query.key)
        return "" if is_known else "the database has no records for it, and few such libraries have any", Weight.PARTIAL
    if database is None:
        return "there is no advisory database", Weight.REQUIRED
    if query.ecosystem not in database.ecosystems:
        lacking.add(query.ecosystem)
        return f"the database has no records for {query.ecosystem}", Weight.REQUIRED
    if lacks_vendor(component) and not database.by_project.get(query.key):
        return f"nothing says that it is a package of {query.ecosystem}, which has no records for it", Weight.PARTIAL
    return doubt_about(component), Weight.PARTIAL
