"""The one step from a plan's packages to wheel files."""

from .manifest import bundle_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def wheels_for(bundle, packages):
    # type: (str, list[dict[str, Any]]) -> list[tuple[dict[str, Any], str]]
    """Each package with its wheel. This runs under the lock, before anything in the destination has changed."""
    return [(package, bundle_path(bundle, package["path"])) for package in packages]
