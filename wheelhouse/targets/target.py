"""One machine, and the environment markers that hold on it."""

import dataclasses
import functools
import itertools
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from packaging.version import Version

from wheelhouse.targets.facts import Facts, Probe
from wheelhouse.targets.systems import Preset, find_preset

LAST_PATCH = 99
PATCH_LEVELS = range(LAST_PATCH + 1)

# A bare minor version stands for this patch level and all later ones: the lowest at which a long-term
# distribution stays for life. With .0, 3.9 would lose cryptography 44; with the latest, a bundle for 3.11
# would not install on Debian 12.
_SETTLED_PATCH = {
    (2, 7): 5,  # CentOS 7
    (3, 6): 8,  # CentOS 7, RHEL 8
    (3, 7): 3,  # Debian 10
    (3, 8): 10,  # Ubuntu 20.04
    (3, 9): 2,  # Debian 11
    (3, 10): 12,  # Ubuntu 22.04
    (3, 11): 2,  # Debian 12
    (3, 12): 3,  # Ubuntu 24.04
    (3, 13): 5,  # Debian 13
}
_UNSETTLED_PATCH = 2


@dataclass(frozen=True)
class Target:
    name: str
    implementation: str  # "cpython" or "pypy"
    python: tuple[int, int]
    patch: int | None
    abi: str  # "cp311", "cp27mu", "cp313t", "pypy311_pp73"
    system: str  # "glibc", "musl", "macos" or "windows"
    system_version: tuple[int, int] | None  # of the C library, or of macOS
    cpu: str  # as wheel tags spell it: "x86_64", "aarch64", "arm64", "amd64", "win32"
    # Neither bears on tags or markers, so neither is compared, or kept in a lock or a manifest.
    preset: str | None = field(default=None, compare=False)  # the system's own name, never an alias: "debian12"
    probe: Probe | None = field(default=None, compare=False, repr=False)

    @property
    def slug(self) -> str:
        """The name as it stands in file names; PEP 751 allows no dot there."""
        return re.sub(r"[^A-Za-z0-9_-]", "_", self.name)

    @property
    def facts(self) -> Facts:
        if self.probe:
            return self.probe.facts
        return preset.facts(self.minor_version, self.cpu) if (preset := find_preset(self.preset or "")) else Facts()

    @property
    def distribution(self) -> Preset | None:
        """The system that it was named after, or that a probe found."""
        if self.probe:
            return find_preset(self.probe.distribution.lower() + self.probe.release.lower())
        return find_preset(self.preset or self.name.partition("-")[0])  # a target from a lock has only its name

    @property
    def package_manager(self) -> str | None:
        """dpkg, rpm or apk, where that is known."""
        if self.probe and self.probe.package_manager:
            return self.probe.package_manager
        return self.distribution.package_manager if self.distribution else None

    @property
    def is_linux(self) -> bool:
        return self.system in ("glibc", "musl")

    @property
    def minor_version(self) -> str:
        return f"{self.python[0]}.{self.python[1]}"

    @functools.cached_property
    def version(self) -> Version:
        patch = _SETTLED_PATCH.get(self.python, _UNSETTLED_PATCH) if self.patch is None else self.patch
        return Version(f"{self.minor_version}.{patch}")

    def at_patch(self, patch: int) -> "Target":
        return dataclasses.replace(self, patch=patch)

    def takes_packages_of(self, other: "Target") -> bool:
        """Tell whether the two have the same kind of Python, on the same kind of machine."""
        return (self.python, self.abi, self.system, self.cpu) == (other.python, other.abi, other.system, other.cpu)

    def patches_named(self, text: str) -> set[int]:
        """Return the patch levels of this Python that `text` mentions; a bare "3.9" is 3.9.0."""
        pattern = rf"(?<![\d.]){re.escape(self.minor_version)}(?!\d)(?:\.(\d{{1,3}}))?"
        return {int(patch or 0) for patch in re.findall(pattern, text)}

    def markers(self) -> dict[str, str]:
        """Return every PEP 508 variable, so that none is filled in from the host."""
        if self.system == "windows":
            # A 32-bit Python on 64-bit Windows reports the processor, not itself.
            names = ("nt", "win32", "Windows", "ARM64" if self.cpu == "arm64" else "AMD64", "10")
        elif self.system == "macos":
            names = ("posix", "darwin", "Darwin", self.cpu, self._darwin_release())
        else:
            # A real kernel's release is no valid version, so comparisons with it are false, as with "".
            names = ("posix", "linux2" if self.python < (3, 3) else "linux", "Linux", self.cpu, "")
        keys = ("os_name", "sys_platform", "platform_system", "platform_machine", "platform_release")
        is_pypy = self.implementation == "pypy"
        return {
            **dict(zip(keys, names, strict=True)),
            "platform_version": "",
            "python_version": self.minor_version,
            "python_full_version": str(self.version),
            "implementation_name": self.implementation,
            "implementation_version": f"7.3.{LAST_PATCH}" if is_pypy else str(self.version),
            "platform_python_implementation": "PyPy" if is_pypy else "CPython",
        }

    def _darwin_release(self) -> str:
        major, minor = self.system_version or (11, 0)
        return f"{minor + 4 if major == 10 else major + 9 if major < 26 else major - 1}.0.0"


def patch_ranges(patches: Iterable[int]) -> list[list[int]]:
    """Group consecutive patch versions into ranges of [first, last]."""
    runs = itertools.groupby(enumerate(sorted(patches)), key=lambda pair: pair[1] - pair[0])
    return [[run[0][1], run[-1][1]] for run in (list(group) for _, group in runs)]
