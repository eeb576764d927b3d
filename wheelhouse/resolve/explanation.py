"""Turns the facts of a refutation into a few lines that start from the user's own."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from packaging.specifiers import SpecifierSet

from wheelhouse.model.closure import Need
from wheelhouse.model.specifiers import all_of, pins_exactly
from wheelhouse.resolve.catalog import Catalog
from wheelhouse.resolve.rejection import hint_for, why_none
from wheelhouse.resolve.releases import FileKind, Release
from wheelhouse.resolve.search import Fact

_MAX_LINES = 24
_MAX_INDENT = 6


@dataclass(frozen=True, slots=True)
class Explanation:
    lines: list[str]
    hints: list[str]
    dead_ends: set[str]  # projects of which nothing that was asked for can be had
    clashes: set[str]  # projects of which no one release meets all that is asked
    facts: list[Fact]


def explain(catalog: Catalog, facts: list[Fact]) -> Explanation:
    on: dict[str, dict[str, Need]] = {}
    for fact in facts:
        if fact.need:
            on.setdefault(fact.name, {})[str(fact.need.specifier)] = fact.need
    prerelease_needs = {
        fact.name: [fact.need] for fact in reversed(facts) if fact.kind == "only_prereleases" and fact.need
    }
    lines = list(_chains(catalog, facts))
    if len(lines) > _MAX_LINES:
        half = _MAX_LINES // 2
        lines[half:-half] = [f"... {len(lines) - 2 * half} more steps ..."]
    hints: list[str] = []
    dead_ends: set[str] = set()
    clashes = []
    for name, needs in sorted(on.items()):
        unmet = [need for need in needs.values() if not can_have(catalog, name, need.specifier)]
        together = all_of(need.specifier for need in needs.values())
        listed = catalog.releases(name).matching([together])
        if unmet:
            dead_ends.add(name)
        elif len(needs) > 1 and not listed:
            clashes.append(name)
        # Needs that agree on paper may still agree only on releases that do not fit.
        joint = [together] if listed and not can_have(catalog, name, together) else []
        for specifier in [need.specifier for need in unmet[:2] or prerelease_needs.get(name, [])] or joint:
            for reason in why_none(catalog, name, specifier)[:3]:
                lines.append(f"but {reason.text}")
                hints.append(hint_for(reason.kind))
    if any(fact.kind == "flaw" for fact in facts):
        hints.append(hint_for("python"))
    if clashes:
        lines.append(f"but no release of {' or '.join(clashes[-3:])} satisfies all of these requirements")
    if clashes or not hints:
        hints.append(_loosening(facts, clashes))
    return Explanation(list(dict.fromkeys(lines)), hints, dead_ends, set(clashes), facts)


def can_have(catalog: Catalog, name: str, specifier: SpecifierSet) -> bool:
    releases = catalog.releases(name)
    return any(next(releases.of_kind(kind, releases.matching([specifier])), None) for kind in FileKind)


def ways_around(catalog: Catalog, dead_ends: Collection[str], tried: Collection[Release]) -> Iterator[str]:
    """Suggest options for the user's own lines that cannot be met. A laptop's freeze has many."""
    projects = {release for release in tried if release.name in catalog.urls}  # the user's own, as a rule
    own = {need.name: need for need in (*catalog.needs_read(projects), *catalog.rules.roots) if need.name in dead_ends}
    if len(catalog.rules.roots) == 1 and catalog.rules.roots[0].name in own:
        return
    unusable = [name for name in own if not can_have(catalog, name, SpecifierSet()) and name not in catalog.hashes]
    pinned = [
        name
        for name, need in own.items()
        if pins_exactly(need.specifier) and name not in unusable and name not in catalog.hashes
    ]
    if unusable:
        yield f"If the server does not need these packages, exclude them: --exclude {','.join(unusable)}"
    if pinned:
        yield f"To use a compatible version instead of the pinned one: --override {' --override '.join(pinned)}"


def _loosening(facts: list[Fact], clashes: list[str]) -> str:
    own = sorted({str(fact.need) for fact in facts if fact.need and fact.need.origin and fact.need.specifier})
    roots = sorted({fact.name for fact in facts if fact.kind == "root"})
    advice = f"Loosen {' or '.join(own[:4])}" if own else f"Do without {' or '.join(roots[:4])}"
    forced = next((fact.need for fact in facts if fact.kind == "need" and fact.name in clashes), None)
    return advice + (f", or force a version that you know to work: --override '{forced}'." if forced else ".")


def _chains(catalog: Catalog, facts: list[Fact]) -> Iterator[str]:
    by_asker: dict[str, list[Fact]] = {}
    for fact in facts:
        if fact.asker:
            by_asker.setdefault(fact.asker.name, []).append(fact)
    given = {fact.need for fact in facts if fact.kind == "root"}
    roots = [need for need in catalog.rules.roots if need in given]
    root_names = {need.name for need in roots}
    stack = [(0, f"{need.origin} asks for {need}", need.name) for need in reversed(roots)]
    while stack:
        depth, line, name = stack.pop()
        yield "  " * min(depth, _MAX_INDENT) + line
        if depth == 0 or name not in root_names:
            stack += [(depth + 1, *step) for step in reversed(list(_steps(catalog, by_asker.pop(name, []))))]
    yield from sorted({f"{f.need.origin} allows only {f.need}" for f in facts if f.kind == "constraint" and f.need})


def _steps(catalog: Catalog, facts: list[Fact]) -> Iterator[tuple[str, str]]:
    """Describe what one project's releases need. Each line comes with the project that it leads to."""
    groups: dict[tuple[str, str], dict[str, list[Release]]] = {}
    for fact in facts:
        if fact.asker:
            key, text = (fact.name, fact.extra), f"needs {fact.need}"
            if fact.kind == "flaw":
                key, text = ("", ""), catalog.flaw(fact.asker)
            groups.setdefault(key, {}).setdefault(text, []).append(fact.asker)
    for (name, extra), texts in sorted(groups.items()):
        ordered = sorted(texts.items(), key=lambda item: max(release.version for release in item[1]), reverse=True)
        if len(ordered) > 3:
            older = [release for _, releases in ordered[1:] for release in releases]
            ordered[1:] = [(f"{ordered[-1][0]} or similar", older)]
        for position, (text, releases) in enumerate(ordered, 1):
            yield f"{_span(releases, extra)} {text}", name if position == len(ordered) else ""


def _span(releases: list[Release], extra: str) -> str:
    name = releases[0].name + (f"[{extra}]" if extra else "")
    versions = sorted({release.version for release in releases})
    if releases[0].is_installed:
        return f"the installed {name} {versions[0]}"
    if len(versions) == 1:
        return f"{name} {versions[0]}"
    return f"each of {len(versions)} releases of {name}, {versions[0]} to {versions[-1]},"
