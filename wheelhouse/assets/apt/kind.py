"""Debian packages as a kind of asset."""

import dataclasses
import functools
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from wheelhouse.assets.apt.options import apt_words
from wheelhouse.assets.kind import AssetComponent, AssetJob, Fetch, Promised, Purl
from wheelhouse.assets.system_packages import SystemPackageKind
from wheelhouse.contents.assets import Asset, Assets
from wheelhouse.errors import UsageError
from wheelhouse.host.text import decode
from wheelhouse.job.options import BundleOptions

_PACKAGE = re.compile(r"[a-z0-9][a-z0-9+.-]*[a-z0-9+](=[A-Za-z0-9.+~:-]+)?")


class AptKind(SystemPackageKind):
    names = ("deb",)
    manager = "dpkg"

    def is_asked(self, options: BundleOptions) -> bool:
        return bool(options.apt)

    def promises(self, options: BundleOptions) -> Promised:
        return Promised(system_packages=frozenset(word.partition("=")[0] for word in apt_words(options.apt)))

    def prepare(self, job: AssetJob) -> Fetch | None:
        words = apt_words(job.options.apt)
        if not words or self._is_kept(words, job):
            return None
        from wheelhouse.assets.apt.closure import apt_targets, load_packages

        job.inheritance.insist_on("apt_sources")
        earlier = [word for system in self.select(job.kept).systems for word in system.wanted]
        wanted = [*{word.partition("=")[0]: word for word in (*earlier, *words)}.values()]
        problems = [
            f"--apt {word}: this is not a package name or name=version"
            for word in wanted
            if not _PACKAGE.fullmatch(word)
        ]
        problems += [
            f"--apt-keyring {path}: there is no such file" for path in job.options.apt_keyrings if not path.is_file()
        ]
        if problems:
            raise UsageError("the Debian packages to include are not valid", problems)
        return functools.partial(load_packages, apt_targets(job), wanted)

    def component(self, item: Asset, assets: Assets) -> AssetComponent:
        return dataclasses.replace(super().component(item, assets), vendor=item.vendor)

    def purl(self, item: Asset, distro: str) -> Purl:
        plain = super().purl(item, distro)
        # A derivative's release number means nothing in the advisories of the system that it derives from.
        return plain if item.vendor in ("", "debian", "ubuntu") else plain._replace(namespace=item.vendor)

    def with_details(self, assets: Assets, lists: Mapping[str, Path]) -> Sequence[Asset]:
        if all(item.source_package for item in assets.items):
            return assets.items
        from wheelhouse.assets.apt.closure import source_package_in
        from wheelhouse.assets.apt.sources import fields_in

        texts = (decode(lists[system.index].read_bytes()) for system in assets.systems if system.index in lists)
        records = (fields_in(stanza) for text in texts for stanza in text.split("\n\n"))
        sources = {fields.get("sha256"): source_package_in(fields) for fields in records}
        return [
            dataclasses.replace(item, source_package=item.source_package or sources.get(item.sha256, ""))
            for item in assets.items
        ]

    def _is_kept(self, words: Sequence[str], job: AssetJob) -> bool:
        """Whether only the base asks for them, and has them for every target."""
        if "apt" not in job.inheritance.unchanged:
            return False
        had = {system.target: set(system.wanted) for system in self.select(job.kept).systems}
        targets = [target.name for target in job.targets if target.name in had or target.package_manager == "dpkg"]
        return all(had.get(name, set()).issuperset(words) for name in targets)
