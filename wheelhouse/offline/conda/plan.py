"""What has to change for a prefix to hold a bundle's conda packages and wheels."""

import os
import re

from ..environment.record import has_hash
from ..install.plan import Plan, refuse_unremovable
from ..system.filenames import from_portable
from ..system.packages import named_by_path, normalized
from .packages import conda_packages, label_of, pip_packages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .packages import CondaPackage
    from .prefix import Prefix

_METADATA = re.compile(r".*/site-packages/[^/]+\.(?:dist|egg)-info")


class PrefixPlan(Plan):
    """`linking` has the manifest's records of the conda packages that are to be unpacked, in order."""

    def __init__(self, target, items, prefix, sync, absent, bundle):
        # type: (dict[str, Any], list[dict[str, Any]], Prefix, bool, frozenset[str], str) -> None
        present = conda_packages(prefix.root)
        wheels = pip_packages(prefix.sites, present)
        Plan.__init__(self, target, prefix.sites, sync, absent, bundle, wheels)
        self.linking = []  # type: list[dict[str, Any]]
        self._only_relinks = True
        by_name = {package.name: package for package in present}
        for item in items:
            self._plan_package(item, by_name.get(label_of(item["name"])), prefix, absent)
        # A project may move between conda and pip. Its old copy goes even without --sync, as both have the same files.
        bundled = {package["name"] for package in target["packages"]}
        supplied = {normalized(one["name"]) for item in items for one in item["conda"].get("distributions", ())}
        wanted = {label_of(item["name"]) for item in items}
        others = [package for package in present if package.name not in wanted]
        going = [dist for dist in wheels if dist.name in supplied - bundled and dist not in self.outgoing]
        going += [package for package in others if sync or _projects_of(package) & (bundled | supplied)]
        refuse_unremovable(going)
        # Where a package that goes has won a file, the package that lost it must bring its own again.
        leaving = {path for package in others if package in going for path in package.files()}
        losers = {package.name for package in present if _has_lost(package, leaving)}
        self.linking = [item for item in items if item in self.linking or label_of(item["name"]) in losers]
        replaced = {label_of(item["name"]) for item in self.linking}
        self.removed = self.removed + going
        self.outgoing += going + [package for package in present if package.name in replaced]
        self.staying = [dist for dist in wheels + list(present) if dist not in self.outgoing]
        self.unchanged += len(items) - len(self.linking)

    def _plan_package(self, item, installed, prefix, absent):
        # type: (dict[str, Any], CondaPackage | None, Prefix, frozenset[str]) -> None
        if installed is None or installed.record.get("sha256") != item["sha256"]:
            self._only_relinks = False
        elif _fits(installed, prefix):
            if installed.is_whole():
                return
            if item["path"] in absent:
                text = "the conda package %s has lost files. To repair it, pass the bundle that has it to --base"
                self.warnings.append(text % item["name"])
                return
        self.linking.append(item)

    def incoming(self):
        # type: () -> list[tuple[str, str]]
        return [(label_of(item["name"]), item["version"]) for item in self.linking] + Plan.incoming(self)

    def is_empty(self):
        # type: () -> bool
        return not self.linking and Plan.is_empty(self)

    def only_repairs(self):
        # type: () -> bool
        return self._only_relinks and Plan.only_repairs(self)


def _fits(package, prefix):
    # type: (CondaPackage, Prefix) -> bool
    """Tell whether its files are right for this path. They are not if the prefix has been moved or copied."""
    notes = package.notes
    if not notes.get("is_fitted") or notes["relocatable"]:
        return True
    return bool(from_portable(notes["prefix"]) == prefix.root and not prefix.relocatable)


def _has_lost(package, paths):
    # type: (CondaPackage, set[str]) -> bool
    """Tell whether one of these paths is the package's own, and has another package's content."""
    hashes = package.hashes() if paths else {}
    return any(hashes[path] and not has_hash(path, hashes[path]) for path in paths.intersection(hashes))


def _projects_of(package):
    # type: (CondaPackage) -> set[str]
    matches = (_METADATA.match(path.replace(os.sep, "/")) for path in package.files())
    return {named_by_path(match.group())[0] for match in matches if match}
