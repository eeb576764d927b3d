"""What `-t` names."""

from collections.abc import Sequence

from wheelhouse.targets.names import parse_target
from wheelhouse.targets.target import Target


def read_targets(names: Sequence[str]) -> tuple[Target, ...]:
    if not names:
        from wheelhouse.targets.described import running_target

        return (running_target(),)
    targets = {target.slug: target for target in map(parse_target, [names] if isinstance(names, str) else names)}
    return tuple(targets.values())
