"""What a bundle holds for one target, and where in the bundle each file lies."""

from collections.abc import Iterable, Iterator, Mapping

import msgspec

from wheelhouse.contents.records import Needs
from wheelhouse.model.job_record import JobRecord
from wheelhouse.model.records import Closure, Library, Package
from wheelhouse.targets.tags import parse_platform, ranking_for, wheel_tags
from wheelhouse.targets.target import Target, patch_ranges

ADVISORIES = "advisories.zip"
INSTALLER_CODE = "tools/wheelhouse_offline/"


class BundledTarget(msgspec.Struct, frozen=True):
    closure: Closure
    tools: Mapping[str, Package] = {}  # by role: "pip", "legacy-pip", "virtualenv", "uv"
    libraries: tuple[Library, ...] = ()
    optional_libraries: tuple[Library, ...] = ()
    legacy_wheels: frozenset[str] = frozenset()  # the file names that only the legacy pip installs
    from_lock: bool = False  # which tells only the closure
    job: JobRecord | None = None  # once it has been read; None before version 3 of a manifest, or 2 of a lock

    def files(self) -> Iterator[tuple[str, Package]]:
        """Yield each package and tool with its member, dependencies first."""
        yield from ((tool_member(tool), tool) for tool in self.tools.values())
        yield from carried(self.closure.packages)

    @property
    def members(self) -> dict[str, str | None]:
        """Each with its sha256, where that is known."""
        return {member: package.file.sha256 for member, package in self.files()}


def wheel_member(package: Package, folder: str = "wheels") -> str:
    return f"{folder if package.file.is_wheel else 'sources'}/{package.file.filename}"


def carried(packages: Iterable[Package], folder: str = "wheels") -> Iterator[tuple[str, Package]]:
    """Yield each package with its place in a bundle, after whatever the server needs in order to build it."""
    for package in packages:
        yield from carried(package.build.requires if package.build else (), "build")
        yield wheel_member(package, folder), package


def tool_member(package: Package) -> str:
    return f"tools/{package.file.filename}"


def machine_needs(closure: Closure) -> Needs:
    """Return what a server must have. The ABI and the system's version count only as far as some wheel needs them."""
    target, ranking = closure.target, ranking_for(closure.target)
    lowest: tuple[int, int] | None = None
    compiled = False
    for package in (package for _, package in carried(closure.packages) if package.file.is_wheel):
        tags = [
            tag for tag in wheel_tags(package.file.filename) if ranking.rank(f"a-1-{'-'.join(tag)}.whl") is not None
        ]
        compiled |= all(abi != "none" or place != "any" for _, abi, place in tags)
        versions = [parsed[1] if (parsed := parse_platform(place)) else None for _, _, place in tags]
        if package.source and target.is_linux and not package.file.filename.endswith("-any.whl"):
            versions = [target.system_version]  # built on the host, and checked against no older C library
        if versions and None not in versions:
            lowest = max(lowest or (0, 0), min(filter(None, versions)))
    return Needs(
        implementation=target.implementation,
        python=target.python,
        abi=target.abi if compiled else None,
        system=target.system,
        system_version=lowest,
        cpu=target.cpu,
        patches=patch_ranges(closure.patches),
    )


def launcher_name(target: Target) -> str:
    return "install.cmd" if target.system == "windows" else "install.sh"
