"""Closures and rehearsals in words and in JSON, for `lock`, `bundle`, `rehearse` and `show`."""

import dataclasses
import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from wheelhouse.cli.render.fixes import fix_lines
from wheelhouse.contents.texts import reliance_lines, server_builds, server_needs
from wheelhouse.host.text import counted, human_size, some_of
from wheelhouse.model.records import Closure, Library, Package
from wheelhouse.rehearsal.report import Degree, Rehearsal


def heading(closure: Closure) -> str:
    sized = all(package.file.size is not None for package in closure.packages)
    size = f", {human_size(closure.size)}" if sized else ""
    return f"{closure.target.name}: {counted(len(closure.packages), 'package')}{size}"


def summary_lines(closure: Closure, *, verbose: bool) -> Iterator[str]:
    yield heading(closure)
    yield f"  for {server_needs(closure)}"
    yield from (f"  {line}" for line in server_builds(closure))
    if closure.excluded:
        yield f"  left out: {', '.join(closure.excluded)}"
    yield from (f"  {line}" for line in reliance_lines(closure))
    if closure.overrides:
        yield f"  overridden: {', '.join(closure.overrides)}"
    if closure.replacements:
        yield f"  replaced: {', '.join(f'{old} by {new}' for old, new in closure.replacements.items())}"
    yield from fix_lines(closure.fixes)
    brief = {
        "python": "newer releases need a newer Python",
        "kept": "the existing pins were kept; --upgrade moves them",
    }
    for passed in closure.passed_over:
        if verbose or passed.kind not in brief:
            yield f"  {passed.name} {passed.chosen} is not the newest: {passed.newest} {passed.reason}"
    for kind, reason in brief.items():
        held = [passed for passed in closure.passed_over if passed.kind == kind and not verbose]
        if len(held) > 3:
            names = ", ".join(f"{passed.name} {passed.chosen}" for passed in held)
            yield f"  not the newest, because {reason} (-v shows details): {names}"
        else:
            yield from (
                f"  {passed.name} {passed.chosen} is not the newest: {passed.newest} {passed.reason}" for passed in held
            )


def degree_lines(closure: Closure, degree: Degree, rehearsals: Sequence[Rehearsal]) -> Iterator[str]:
    if degree == "rehearsed":
        own = next(rehearsal for rehearsal in rehearsals if rehearsal.target == closure.target.name)
        yield from (f"  {line}" for line in rehearsal_lines(own))
        return
    further = (
        "the test system does not match this target" if rehearsals else "not test-installed; use --like IMAGE for that"
    )
    if degree == "proved":
        doubt = "see the notes and warnings" if server_builds(closure) else "see the warnings"
        yield f"  proved: all dependencies are included, but {doubt} ({further})"
    else:
        known = "the probe" if closure.target.probe else "this kind of server"
        yield f"  checked: no problems found for {known} ({further})"


def rehearsal_lines(rehearsal: Rehearsal) -> Iterator[str]:
    place = rehearsal.stand_in or "this host"
    if not rehearsal.ok:
        yield f"failed on {place}"
        return
    steps = [f"installed with {rehearsal.python or 'the carried Python'}"]
    if rehearsal.imported:
        steps.append(f"imported {some_of(rehearsal.imported)}")
    if rehearsal.command:
        steps.append(f"ran {shlex.join(rehearsal.command)}")
    idle = "; found nothing to import (see --check-import)" if len(steps) == 1 else ""
    yield f"rehearsed on {place}: {', '.join(steps)}{idle}"
    yield from (f"but {limit}" for limit in rehearsal.limits)


def rehearsal_json(rehearsal: Rehearsal) -> dict[str, Any]:
    return {"ok": rehearsal.ok, **dataclasses.asdict(rehearsal)}


def closure_json(closure: Closure, **libraries: Sequence[Library] | None) -> dict[str, Any]:
    """Describe a closure as JSON.

    Each keyword lists libraries, for the target and under each package; None where they are not known.
    """
    known = {key: listed for key, listed in libraries.items() if listed is not None}
    return {
        "name": closure.target.name,
        "needs": server_needs(closure),
        "size": closure.size,
        "excluded": closure.excluded,
        "relies_on": [
            {"name": one.name, "version": one.version or None, "needed_by": one.needed_by} for one in closure.relies_on
        ],
        "overrides": closure.overrides,
        "replacements": dict(closure.replacements),
        **({} if closure.fixes is None else {"fixes": [*map(dataclasses.asdict, closure.fixes)]}),
        "passed_over": [dataclasses.asdict(passed) for passed in closure.passed_over],
        **{key: [*map(dataclasses.asdict, listed)] for key, listed in known.items()},
        "packages": [
            {
                **package_json(package),
                **{
                    key: [library.soname for library in listed if package.name in library.needed_by]
                    for key, listed in known.items()
                },
            }
            for package in closure.packages
        ],
    }


def package_json(package: Package) -> dict[str, Any]:
    return {
        "name": package.name,
        "version": package.version,
        "file": package.file.filename,
        "sha256": package.file.sha256,
        "size": package.file.size,
        "index": package.file.index,
        "source": package.source and dataclasses.asdict(package.source),
        "built_on_server": package.build is not None,
        "requested": package.requested,
        "requires": package.requires,
    }
