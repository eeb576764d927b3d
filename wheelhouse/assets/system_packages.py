"""What debs and rpms share as kinds of asset."""

import dataclasses
from collections.abc import Iterable, Iterator

from wheelhouse.assets.kind import (
    AssetComponent,
    Kind,
    Provided,
    Purl,
)
from wheelhouse.contents.assets import Asset, Assets
from wheelhouse.host.text import human_size


class SystemPackageKind(Kind):
    """A target's system packages are one closure, so new ones are resolved together with the old, and replace them."""

    manager = ""  # as a System names it

    def select(self, assets: Assets) -> Assets:
        systems = tuple(system for system in assets.systems if system.manager == self.manager)
        return dataclasses.replace(super().select(assets), systems=systems)

    def kept(self, old: Assets, new: Assets) -> Assets:
        renewed = {system.target for system in new.systems}
        items = tuple(item for item in old.items if not renewed.issuperset(item.targets))
        return Assets(items, tuple(system for system in old.systems if system.target not in renewed))

    def provides(self, assets: Assets) -> Provided:
        # A name that was asked for may be another package's alias.
        wanted = (name.partition("=")[0] for system in assets.systems for name in system.wanted)
        return Provided(system_packages=frozenset([*wanted, *(item.name for item in assets.items)]))

    def components(self, assets: Assets) -> Iterator[AssetComponent]:
        """List the components of the system packages.

        One file can serve two releases of a system, and each release has its own advisories.
        """
        found: dict[tuple[str, str], AssetComponent] = {}
        paths: set[str] = set()
        for item in assets.items:
            system = next((system for system in assets.systems if system.target in item.targets), None)
            distro = f"{system.distribution}-{system.release}" if system else ""
            if (item.path, distro) not in found:
                reference = f"{item.path}#{distro}" if item.path in paths else item.path
                component = self.component(item, assets)
                found[item.path, distro] = dataclasses.replace(
                    component, reference=reference, purl=self.purl(item, distro)
                )
                paths.add(item.path)
        yield from found.values()

    def purl(self, item: Asset, distro: str) -> Purl:
        """Return the package URL.

        `distro` is the system and its release, for example debian-12.
        """
        qualifiers = (("arch", item.architecture), ("distro", distro), ("upstream", item.source_package))
        return Purl(item.kind, distro.rpartition("-")[0] or None, item.name, item.version, qualifiers)

    def summary(self, assets: Assets, bundle: str) -> Iterable[str]:
        for system in assets.systems:
            own = assets.for_target(system.target)
            facts = f"{len(own.items)}, {human_size(own.size)}"
            yield f"System packages for {system.target}: {facts} ({', '.join(system.wanted)})"
