"""`--add`: the targets and requirements that a job takes over from its bases."""

import contextlib
import dataclasses
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from wheelhouse.contents.forms import Contents
from wheelhouse.contents.history import copy_earlier, earlier_targets, installed_before, read_history
from wheelhouse.contents.layout import BundledTarget
from wheelhouse.errors import BundleError, UsageError
from wheelhouse.model.records import Line, Request
from wheelhouse.model.specifiers import split_marker
from wheelhouse.model.url import local_path
from wheelhouse.targets.names import parse_target
from wheelhouse.targets.target import Target

_TOOLS = ("pip", "virtualenv", "uv")  # a mirror has them because bundles carry them
_MACHINE = ("python_version", "sys_platform", "platform_machine", "implementation_name")


def latest(history: Sequence[Contents]) -> list[Contents]:
    """Those that name targets and that no delta here has superseded."""
    return [contents for contents in history if contents.targets and not any(one.follows(contents) for one in history)]


def kept_targets(bases: Sequence[Path], named: Sequence[Target]) -> tuple[Target, ...]:
    """The bases' targets, then the new ones. One that is named again is taken as it is named now."""
    if not bases:
        raise UsageError("--add needs something to add to", hint="Name the earlier bundle with --since.")
    found: dict[str, Target] = {}
    for contents in latest(read_history(bases)):
        for target in (bundled.closure.target for bundled in contents.targets):
            again = [one for one in named if dataclasses.replace(target, name=one.name) == one]
            if contents.assets.python_for(target.name) and not again:
                named = [one for one in named if not _names_the_system_of(one, target)]
            found |= {one.slug: one for one in again or [_with_preset(target)]}
    return tuple((found | {target.slug: target for target in named}).values())


def _names_the_system_of(named: Target, target: Target) -> bool:
    """Its name alone gives the system's own Python, where the base carries another."""
    is_same = (named.system, named.system_version, named.cpu) == (target.system, target.system_version, target.cpu)
    return is_same and (named.slug == target.slug or not re.search(r"-py|^[cp]p\d", named.name))


def _with_preset(target: Target) -> Target:
    with contextlib.suppress(UsageError):  # a probe's name says nothing
        named = parse_target(target.name)
        if (named.system, named.system_version) == (target.system, target.system_version):
            return dataclasses.replace(target, preset=named.preset)
    return target


def kept_request(history: Sequence[Contents], targets: Sequence[Target], *, no_deps: bool) -> Request:
    """What the bases were asked for. Of a mirror or a folder, which do not know, every project for these targets."""
    bases = latest(history)
    earlier = {target: earlier_targets(bases, target) for target in targets}
    asked = {target: _asked(before, all_packages=no_deps) for target, before in earlier.items() if before}
    origin = " and ".join(str(contents.path) for contents in bases or history)
    if not bases:
        asked = {
            target: {name: [name] for name in installed_before(history, target) if name not in _TOOLS}
            for target in targets
        }
    closures = [bundled.closure for contents in bases for bundled in contents.targets]
    try:
        overrides = [Requirement(text) for closure in closures for text in closure.overrides]
        # A new target may need what none of the old ones did.
        conditional = {text: Requirement(text) for closure in closures for text in closure.conditional}
        texts = [
            *conditional,
            *_marked({target: _without(conditional.values(), asked[target], target) for target in asked}),
        ]
        return Request(
            tuple(Line(Requirement(text), origin) for text in dict.fromkeys(texts)),
            # One that has a URL is known by its project alone: the base has its file.
            overrides=tuple(
                Line(Requirement(one.name) if one.url else one, origin) for one in dict.fromkeys(overrides)
            ),
            excluded=frozenset(name for closure in closures for name in closure.excluded),
            no_deps=any(closure.no_deps for closure in closures),
            replacements={old: new for closure in closures for old, new in closure.replacements.items()},
        )
    except InvalidRequirement as error:
        raise BundleError(f"{origin} records a requirement that cannot be read", [str(error)]) from None


def _asked(before: Sequence[BundledTarget], *, all_packages: bool) -> dict[str, list[str]]:
    """By project. Where two bases ask for one, the later decides."""
    packages = (package for bundled in before for package in bundled.closure.packages)
    return {
        package.name: [*package.requested] or [package.name]
        for package in packages
        if package.requested or all_packages
    }


def _without(conditional: Iterable[Requirement], asked: dict[str, list[str]], target: Target) -> dict[str, list[str]]:
    """Less what was asked for only because one of these markers holds there."""
    applying = (one for one in conditional if Line(one, "").applies(target.markers()))
    bare = {Requirement(split_marker(str(one))[0]) for one in applying}
    return {name: [text for text in texts if Requirement(text) not in bare] for name, texts in asked.items()}


def machine_marker(target: Target) -> str:
    markers = target.markers()
    return " and ".join(f"{key} == '{markers[key]}'" for key in _MACHINE)


def _marked(asked: dict[Target, dict[str, list[str]]]) -> Iterator[str]:
    """A requirement that only some targets had holds only on machines like them."""
    for target, by_project in asked.items():
        machine = machine_marker(target)
        for name, texts in by_project.items():
            for text in texts:
                yield text if all(text in others.get(name, ()) for others in asked.values()) else f"{text}; {machine}"


def with_base(request: Request) -> Request:
    """The request and its base as one. Its sources must have been named.

    A root with a version or a place overrules what the base says of that project, but for its extras.
    """
    if (base := request.base) is None:
        return request
    restated = {line.name for line in (*request.roots, *request.overrides) if line.url or line.requirement.specifier}
    placed = restated | {line.name for line in request.constraints if line.url}
    overridden, named = {line.name for line in request.overrides}, {line.name for line in request.roots}
    bound = [line for line in base.constraints if _still_binds(line, request, placed)]
    paths = [path for line in bound if (path := local_path(line.url or "")) and not path.exists()]
    if paths:
        raise BundleError(
            "--add keeps packages that came from no index, and no base carries them",
            (path.name for path in paths),
            "Name the bundle that carried them with a further --since, or name them again as you first did.",
        )
    return dataclasses.replace(
        request,
        roots=(*(_unbounded(line) if line.name in restated else line for line in base.roots), *request.roots),
        constraints=(*bound, *request.constraints),
        overrides=(*(line for line in base.overrides if line.name not in overridden | restated), *request.overrides),
        excluded=request.excluded | (base.excluded - named),
        no_deps=request.no_deps or base.no_deps,
        replacements={**base.replacements, **request.replacements},
        sealed_by="",
        base=None,
    )


def _still_binds(line: Line, request: Request, placed: set[str]) -> bool:
    """A base's file stays unless its project is given another place, or a range that leaves it out."""
    version = next(iter(line.requirement.specifier)).version
    said = [one for one in (*request.roots, *request.overrides, *request.constraints) if one.name == line.name]
    return line.name not in placed or all(
        not one.url and one.requirement.specifier.contains(version, True) for one in said
    )


def _unbounded(line: Line) -> Line:
    old = line.requirement
    marker = f"; {old.marker}" if old.marker else ""
    return dataclasses.replace(line, requirement=Requirement(f"{old.name}[{','.join(sorted(old.extras))}]{marker}"))


def fetch_kept(history: Sequence[Contents], wanted: Mapping[Path, str]) -> None:
    """Of what is kept, a job has only the hashes. This gets the bytes of each path that is not there yet."""
    absent = {path: sha256 for path, sha256 in wanted.items() if not path.exists()}
    if missing := absent.keys() - copy_earlier(history, absent):
        raise BundleError(
            "--add needs these files again, and no base carries them",
            sorted(path.name for path in missing),
            "Name the bundle that carried them with a further --since.",
        )
