"""--apt auto and --rpm auto: the system packages for the libraries that are found missing."""

import dataclasses
import itertools
import re
from collections.abc import Collection, Sequence

import msgspec

from wheelhouse.assets.apt.options import apt_words
from wheelhouse.assets.kind import AssetJob
from wheelhouse.assets.rpm.options import rpm_words
from wheelhouse.contents.assets import Assets
from wheelhouse.targets.target import Target
from wheelhouse.wheels.native.sonames import capability, holders, is_among, package_option

AUTO = "auto"


class AutoPackages:
    def __init__(self, job: AssetJob) -> None:
        self._job = job
        given = {"--apt": apt_words(job.options.apt), "--rpm": [*rpm_words(job.options.rpm)]}
        self._named = {option: [word for word in words if word != AUTO] for option, words in given.items()}
        # For each option that has `auto`: the package for each library.
        self._found: dict[str, dict[str, str]] = {option: {} for option, words in given.items() if AUTO in words}
        self._guessed: set[str] = set()

    def __bool__(self) -> bool:
        return bool(self._found)

    @property
    def job(self) -> AssetJob:
        """With the packages found so far in the place of `auto`."""
        apt, rpm = (
            (*named, *sorted(set(self._found.get(option, {}).values()).difference(named)))
            for option, named in self._named.items()
        )
        options = dataclasses.replace(self._job.options, apt=apt, rpm=rpm)
        return msgspec.structs.replace(self._job, options=options) if self else self._job

    def add(self, target_name: str, sonames: Sequence[str], assets: Assets, *, may_guess: bool = False) -> int:
        """Add packages for these libraries, and return how many are new. A rehearsal must confirm guesses."""
        added = 0
        for option, found in self._found.items():
            targets = [target for target in self._job.targets if package_option(target) in (option, None)]
            for target, soname in itertools.product(targets, sonames):
                if target.name != target_name or soname in found or soname in self._guessed:
                    continue
                if option == "--rpm":
                    name, is_sure = _rpm(soname, target, assets.libraries.get(target_name))
                else:
                    name, is_sure = _deb(soname, targets)
                if name and (is_sure or may_guess):
                    found[soname] = name
                    self._guessed.update(() if is_sure else [soname])
                    added += 1
        return added

    def drop_guesses(self) -> bool:
        """Drop the guessed packages, and return whether there were any."""
        dropped = [found.pop(soname, None) for found in self._found.values() for soname in self._guessed]
        return any(dropped)


def _rpm(soname: str, target: Target, offered: Collection[str] | None) -> tuple[str | None, bool]:
    """Return the rpm to ask for, and whether it surely exists. `offered` has the repositories' libraries, if read."""
    if not offered:
        return capability(soname, target), bool(holders(soname, target)[1])
    exact = max((name for name in offered if is_among(soname, [name])), default=None)
    return exact and capability(exact, target), True


def _deb(soname: str, targets: Sequence[Target]) -> tuple[str | None, bool]:
    # Where releases differ, the shorter name serves all: libglib2.0-0t64 provides libglib2.0-0.
    if listed := min(filter(None, (holders(soname, target)[0] for target in targets)), key=len, default=None):
        return listed, True
    # Debian Policy, 8.1: libfoo.so.3 is in libfoo3, and libfoo2.so.3 in libfoo2-3.
    if not (match := re.fullmatch(r"(lib[\w+.-]+)\.so\.(\d+)", soname, re.ASCII)):
        return None, False
    return f"{match[1]}{'-' if match[1][-1].isdigit() else ''}{match[2]}".lower().replace("_", "-"), False
