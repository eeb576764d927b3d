"""The bundles, locks and mirrors that came before, and what the servers therefore have."""

import contextlib
import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from packaging.version import Version

from wheelhouse.contents.forms import BundleContents, Contents, FolderContents, InventoryContents, MirrorContents
from wheelhouse.contents.layout import BundledTarget, carried
from wheelhouse.contents.paths import kind_of, open_bundle, open_contents
from wheelhouse.errors import BundleError, UsageError
from wheelhouse.host.hashing import sha256_of
from wheelhouse.model.closure import runs_on
from wheelhouse.model.records import Package, Provenance
from wheelhouse.model.specifiers import parse_version
from wheelhouse.targets.tags import ranking_for
from wheelhouse.targets.target import Target

C = TypeVar("C", bound=Contents)

_HINT = "Give {} a bundle, its manifest.json, a lock that wheelhouse wrote, a folder of wheels, a mirror or its list."


class _OneTarget(Contents):
    """What a lock stands for when it lies in its bundle, which also tells the tools."""

    def __init__(self, path: Path, target: BundledTarget) -> None:
        super().__init__(path)
        self._target = target

    @property
    def targets(self) -> tuple[BundledTarget, ...]:
        return (self._target,)


def read_history(paths: Iterable[Path], option: str = "--since") -> list[Contents]:
    return oldest_first([_read(path, option) for path in paths])


def oldest_first(history: Sequence[C]) -> list[C]:
    """Return the order given, but with each delta after its bases."""
    waiting, ordered = list(history), []
    while waiting:
        ready = (n for n, one in enumerate(waiting) if not any(map(one.follows, waiting)))
        ordered.append(waiting.pop(next(ready, 0)))
    return ordered


def earlier_targets(history: Sequence[Contents], target: Target) -> list[BundledTarget]:
    """Return those that the same servers installed, oldest first. A machine has several names."""
    found = []
    for contents in history:
        alike = [earlier for earlier in contents.targets if _machine(earlier.closure.target) == _machine(target)]
        named = [earlier for earlier in alike if earlier.closure.target.name == target.name]
        same = [earlier for earlier in alike if earlier.closure.target.system_version == target.system_version]
        found += named or same or (alike if len(alike) == 1 else [])
    return found


def installed_before(history: Sequence[Contents], target: Target) -> dict[str, Package]:
    """Return, by project, what an environment that followed this history now has.

    Where no bundle says so, it is the newest release for the target in a mirror or a folder.
    """
    fitting = [package for contents in history for package in contents.loose if fits(package, target)]
    fitting.sort(key=lambda package: (not Version(package.version).is_prerelease, Version(package.version)))
    closures = (earlier.closure for earlier in earlier_targets(history, target))
    installed = [package for closure in closures for package in closure.packages]
    return {package.name: package for package in (*fitting, *installed)}


def fits(package: Package, target: Target) -> bool:
    """Return whether pip would consider this file on the target."""
    if not (parse_version(package.version) and runs_on(package.file.requires_python, target)):
        return False
    return not package.file.is_wheel or ranking_for(target).rank(package.file.filename) is not None


def source_identity(source: Provenance | None) -> str:
    """Return the same for two builds of an unchanged source. Empty where it is not known."""
    known = source and (source.commit or source.sha256)
    return f"{known}#{source.subdirectory}".removesuffix("#") if source and known else ""


def earlier_builds(history: Sequence[Contents], source: Provenance) -> list[Package]:
    """Return the wheels that were built from this very source, for any target. The newest first."""
    wanted, packages = source_identity(source), list[Package]()
    for contents in reversed(history):
        packages += (package for bundled in contents.targets for _, package in carried(bundled.closure.packages))
        packages += contents.loose
    return [
        package for package in packages if package.file.is_wheel and source_identity(package.source) == wanted != ""
    ]


def copy_earlier(history: Sequence[Contents], wanted: Mapping[Path, str]) -> set[Path]:
    """Write each of these paths, which have their files' own names, with the bytes of its sha256.

    Returns those that some base carries intact. A manifest, a lock or an inventory carries none.
    """
    lacking = dict(wanted)
    for contents in reversed(history):
        copied = []
        if lacking and isinstance(contents, BundleContents):
            copied = _copy_members(contents, lacking)
        elif isinstance(contents, FolderContents):
            copied = _copy_files(contents, lacking)
        for path in copied:
            if sha256_of(path) == lacking[path]:
                del lacking[path]
            else:
                path.unlink()
    return wanted.keys() - lacking.keys()


def _copy_members(contents: BundleContents, wanted: Mapping[Path, str]) -> list[Path]:
    paths: dict[str, list[Path]] = {}
    for path, sha256 in wanted.items():
        paths.setdefault(sha256, []).append(path)
    copied = []
    with open_bundle(contents.path, thorough=False) as opened:
        members = opened.bundle.members
        for name in members.names:  # in an archive's own order
            for path in paths.pop(opened.bundle.sums.get(name, ""), ()):
                path.parent.mkdir(parents=True, exist_ok=True)
                members.copy(name, str(path))
                copied.append(path)
    return copied


def _copy_files(contents: FolderContents, wanted: Mapping[Path, str]) -> list[Path]:
    copied = []
    for path, sha256 in wanted.items():
        if source := contents.copies_of(path.name).get(sha256):
            path.parent.mkdir(parents=True, exist_ok=True)
            copied.append(Path(shutil.copyfile(source, path)))
    return copied


def _machine(target: Target) -> tuple[object, ...]:
    return target.python, target.implementation, target.abi, target.system, target.cpu


def _read(path: Path, option: str) -> Contents:
    hint = _HINT.format(option)
    if option == "--since":
        hint += " It also takes a probe, the output of `pip freeze`, or an environment."
    if kind_of(path) is None:
        raise UsageError(f"{option} {path} does not exist", hint=hint)
    with open_contents(path) as contents:
        if not (contents.targets or contents.loose or isinstance(contents, MirrorContents | InventoryContents)):
            raise BundleError(
                f"{option} {path} was not written by wheelhouse, so it does not specify a target", hint=hint
            )
    if contents.kind == "lock" and path.is_file():
        with contextlib.suppress(BundleError), open_bundle(path.parent) as around:
            name = contents.targets[0].closure.target.name
            for bundled in around.targets if around.bundle.is_intact(path.name) else ():
                if bundled.closure.target.name == name:
                    return _OneTarget(path, bundled)
    return contents.as_store() if contents.is_stock else contents


def latest(history: Sequence[Contents]) -> list[Contents]:
    """Return those that name targets and that no delta here has superseded."""
    return [contents for contents in history if contents.targets and not any(one.follows(contents) for one in history)]


def fetch_kept(history: Sequence[Contents], wanted: Mapping[Path, str]) -> None:
    """Fetch the content of each kept file that is not there yet. Until now, the job has only their hashes."""
    absent = {path: sha256 for path, sha256 in wanted.items() if not path.exists()}
    if missing := absent.keys() - copy_earlier(history, absent):
        raise BundleError(
            "--add needs these files again, and no --since bundle contains them",
            sorted(path.name for path in missing),
            "Add another --since with the earlier bundle that contains them.",
        )
