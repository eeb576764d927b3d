"""`--add`: the targets that a job takes over from its bases."""

import contextlib
import dataclasses
import re
from collections.abc import Sequence

from wheelhouse.assets.kinds import provided_by
from wheelhouse.contents.forms import Contents
from wheelhouse.contents.history import latest
from wheelhouse.errors import UsageError
from wheelhouse.targets.names import parse_target
from wheelhouse.targets.target import Target


def kept_targets(history: Sequence[Contents], named: Sequence[Target]) -> tuple[Target, ...]:
    """Return the bases' targets, then the new ones. One that is named again is taken as it is named now."""
    found: dict[str, Target] = {}
    for contents in latest(history):
        for target in (bundled.closure.target for bundled in contents.targets):
            again = [one for one in named if dataclasses.replace(target, name=one.name) == one]
            if provided_by(contents.assets, target.name).python and not again:
                named = [one for one in named if not _names_the_system_of(one, target)]
            found |= {one.slug: one for one in again or [_with_preset(target)]}
    return tuple((found | {target.slug: target for target in named}).values())


def _names_the_system_of(named: Target, target: Target) -> bool:
    """Return whether a target's name refers to the same system.

    Its name alone gives the system's own Python, where the base carries another.
    """
    is_same = (named.system, named.system_version, named.cpu) == (target.system, target.system_version, target.cpu)
    return is_same and (named.slug == target.slug or not re.search(r"-py|^[cp]p\d", named.name))


def _with_preset(target: Target) -> Target:
    with contextlib.suppress(UsageError):  # a probe's name says nothing
        named = parse_target(target.name)
        if (named.system, named.system_version) == (target.system, target.system_version):
            return dataclasses.replace(target, preset=named.preset)
    return target
