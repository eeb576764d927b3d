"""A Python from a conda channel."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from wheelhouse.assets.conda.channels import Listings, find_channels
from wheelhouse.assets.conda.condarc import read_condarc
from wheelhouse.assets.conda.cutoffs import Cutoffs
from wheelhouse.assets.conda.package_files import package_entries
from wheelhouse.assets.conda.solving import Problem, solve
from wheelhouse.assets.fetching import Fetcher
from wheelhouse.assets.python.archives import Entry, made_of
from wheelhouse.contents.assets import Part
from wheelhouse.errors import FetchError, ResolutionError
from wheelhouse.host.workers import fetch_all
from wheelhouse.inputs.conda.environment import subdir_of
from wheelhouse.job.options import BundleOptions
from wheelhouse.offline.python.settle import PREFIXES
from wheelhouse.targets.target import Target

# tk does not ask for X11, and most compiled wheels take libstdc++ for granted.
_ON_LINUX = ("xorg-libx11", "libstdcxx")
_MANUALS = ("man/", "share/man/", "share/doc/", "share/info/")
_OR_ARCHIVE = "specify another channel or a python-build-standalone archive with --python-from."


class _Path(msgspec.Struct):
    path: str = msgspec.field(name="_path")
    prefix_placeholder: str = ""
    file_mode: str = "text"


class _Paths(msgspec.Struct):
    paths: list[_Path]


class PythonChannel:
    def __init__(self, place: str, fetcher: Fetcher, *, isolated: bool) -> None:
        self._fetcher = fetcher
        self.channel = find_channels([place], read_condarc(isolated=isolated), "--python-from")[0]

    def solve(self, target: Target, options: BundleOptions) -> tuple[Part, ...]:
        """Return the target's Python first, then all that it needs."""
        name = self.channel.name
        summary = f"{name} has no Python {_version_of(target)} for {target.name}"
        if not (subdir := subdir_of(target)):
            hint = "Specify a python-build-standalone archive (install_only) with --python-from."
            raise ResolutionError(summary, [f"conda has no packages for {target.system} on {target.cpu}"], hint)
        with Listings(self._fetcher, f"Check its URL, or {_OR_ARCHIVE}") as opened:
            listings = opened.of(self.channel, subdir, insist=True)
            names = listings[0].package_names()
            specs = [python_spec(target), *(name for name in _ON_LINUX if target.is_linux and name in names)]
            try:
                records = solve(Problem(specs, listings, target, Cutoffs(options)))
            except ResolutionError as error:
                raise ResolutionError(summary, error.problems[:12], f"Try another version, or {_OR_ARCHIVE}") from None
        # pip and its like: each environment gets the bundle's own.
        records = [record for record in records if not record.noarch.python]
        if unhashed := [record.file_name for record in records if not record.sha256]:
            raise FetchError(f"{name} lists packages with no sha256", unhashed, f"Index it again, or {_OR_ARCHIVE}")
        return tuple(
            Part(
                record.name.normalized,
                str(record.version),
                record.license or "",
                (record.sha256 or b"").hex(),
                f"{record.subdir}/{record.file_name}",
            )
            for record in sorted(records, key=lambda record: (record.name.normalized != "python", record.file_name))
        )

    def entries(self, parts: Sequence[Part]) -> Iterator[Entry]:
        def fetch(part: Part) -> tuple[Part, Path]:
            fetched = self._fetcher.fetch(part.file, self.channel.places(part.file), {"sha256": part.sha256})[0]
            return part, fetched.path

        try:
            packages = fetch_all(parts, fetch)
        except FetchError as error:
            error.hint += "\nIf an earlier bundle pinned a package that the channel no longer has, add -P python."
            raise
        return python_entries(packages)


def python_spec(target: Target) -> str:
    """Return the match spec for the target's Python."""
    spec = f"python {_version_of(target)}.*"
    return f"{spec} *_{target.abi}" if target.abi.endswith("t") else spec


def python_entries(packages: Sequence[tuple[Part, Path]]) -> Iterator[Entry]:
    """Yield the files and licences of a Python's packages, and the list of those that name their folder."""
    prefixes = []
    for part, package in packages:
        for entry, content in package_entries(part.file, package):
            if entry.name == "info/paths.json" and content:
                paths = msgspec.json.decode(content.read(), type=_Paths).paths
                prefixes += [(p.path, p.prefix_placeholder, p.file_mode) for p in paths if p.prefix_placeholder]
            elif entry.name.startswith("info/licenses/") and entry.isfile():
                entry.name = entry.name.replace("info/licenses", f"licenses/{part.name}", 1)
                yield entry, content
            elif not entry.name.startswith(("info/", *_MANUALS)):
                yield entry, content
    yield made_of(PREFIXES, json.dumps(prefixes).encode())


def _version_of(target: Target) -> str:
    return str(target.version) if target.patch is not None else target.minor_version
