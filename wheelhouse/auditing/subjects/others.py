"""What a bundle carries besides Python packages, as far as it has a licence."""

from dataclasses import dataclass

from wheelhouse.assets.kinds import components_of
from wheelhouse.auditing.licences import Licence, stated_licence
from wheelhouse.contents.assets import Assets


@dataclass(frozen=True, slots=True)
class Licensed:
    kind: str
    name: str
    version: str
    licence: Licence


def licensed(assets: Assets) -> list[Licensed]:
    """List the licences of the assets.

    Of a component whose parts have licences, those count and not its own.
    """
    found = []
    for component in components_of(assets):
        parts = [part for part in component.parts if part.licence is not None]
        for one in parts or [component]:
            if one.licence is not None:
                found.append(Licensed(one.kind, one.name, one.version, stated_licence(one.licence)))
    return list(dict.fromkeys(found))
