"""What a lock gives each target, written as markers so that one Request serves them all."""

import itertools
from collections.abc import Sequence

from wheelhouse.inputs.locks.records import Choice, Lock, LockEntry
from wheelhouse.inputs.markers import either, holds
from wheelhouse.model.closure import python_rejection, runs_on
from wheelhouse.targets.target import LAST_PATCH, PATCH_LEVELS, Target, patch_ranges


def rejection(lock: Lock, target: Target) -> str:
    """Return why the lock says nothing about the target; empty if it does."""
    if lock.requires_python and not any(runs_on(specifier, target) for specifier in lock.requires_python):
        return f"it {python_rejection(' or '.join(lock.requires_python), target)}"
    if lock.environments and not any(holds(environment, target.markers()) for environment in lock.environments):
        return f"it covers only {either(lock.environments)}"
    return ""


def chosen(
    lock: Lock, text: str, choice: Choice, covered: Sequence[Target], targets: Sequence[Target]
) -> dict[LockEntry, str | None]:
    """Return each entry that any target gets, with the marker that holds just where it does. `text` is the lock's."""
    places: dict[LockEntry, list[str]] = {}
    for target in covered:
        identity = _identity(target, targets)
        for entry, patches in _patches(lock, text, choice, target).items():
            for first, last in patch_ranges(patches):
                bounds = [f'python_full_version >= "{target.minor_version}.{first}"'] if first > 0 else []
                if last < LAST_PATCH:
                    bounds.append(f'python_full_version <= "{target.minor_version}.{last}"')
                places.setdefault(entry, []).append(" and ".join([*identity, *bounds]))
    return {entry: None if _is_everywhere(markers, targets) else either(markers) for entry, markers in places.items()}


def _is_everywhere(markers: list[str], targets: Sequence[Target]) -> bool:
    return set(markers) >= {" and ".join(_identity(target, targets)) for target in targets}


def _identity(target: Target, targets: Sequence[Target]) -> list[str]:
    """Return the terms that tell this target from the others."""
    own, others = target.markers(), [target.markers() for target in targets]
    keys = ("python_version", "implementation_name", "sys_platform", "platform_machine", "platform_release")
    return [f'{key} == "{own[key]}"' for key in keys if own[key] and any(theirs[key] != own[key] for theirs in others)]


def _patches(lock: Lock, text: str, choice: Choice, target: Target) -> dict[LockEntry, set[int]]:
    """Return the patch levels of the target's Python at which each entry is wanted."""
    assert lock.select is not None
    own = target.version.micro
    # The answer can change only at a patch level that some marker names.
    lines = "\n".join(line for line in text.split("\n") if "python" in line or "implementation_version" in line)
    edges = {patch + step for patch in target.patches_named(lines) for step in (0, 1)}
    starts = sorted({0, *(patch for patch in edges if patch <= LAST_PATCH)})
    found: dict[LockEntry, set[int]] = {}
    for first, end in itertools.pairwise([*starts, LAST_PATCH + 1]):
        for entry in lock.select(choice, target.at_patch(first).markers()):
            found.setdefault(entry, set()).update(range(first, end))
    if target.patch is None:  # a bare minor version covers the later patch levels too
        present = {entry.name for entry, patches in found.items() if own in patches}
        for entry, patches in found.items():
            if entry.name not in present and LAST_PATCH in patches:
                patches.update(PATCH_LEVELS[own:])
    return found
