"""What lies in a folder or a mirror besides wheels and sdists."""

import dataclasses
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from wheelhouse.assets.kind import AssetComponent, Purl
from wheelhouse.assets.kinds import components_of
from wheelhouse.auditing.findings import UNCHECKED, Finding, Omission
from wheelhouse.auditing.subjects.environments import has_installed_packages
from wheelhouse.auditing.subjects.projects import is_project
from wheelhouse.auditing.subjects.subject import Subject
from wheelhouse.errors import InputError
from wheelhouse.targets.target import Target

_DEB = re.compile(r"([^_]+)_([^_]+)_[^_]+\.deb")
_CONDA = re.compile(r"(.+)-([^-]+)-[^-]+\.(?:conda|tar\.bz2)")
_PACKAGES = (".deb", ".rpm", ".conda")
_ARCHIVES = (".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".zst", ".cab", ".whl", ".jar", *_PACKAGES)


def add_loose_files(subject: Subject, *, is_mirror: bool) -> None:
    """Add the packages of other kinds, and name each project or environment that the folder has inside."""
    nested, found = [], dict[str, AssetComponent]()
    for place, folders, names in os.walk(subject.path):
        here = Path(place)
        skipped = ("simple", "packages") if is_mirror and here == subject.path else ()
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in skipped)
        if not is_mirror and here != subject.path and (has_installed_packages(here) or is_project(here)):
            nested.append(here.relative_to(subject.path).as_posix())
            folders.clear()
            continue
        for path in (here / name for name in sorted(names) if name[0] != "."):
            member = path.relative_to(subject.path).as_posix()
            is_conda = path.suffix == ".bz2" and (is_mirror or (here / "repodata.json").is_file())
            if path.name.endswith(_PACKAGES) or is_conda or (is_mirror and member.startswith("files/")):
                # A mirror has an rpm under its hash, and again in a repository, whose name tells its system.
                found |= {one.sha256 or str(one.purl or member): one for one in _components(subject, path, member)}
    subject.others += found.values()
    if nested:
        subject.omissions.append(
            Omission("a project or an environment inside the folder; audit it separately", tuple(nested))
        )


def assume_system(subject: Subject, targets: Sequence[Target]) -> None:
    """Take the debs that do not say which system they are for to be for each target that uses them."""
    from wheelhouse.assets.apt.sources import release_of

    releases = dict.fromkeys((release.distribution, release.version) for release in map(release_of, targets) if release)
    others = []
    for component in subject.others:
        purl = component.purl
        if not (releases and purl and purl.type == "deb"):
            others.append(component)
            continue
        for system, release in releases:
            qualifiers = {**dict(purl.qualifiers), "distro": f"{system}-{release}"}
            placed = purl._replace(namespace=system, qualifiers=tuple(qualifiers.items()))
            others.append(
                dataclasses.replace(component, purl=placed, reference=f"{component.reference}#{system}-{release}")
            )
    subject.others = others


def _components(subject: Subject, path: Path, member: str) -> Iterable[AssetComponent]:
    if path.suffix not in (".deb", ".rpm") and not _CONDA.fullmatch(path.name):
        return [named_file(member)]
    from wheelhouse.assets.apt.deb_file import describe_deb
    from wheelhouse.assets.conda.package_files import describe_conda
    from wheelhouse.assets.rpm.loose import describe_rpm

    try:
        describe = {".deb": describe_deb, ".rpm": describe_rpm}.get(path.suffix, describe_conda)
        return components_of(describe(path, member))
    except InputError as error:
        if path.suffix == ".bz2":  # any archive can have such a name
            return [AssetComponent("archive", path.name, member, member=member)]
        subject.findings.append(Finding(UNCHECKED, error.summary, place=str(path)))
        return []


def named_file(member: str) -> AssetComponent:
    """Describe a file by its name alone. An archive may hold code, so it does not count as data."""
    name = member.rpartition("/")[2]
    for kind, pattern in (("deb", _DEB), ("conda", _CONDA)):
        if parts := pattern.fullmatch(name):
            purl = Purl(kind, None, parts[1], parts[2])
            return AssetComponent(kind, parts[1], member, version=parts[2], purl=purl, member=member)
    if name.endswith(_ARCHIVES):
        return AssetComponent("archive", name, member, member=member)
    return AssetComponent("file", name, member, "file", member=member)
