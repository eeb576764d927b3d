"""What changed between two subjects."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from packaging.version import Version

from wheelhouse.auditing.advisories.database import Database
from wheelhouse.auditing.coverage import look_up
from wheelhouse.auditing.findings import PYTHON_PACKAGE, UNCHECKED, Finding, Weight
from wheelhouse.auditing.reports.report import finding_json
from wheelhouse.auditing.subjects.subject import Component, Subject
from wheelhouse.host.text import some_of
from wheelhouse.model.specifiers import parse_version

FORMAT_VERSION = 1


@dataclass(frozen=True, slots=True)
class Side:
    """One project in one of the two. Several targets may hold it at several versions."""

    versions: tuple[str, ...]
    licence: str | None  # None: no wheel could be read
    size: int | None


@dataclass(frozen=True, slots=True)
class ComponentChange:
    name: str
    kind: str  # "added", "removed", "upgraded", "downgraded", "changed", or "files" for other files of one version
    old: Side | None
    new: Side | None
    tool: bool = False

    @property
    def licence_changed(self) -> bool:
        licences = {side.licence if side else None for side in (self.old, self.new)}
        return len(licences) == 2 and None not in licences


@dataclass(frozen=True, slots=True)
class Difference:
    old: Path
    new: Path
    changes: tuple[ComponentChange, ...]
    unchanged: int
    old_size: int | None  # None where some package's size is not known
    new_size: int | None
    database: Database | None
    fixed: tuple[Finding, ...] = ()
    brought_in: tuple[Finding, ...] = ()
    remaining: tuple[Finding, ...] = ()
    unchecked: tuple[Finding, ...] = ()

    def as_json(self) -> dict[str, Any]:
        lists = {
            "fixed": self.fixed,
            "brought_in": self.brought_in,
            "remaining": self.remaining,
            "unchecked": self.unchecked,
        }
        return {
            "format": "wheelhouse-diff",
            "format_version": FORMAT_VERSION,
            "old": {"path": str(self.old), "size": self.old_size},
            "new": {"path": str(self.new), "size": self.new_size},
            "changes": [{**asdict(change), "licence_changed": change.licence_changed} for change in self.changes],
            "unchanged": self.unchanged,
            "database": self.database and self.database.as_json(),
            "advisories": self.database and {key: [*map(finding_json, findings)] for key, findings in lists.items()},
        }


def compare(old: Subject, new: Subject, database: Database | None) -> Difference:
    before, after = _projects(old), _projects(new)
    are_alike = old.kind == new.kind or {old.kind, new.kind} == {"bundle", "manifest"}
    if not are_alike:  # only bundles have tools and assets
        before, after = ({key: pair for key, pair in side.items() if not key[0]} for side in (before, after))
    changes, unchanged = [], 0
    for tool, name in sorted(before.keys() | after.keys()):
        ours, theirs = before.get((tool, name), []), after.get((tool, name), [])
        if kind := _kind(ours, theirs):
            changes.append(ComponentChange(name, kind, _side(ours), _side(theirs), tool))
        else:
            unchanged += not tool
    had, has = (_others(side) for side in (old, new))
    for name in sorted(had.keys() | has.keys()) if are_alike else ():
        if _contents(had.get(name, [])) == _contents(has.get(name, [])):
            unchanged += 1
        else:
            kind = "added" if name not in had else "changed" if name in has else "removed"
            changes.append(ComponentChange(name, kind, _other_side(had.get(name)), _other_side(has.get(name))))
    lists = [[one for one in side.inventory() if are_alike or not one.tool] for side in (old, new)]
    earlier, later = (look_up(components, database) for components in lists)
    were, are = earlier.findings, later.findings
    unchecked = [finding for finding in are if finding.rule == UNCHECKED]
    for omission in later.omissions if database else ():
        if omission.weight is not Weight.LISTED and omission.kind != PYTHON_PACKAGE:
            unchecked.append(Finding(UNCHECKED, f"{omission.kind} {some_of(omission.names)}: {omission.reason}"))
    was, now = ({_identity(finding): finding for finding in side if finding.is_advisory} for side in (were, are))
    # A flaw is not fixed just because the new entry cannot be looked up.
    unknown = {finding.package for finding in unchecked}
    return Difference(
        old.path,
        new.path,
        tuple(changes),
        unchanged,
        _total_size(old),
        _total_size(new),
        database,
        fixed=tuple(finding for key, finding in was.items() if key not in now and finding.package not in unknown),
        brought_in=tuple(finding for key, finding in now.items() if key not in was),
        remaining=tuple(finding for key, finding in now.items() if key in was),
        unchecked=tuple(unchecked),
    )


def _others(subject: Subject) -> dict[str, list[Component]]:
    """Group what is not a Python package by name. A model is compared file by file."""
    found: dict[str, list[Component]] = {}
    for component in subject.inventory():
        whole, asset = component.whole, component.asset
        if whole and component.is_data:
            found.setdefault(f"{whole.name}/{component.name} ({whole.kind})", []).append(component)
        elif asset and not whole and not (asset.parts and all(part.role == "file" for part in asset.parts)):
            found.setdefault(f"{component.name} ({component.kind})", []).append(component)
    return found


def _contents(components: list[Component]) -> set[str]:
    return {text for component in components for text in component.hashes or [component.release]}


def _other_side(components: list[Component] | None) -> Side | None:
    if not components:
        return None
    owners = [component.whole or component for component in components]
    versions = (owner.version or min(owner.hashes, default="")[:19] for owner in owners)
    licences = (owner.asset.licence for owner in owners if owner.asset and owner.asset.licence)
    return Side(tuple(dict.fromkeys(versions)), ", ".join(dict.fromkeys(licences)) or None, _size(components))


def _total_size(subject: Subject) -> int | None:
    packages = _size(subject.packages)
    return None if packages is None else packages + subject.cargo.size


def _projects(subject: Subject) -> dict[tuple[bool, str], list[Component]]:
    found: dict[tuple[bool, str], list[Component]] = {}
    for component in sorted(subject.components.values(), key=lambda component: (component.name, _version(component))):
        found.setdefault((component.tool, component.name), []).append(component)
    return found


def _version(component: Component) -> Version:
    return parse_version(component.version) or Version("0")


def _kind(old: list[Component], new: list[Component]) -> str | None:
    if not old or not new:
        return "added" if new else "removed"
    before, after = (
        [parse_version(component.version) or component.version for component in side] for side in (old, new)
    )
    if before == after:
        ours, theirs = ({digest for component in side for digest in component.hashes} for side in (old, new))
        return "files" if ours and theirs and ours != theirs else None
    if len(before) == len(after) == 1 and isinstance(before[0], Version) and isinstance(after[0], Version):
        return "upgraded" if after[0] > before[0] else "downgraded"
    return "changed"


def _side(components: list[Component]) -> Side | None:
    if not components:
        return None
    # By SPDX name where there is one: a move from a classifier to an expression is no change of licence.
    licences = sorted(
        {component.licence.spdx or component.licence.text for component in components if component.description}
    )
    versions = tuple(component.version or "unpinned" for component in components)
    return Side(versions, ", ".join(licences) or None, _size(components))


def _size(components: list[Component]) -> int | None:
    return (
        None
        if any(component.size is None for component in components)
        else sum(component.size or 0 for component in components)
    )


def _identity(finding: Finding) -> tuple[object, ...]:
    return finding.tool, finding.kind, finding.part_of.partition("@")[0], finding.package, _flaw(finding)


def _flaw(finding: Finding) -> str:
    """Return the key that identifies a flaw.

    Two advisories of a distribution can share a CVE.
    """
    return finding.id if finding.causes else min((finding.id, *finding.aliases))
