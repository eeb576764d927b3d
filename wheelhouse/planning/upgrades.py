"""What --upgrade and --upgrade-package ask for, and the words for where they have no effect."""

import difflib
from collections.abc import Iterator, Mapping, Sequence

from packaging.requirements import Requirement

from wheelhouse.host.text import some_of
from wheelhouse.job.package_options import ResolveOptions
from wheelhouse.model.records import Closure, Line, Package
from wheelhouse.model.specifiers import pins_exactly
from wheelhouse.resolve.catalog import Catalog, Pin
from wheelhouse.resolve.releases import FileKind

_ORIGIN = "--upgrade-package"


class Upgrades:
    def __init__(self, options: ResolveOptions, lock: str) -> None:
        """Prepare to explain what an upgrade did not change.

        `lock` names the lock among the job's inputs, if there is one.
        """
        self._all, self._lock = options.upgrade, lock
        lines = [Line(Requirement(text), _ORIGIN, is_derived=True) for text in options.upgrade_packages]
        self.names = list(dict.fromkeys(line.name for line in lines))
        self.constraints = tuple(line for line in lines if line.requirement.specifier)

    def kept(self, pins: Mapping[str, Pin]) -> dict[str, Pin]:
        return {name: pin for name, pin in pins.items() if name not in self.names}

    def unknown(self, closures: Sequence[Closure]) -> Iterator[str]:
        known = sorted({package.name for closure in closures for package in closure.packages})
        for name in self.names:
            if name not in known:
                near = "".join(f"; did you mean {other}?" for other in difflib.get_close_matches(name, known, 1))
                yield f"{_ORIGIN} {name} has no effect: no such package is needed{near}"

    def held_back(self, catalog: Catalog, closure: Closure, pins: Mapping[str, Pin]) -> Iterator[str]:
        if not self._all and not self.names:
            return
        cure = "update the lock file with the tool that wrote it, or force a version with --override"
        rules = catalog.rules
        own = [*rules.lines, *(line for lines in rules.constraints.values() for line in lines)]
        pinned = {line.name: line.origin for line in own if line.url or pins_exactly(line.requirement.specifier)}
        if self._all and self._lock:
            yield f"--upgrade does not change versions pinned in {self._lock}: {cure}"
        elif self._all and len(closure.packages) > 1 and all(package.name in pinned for package in closure.packages):
            yield "--upgrade has no effect: the requirements pin every version"
        aimed = {line.name for line in self.constraints if pins_exactly(line.requirement.specifier)}
        for package in closure.packages:
            if package.name not in self.names or package.name in aimed:
                continue
            said = f"{_ORIGIN} leaves {package.name} at {package.version}"
            if package.name in pinned:
                where = f"{self._lock} pins it: {cure}" if self._lock else f"{pinned[package.name]} pins it"
                yield f"{said}, since {where}"
            elif package.name in pins and str(pins[package.name].version) == package.version:
                yield from (f"{said}, {why}" for why in self._capped(catalog, closure, package, pins[package.name]))

    def _capped(self, catalog: Catalog, closure: Closure, package: Package, pin: Pin) -> Iterator[str]:
        """Explain why a package is not at its newest version.

        Yields nothing if it is the newest, or if the summary already gives the reason.
        """
        name, releases = package.name, catalog.releases(package.name)
        wanted = releases.matching(line.requirement.specifier for line in self.constraints if line.name == name)
        newer = wanted & ~releases.prereleases & ~releases.older_than(pin.version) & ~releases.bit(pin.version)
        if (newest := next(releases.of_kind(FileKind.WHEEL, newer), None)) is None:
            return
        asked = [(f"{other.name} {other.version}", other.requires.get(name)) for other in closure.packages]
        asked += [(need.origin, str(need)) for need in catalog.rules.roots if need.name == name]
        asked += [(line.origin, str(line.requirement)) for line in catalog.rules.constraints.get(name, ())]
        caps = [
            f"{asker} needs {text}"
            for asker, text in asked
            if text and not Requirement(text).specifier.contains(newest.version)
        ]
        if caps:
            cure = f"To upgrade it together with other packages, pass -P {name}=={newest.version}"
            yield f"although {newest.version} is available: {some_of(caps)}. {cure}"
