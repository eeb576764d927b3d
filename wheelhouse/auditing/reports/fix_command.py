"""The command that fixes what an audit found."""

import itertools
import os
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from wheelhouse.auditing.subjects.subject import Subject
from wheelhouse.contents.mirrors import is_mirror
from wheelhouse.contents.paths import open_contents
from wheelhouse.contents.pylock import lock_name
from wheelhouse.inputs.requirements.line import name_in
from wheelhouse.model.records import Closure, Package
from wheelhouse.model.specifiers import split_marker


def fix_command(subject: Subject, fixes: Mapping[str, str], database: Path | None, targets: list[str]) -> str | None:
    """Build the command that applies the fixes.

    `fixes` has the version that each release should move to. None where the subject does not tell enough.
    """
    closures, path = subject.closures, subject.path
    ending = ["--fix", *(["--advisories", str(database)] if database else [])]
    if _is_for_mirror(subject):
        return stock_command(path, database, targets)
    if subject.kind == "environment" or not (closures or targets):
        return None
    # --add --fix moves the pin of a lock by itself, and names that lock.
    locked = {name_in(line.text) for job in subject.jobs for line in job.requirements if line.lock}
    loosened = dict.fromkeys(
        text + marker
        for closure in closures
        for package in closure.packages
        if package.name not in locked and (text := _loosened(package, fixes))
        for marker in _markers(package, closure)
    )
    if subject.kind == "lock":
        if not closures or _is_renamed(path, closures):
            return None
        return typed(["lock", *loosened, "--add", "-o", str(path if path.is_dir() else path.parent), *ending])
    named = [] if closures else [word for target in targets for word in ("-t", target)]
    return typed(["bundle", *loosened, *named, "--since", str(path), "--add", *ending, "-o", _new_name(path)])


def stock_command(mirror: Path, database: Path | None, targets: Sequence[str]) -> str:
    """Return the command that brings a fix for each vulnerable version in a mirror, its list or a stock."""
    words = ["stock", "--since", str(mirror), "--fix", *(word for target in targets for word in ("-t", target))]
    if database:
        words += ["--advisories", str(database)]
    return typed([*words, "-o", _new_name(mirror)])


def _is_for_mirror(subject: Subject) -> bool:
    if subject.kind in ("bundle", "manifest"):
        with open_contents(subject.path, reports_damage=True) as contents:
            return contents.is_stock
    return subject.kind == "inventory" or is_mirror(subject.path)


def _is_renamed(path: Path, closures: Sequence[Closure]) -> bool:
    """Return whether the lock file has been renamed.

    `lock` would then write another file beside it.
    """
    return path.is_file() and all(path.name != lock_name(closure.target) for closure in closures)


def _markers(package: Package, closure: Closure) -> list[str]:
    """Return the markers under which the user asked for it, so that other targets do not gain it."""
    own = (text for text in closure.conditional if name_in(text) == package.name)
    return [f"; {split_marker(text)[1]}" for text in own] or [""]


def _new_name(path: Path) -> str:
    """Return one that replaces nothing."""
    stem = path.resolve().name.partition(".")[0].removesuffix("-fixed")
    names = (f"{stem}-fixed{number if number > 1 else ''}.tar" for number in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name))


def _loosened(package: Package, fixes: Mapping[str, str]) -> str | None:
    """Return a requirement to use instead of the user's, if theirs rules out the fix."""
    fix = fixes.get(f"{package.name} {package.version}")
    try:
        asked = [*map(Requirement, package.requested)]
    except InvalidRequirement:
        return None
    if not (fix and package.file.index) or all(one.specifier.contains(fix, prereleases=True) for one in asked):
        return None
    extras = ",".join(sorted({extra for one in asked for extra in one.extras}))
    return f"{package.name}{extras and f'[{extras}]'}>={package.version.partition('+')[0]}"


def typed(words: list[str]) -> str:
    """Return the wheelhouse command with these arguments, safe to paste into this system's shell."""
    if os.name != "nt":
        return shlex.join(["wheelhouse", *words])
    return " ".join(["wheelhouse", *(f'"{word}"' if set(word) & set(" <>&|^,;()") else word for word in words)])
