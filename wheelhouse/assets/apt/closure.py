"""Has apt choose the packages that a target lacks, and fetch them."""

import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from wheelhouse.assets.apt.private import PrivateApt
from wheelhouse.assets.apt.sources import AptSource, DebianRelease, fields_in, release_of, sources_for
from wheelhouse.assets.asset_set import AssetSet
from wheelhouse.assets.fetching import Fetcher
from wheelhouse.assets.kind import AssetJob
from wheelhouse.contents.assets import Asset, System
from wheelhouse.errors import FetchError, ResolutionError, UsageError, WheelhouseError
from wheelhouse.host.hashing import sha256_of
from wheelhouse.model.records import Fetched
from wheelhouse.offline.system import machine
from wheelhouse.targets.facts import SystemPackage
from wheelhouse.targets.target import Target


@dataclass(frozen=True, slots=True)
class AptTarget:
    target: Target
    release: DebianRelease
    sources: tuple[AptSource, ...]


def apt_targets(job: AssetJob) -> list[AptTarget]:
    host = None if job.options.targets else machine.target_name(machine.describe())
    releases = [(target, release_of(target, is_host=target.name == host)) for target in job.targets]
    if not any(release for _, release in releases):
        raise UsageError(
            "--apt needs a target that is known to be Debian or Ubuntu",
            hint="Use -t with a system name, such as debian12 or ubuntu24.04, or with a probe file. For rpms, use "
            "--rpm.",
        )
    if not all(map(shutil.which, ("apt-get", "apt-cache", "apt-config"))):
        raise WheelhouseError(
            "--apt needs apt on this machine, but it is not installed",
            hint="Bundle on Debian or Ubuntu (a container or WSL also works), or include the .deb files with --file.",
        )
    for target in (target for target, release in releases if not release):
        job.observer.warn(f"{target.name} is not known to be Debian or Ubuntu, so it gets none of the --apt packages")
    sources, keyrings = [*dict.fromkeys(job.options.apt_sources)], [*dict.fromkeys(job.options.apt_keyrings)]
    return [
        AptTarget(target, release, tuple(sources_for(release, sources, keyrings)))
        for target, release in releases
        if release
    ]


def load_packages(targets: Sequence[AptTarget], wanted: Sequence[str], fetcher: Fetcher, assets: AssetSet) -> None:
    for apt_target in targets:
        fetcher.observer.stage(f"Downloading system packages for {apt_target.target.name}")
        _load_for(apt_target, wanted, fetcher, assets)


def _load_for(apt_target: AptTarget, wanted: Sequence[str], fetcher: Fetcher, assets: AssetSet) -> None:
    target, release = apt_target.target, apt_target.release
    what = f"{release.distribution} {release.version} for {release.architecture}"
    if not all(source.url.startswith("file:") for source in apt_target.sources):
        fetcher.go_online(f"the apt repository of {what}")
    with tempfile.TemporaryDirectory(prefix="wheelhouse-apt-") as folder:
        apt = PrivateApt(Path(folder), release.architecture, apt_target.sources)
        apt.update(what)
        stanzas = _choose(apt, apt_target, wanted, what)
        debs = _download(apt, stanzas, fetcher)
        vendors = _vendors(apt, [fields_in(stanza)["package"] for stanza in stanzas], release.distribution)
    listed = []
    for stanza, fetched in zip(stanzas, debs, strict=True):
        fields = fields_in(stanza)
        name, version, architecture = fields["package"], fields["version"], fields["architecture"]
        filename = re.sub(r"[^\w.+~-]", "_", f"{name}_{version.rpartition(':')[2]}_{architecture}.deb")
        member = assets.add(f"debs/{filename}", fetched)
        assets.items.append(
            Asset(
                "deb",
                name,
                member,
                fetched.sha256,
                fetched.size,
                targets=(target.name,),
                version=version,
                architecture=architecture,
                source_package=source_package_in(fields),
                vendor=vendors.get((name, version), ""),
            )
        )
        listed.append(re.sub(r"(?m)^Filename:.*", f"Filename: {member}", stanza) + "\n\n")
    index = f"apt.{target.slug}.Packages"  # in no folder, so that a delta always carries it
    assets.texts[index] = "".join(listed)
    assets.systems.append(
        System(target.name, release.distribution, release.version, release.architecture, tuple(wanted), index)
    )
    if not (target.probe and target.probe.system_packages):
        fetcher.observer.warn(
            f"{target.name} has no probe, so all {len(stanzas)} system packages are included, even the C library. The "
            "server installs only the missing ones, and stops if that would upgrade a package whose related packages "
            "are not in the bundle"
        )


def source_package_in(fields: Mapping[str, str]) -> str:
    """Read the Source field. It has a version only where that differs from the package's, as after a rebuild."""
    name, _, version = fields.get("source", fields.get("package", "")).partition("(")
    return "@".join(filter(None, [name.strip(), version.strip(" )")]))


def _choose(apt: PrivateApt, apt_target: AptTarget, wanted: Sequence[str], what: str) -> list[str]:
    """Return the archive's record of each package to install."""
    probed = apt_target.target.probe.system_packages if apt_target.target.probe else ()
    installed = [package for package in probed if package.architecture in ("", "all", apt_target.release.architecture)]
    present = {spelling for package in installed for spelling in (package.name, f"{package.name}={package.version}")}
    if not (lacking := [word for word in wanted if word not in present]):
        return []
    if installed:
        apt.status.write_text("".join(_status(apt, installed, apt_target.release.architecture)), encoding="utf-8")
    plan = apt.run(
        f"apt cannot install {', '.join(lacking)} on {what}",
        *("apt-get", "install", "--simulate", "--no-remove", "--", *lacking),
        error=ResolutionError,
        hint="Check the names, and that the repositories (--apt-source) have this release and architecture, including "
        "updates.",
    )
    chosen = sorted(re.findall(r"(?m)^Inst ([^\s:]+)\S* (?:\[\S*\] )?\((\S+)", plan))
    records = _records(apt, [f"{name}={version}" for name, version in chosen])
    by_version = {
        (fields["package"], fields["version"]): stanza for stanza, fields in reversed(records) if "sha256" in fields
    }
    if unhashed := [name for name, version in chosen if (name, version) not in by_version]:
        raise FetchError("the apt repository provides no sha256 for these packages", unhashed)
    return [by_version[package] for package in chosen]


def _records(apt: PrivateApt, names: Sequence[str]) -> list[tuple[str, dict[str, str]]]:
    shown = (
        apt.run("cannot read the package lists of the apt repository", "apt-cache", "show", "--", *names)
        if names
        else ""
    )
    return [(stanza.strip("\n"), fields_in(stanza)) for stanza in shown.split("\n\n") if stanza.strip()]


def _vendors(apt: PrivateApt, names: Sequence[str], distribution: str) -> dict[tuple[str, str], str]:
    """Return who publishes each version of these packages, as the signed Release file of its repository says."""
    if not names:
        return {}
    failure, by_list = "cannot read the package lists of the apt repository", {}
    for place, facts in re.findall(r"(?m)^ *-?\d+ (.*)\n +release (.*)", apt.run(failure, "apt-cache", "policy")):
        stated = dict(re.findall(r"(?:^|,)(\w)=([^,]*)", facts))
        by_list[place.strip()] = "-".join(re.findall(r"[a-z0-9]+", (stated.get("o") or stated.get("l", "")).lower()))
    vendors: dict[tuple[str, str], str] = {}
    versions = apt.run(failure, "apt-cache", "madison", "--", *names)
    for name, version, place in re.findall(r"(?m)^ *(\S+) \| +(\S+) \| (.*)", versions):
        # A company's repository may have copies of the distribution's packages.
        if not vendors.get((name, version)) or by_list.get(place.strip()) == distribution:
            vendors[name, version] = by_list.get(place.strip(), "")
    return vendors


def _status(apt: PrivateApt, installed: Sequence[SystemPackage], architecture: str) -> Iterator[str]:
    """Build dpkg's list of installed packages, as far as a probe and the repository can tell it.

    A probe has no dependencies. Those that matter are between packages that move in step, as libc6-dev with
    libc6: an upgrade of one must bring the other. They are taken from the archive's version of each package.
    """
    versions = {package.name: package.version for package in installed}
    known = set(apt.run("cannot read the package lists of the apt repository", "apt-cache", "pkgnames").split())
    records = {fields["package"]: fields for _, fields in reversed(_records(apt, sorted(known & versions.keys())))}
    for package in installed:
        record = records.get(package.name, {})
        relations = f"{record.get('pre-depends', '')}, {record.get('depends', '')}".split(",")
        exact = [
            match[1] for relation in relations if (match := re.fullmatch(r"\s*([^\s:]+)\S* \(= \S+\)\s*", relation))
        ]
        fields = {
            "Package": package.name,
            "Status": "install ok installed",
            "Architecture": package.architecture or architecture,
            "Multi-Arch": record.get("multi-arch", "allowed"),
            "Version": package.version,
            "Provides": package.provides,
            "Depends": ", ".join(f"{name} (= {versions[name]})" for name in exact if name in versions),
        }
        yield "".join(f"{key}: {' '.join(value.split())}\n" for key, value in fields.items() if value) + "\n"


def _download(apt: PrivateApt, stanzas: Sequence[str], fetcher: Fetcher) -> list[Fetched]:
    """Download the packages.

    apt does the fetching, since the host's proxies and logins for its archives are apt's own settings.
    """
    records = [*map(fields_in, stanzas)]
    found = {record["sha256"]: fetcher.cache.get(record["sha256"]) for record in records}
    if lacking := [f"{record['package']}={record['version']}" for record in records if not found[record["sha256"]]]:
        try:
            apt.run(
                "cannot download the system packages",
                "apt-get",
                "download",
                "-q",
                "--",
                *lacking,
                hint="Run the command again. Completed downloads are kept.",
            )
        finally:
            for deb in (apt.folder / "debs").glob("*.deb"):
                if (sha256 := sha256_of(deb)) in found:
                    found[sha256] = fetcher.cache.add(deb, sha256)
    if wrong := [record["package"] for record in records if not found[record["sha256"]]]:
        raise FetchError("packages do not match the signed index of the apt repository", wrong)
    return [fetched for record in records if (fetched := found[record["sha256"]])]
