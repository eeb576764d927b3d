"""Targets made from a real interpreter's description of itself."""

from collections.abc import Mapping
from typing import Any

from wheelhouse.errors import UsageError
from wheelhouse.offline.system.machine import describe, target_name
from wheelhouse.targets.names import parse_target
from wheelhouse.targets.target import Target


def described_target(machine: Mapping[str, Any]) -> Target:
    name = target_name(dict(machine))
    if name is None:
        raise UsageError(
            f"there is no wheel platform for {machine['implementation']} on {machine['system']}",
            hint="Specify the target with -t; `wheelhouse targets` lists the systems.",
        )
    return parse_target(name)


def running_target() -> Target:
    return described_target(describe())
