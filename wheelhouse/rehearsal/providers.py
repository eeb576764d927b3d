"""Which project, or which extra of a package, supplies a missing module."""

import re
from collections.abc import Iterable
from typing import Any

from packaging.utils import canonicalize_name

from wheelhouse.host.tables import table


def providers() -> dict[str, Any]:
    return table(__file__, "providers")


def listed_provider(module: str) -> str | None:
    """Return the requirement that is known to supply the module."""
    modules: dict[str, str] = providers()["modules"]
    return modules.get(".".join(module.split(".")[:2])) or modules.get(module.partition(".")[0])


def project_of(module: str) -> str:
    """Return the project that is known to supply the module, or else a guess."""
    return canonicalize_name(re.split("[<>=]", listed_provider(module) or module.partition(".")[0])[0])


def extra_for(module: str, requires: Iterable[str]) -> str | None:
    """Return the extra that adds the module, from a package's Requires-Dist lines."""
    extras = [
        match[2]
        for line in requires
        if (match := re.match(r"""([\w.-]+).*;.*\bextra *== *["']([\w.-]+)""", line))
        and canonicalize_name(match[1]) == project_of(module)
        and match[2] not in providers()["development-extras"]
    ]
    return min(extras, key=lambda extra: extra in providers()["broad-extras"], default=None)
