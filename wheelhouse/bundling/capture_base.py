"""What `--capture` checks and says when a bundle builds on the server's packages."""

from collections.abc import Iterator

from wheelhouse.errors import BundleError
from wheelhouse.host.text import some_of
from wheelhouse.rehearsal.bases import IN_ANY_ENVIRONMENT, other_versions, packages_of
from wheelhouse.rehearsal.fitting import Fit

BASE_HINT = (
    "Add --like IMAGE with the server's image. Or install those packages in a virtual environment on this machine,"
    " activate it, and run this command again."
)


def uses_base(fit: Fit) -> bool:
    """Whether the command is to see the packages of the Python that runs the installer."""
    closure = fit.bundled.closure
    if not fit.python:  # the bundle has its own
        return False
    return bool(closure.server_state.kind) or any(
        relied.name in packages_of(fit.system) for relied in closure.relies_on
    )


def require_base(fit: Fit, system: str) -> None:
    """Raise if the test system lacks a package that the bundle takes from the server."""
    relied = (one for one in fit.bundled.closure.relies_on if one.version)
    if missing := [f"{one.name} {one.version}" for one in relied if one.name not in packages_of(fit.system)]:
        summary = f"--capture cannot run the command: it needs packages of the server, and {system} does not have them"
        raise BundleError(summary, missing, BASE_HINT)


def unseen_exclusions(fit: Fit) -> list[str]:
    """Name the excluded packages that the command had to run without."""
    seen = packages_of(fit.system) if uses_base(fit) else {}
    return [name for name in fit.bundled.closure.server_state.expected if name not in seen]


def base_warning(fit: Fit) -> str:
    """Say how the packages that the command saw differ from the server's."""
    differences = "".join(f"; {text}" for text in _differences(fit))
    return (
        f"the command ran with the packages of {fit.python}, and not with the server's own{differences}."
        " On the server it may need other files. To check that, add --like IMAGE"
    )


def _differences(fit: Fit) -> Iterator[str]:
    closure, here = fit.bundled.closure, packages_of(fit.system)
    if changed := other_versions(closure, fit.system):
        yield f"it had {some_of(changed)}"
    known = {*closure.server_state.packages, *(package.name for package in closure.packages), *IN_ANY_ENVIRONMENT}
    if closure.server_state.packages and (extra := sorted(here.keys() - known)):
        yield f"it could import {some_of(extra)}, which the server does not have"
