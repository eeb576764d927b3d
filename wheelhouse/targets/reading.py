"""What `-t` names."""

import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path

from wheelhouse.errors import UsageError
from wheelhouse.targets.facts import common_probe
from wheelhouse.targets.names import parse_target
from wheelhouse.targets.target import Target


def read_targets(names: Sequence[str | os.PathLike[str]]) -> tuple[Target, ...]:
    if not names:
        from wheelhouse.targets.described import running_target

        return (running_target(),)
    targets: dict[str, Target] = {}
    for target in map(_read_target, names):
        targets[target.slug] = _merged(targets.get(target.slug, target), target)
    return tuple(targets.values())


def _read_target(given: str | os.PathLike[str]) -> Target:
    """Read one target. A known name is preferred to a file of that name."""
    text = os.fspath(given)
    if isinstance(given, str) and not text.lower().endswith(".json"):
        try:
            return parse_target(text)
        except UsageError:
            if not os.path.isfile(text) and not os.path.dirname(text):
                raise
    from wheelhouse.targets.probed import read_probe

    return read_probe(Path(os.path.expanduser(text)))


def _merged(one: Target, other: Target) -> Target:
    """Merge servers that take the same wheels into one target, which has only what all of them have."""
    if one.probe is None or other.probe is None or one is other:
        return other if other.probe else one
    return dataclasses.replace(one, probe=common_probe(one.probe, other.probe))
