"""The Python packages that the server will have, apart from the bundle's wheels."""

from wheelhouse.assets.kinds import provided_by
from wheelhouse.contents.assets import Assets
from wheelhouse.model.records import Closure


def other_packages(closure: Closure, assets: Assets) -> dict[str, str]:
    """Return each project with its version, which is empty where nobody has seen it."""
    found = dict.fromkeys(closure.excluded, "")
    found |= {name: package.version for name, package in closure.base_packages.items()}
    found |= {relied.name: relied.version for relied in (*closure.relies_on, *closure.supplied)}
    found |= {package.name: package.version for package in provided_by(assets, closure.target.name).python_packages}
    for package in closure.packages:  # the bundle's own copy is found first
        found.pop(package.name, None)
    return found
