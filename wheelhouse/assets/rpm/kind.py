"""rpms as a kind of asset."""

import dataclasses
import re
from collections.abc import Iterator, Sequence

from wheelhouse.assets.kind import (
    AssetJob,
    Fetch,
    MirroredFile,
    MirrorStore,
    Promised,
    Purl,
)
from wheelhouse.assets.rpm.options import is_rpm_file, rpm_words
from wheelhouse.assets.system_packages import SystemPackageKind
from wheelhouse.contents.assets import Asset
from wheelhouse.contents.history import fetch_kept
from wheelhouse.job.options import BundleOptions

_VENDORS = {"cloudlinux": "almalinux", "red": "redhat", "oracle": "ol", "amazon": "amzn"}


def _vendor_name(vendor: str) -> str:
    """Return the first word of an rpm's Vendor, spelt as package URLs have it."""
    word = re.search(r"(?!https?:)\b[a-z0-9]+", vendor.lower())
    return _VENDORS.get(word[0], word[0]) if word else ""


class RpmKind(SystemPackageKind):
    names = ("rpm",)
    manager = "rpm"
    repository_folder = "rpms"

    def is_asked(self, options: BundleOptions) -> bool:
        return bool(options.rpm)

    def promises(self, options: BundleOptions) -> Promised:
        return Promised(system_packages=frozenset(re.split("[ =]", word)[0] for word in rpm_words(options.rpm)))

    def prepare(self, job: AssetJob) -> Fetch | None:
        if not (job.options.rpm or job.options.rpm_repos) or self._is_kept(job):
            return None
        from wheelhouse.assets.rpm.carrying import RpmLoader

        job.inheritance.insist_on("rpm_repos")
        options = job.options
        if options.rpm:
            options = dataclasses.replace(options, rpm=(*self._asked_before(job), *options.rpm))
        return RpmLoader(options, job.targets, job.observer).load

    def _is_kept(self, job: AssetJob) -> bool:
        """Return whether only the base asks for them, and has them for every target."""
        if not job.inheritance.unchanged.issuperset(key for key in ("rpm", "rpm_repos") if getattr(job.options, key)):
            return False
        had = {system.target: set(system.asked) for system in self.select(job.kept).systems}
        targets = [target.name for target in job.targets if target.name in had or target.package_manager == "rpm"]
        return all(had.get(name, set()).issuperset(rpm_words(job.options.rpm)) for name in targets)

    def _asked_before(self, job: AssetJob) -> Iterator[str]:
        """Yield the base's words. A file among them is taken from the base, and never from this host."""
        kept = self.select(job.kept)
        hashes = {item.path: item.sha256 for item in kept.items}
        for word in dict.fromkeys(word for system in kept.systems for word in rpm_words(system.asked)):
            if word in hashes:
                path = job.scratch / hashes[word] / word.rpartition("/")[2]
                fetch_kept(job.history, {path: hashes[word]})
                yield str(path)
            elif not is_rpm_file(word):
                yield word

    def purl(self, item: Asset, distro: str) -> Purl:
        plain = super().purl(item, distro)
        epoch, _, version = item.version.rpartition(":")
        namespace = _vendor_name(item.vendor) or plain.namespace
        return plain._replace(namespace=namespace, version=version, qualifiers=(*plain.qualifiers, ("epoch", epoch)))

    def is_repository_list(self, member: str) -> bool:
        return member.split("/")[2:3] == ["repodata"]

    def repository_lines(self, folders: Sequence[str], address: str) -> Iterator[str]:
        return (f"For dnf or yum: baseurl={address}/{folder}/" for folder in folders)

    def update_repository(self, store: MirrorStore, folder: str, files: Sequence[MirroredFile]) -> None:
        from wheelhouse.assets.rpm.mirroring import update_repository

        update_repository(store, folder, files)
