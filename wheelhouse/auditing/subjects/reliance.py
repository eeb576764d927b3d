"""The packages that a bundle or a lock relies on, and does not include, as components."""

from collections.abc import Iterable

from wheelhouse.assets.kind import AssetComponent, Purl
from wheelhouse.model.records import Closure

ON_THE_SERVER = "installed on the server"


def relied_components(closures: Iterable[Closure]) -> list[AssetComponent]:
    """List them. One that no probe has shown has no version and may not be there, so it cannot change the verdict."""
    releases = sorted({(relied.name, relied.version) for closure in closures for relied in closure.relies_on})
    return [
        AssetComponent(
            ON_THE_SERVER,
            name,
            f"{Purl('pypi', None, name, version)}#server",
            "library" if version else "file",
            version,
            Purl("pypi", None, name, version),
        )
        for name, version in releases
    ]


def not_included(closure: Closure) -> set[str]:
    """Name the projects that its wheels may need, and that it leaves out on purpose."""
    return {*closure.excluded, *(relied.name for relied in (*closure.relies_on, *closure.supplied))}
