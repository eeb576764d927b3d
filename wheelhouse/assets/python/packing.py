"""Chooses, fetches and packs a Python for each system that the targets have."""

import contextlib
import functools
import re
import struct
import tarfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import msgspec

from wheelhouse.assets.asset_set import AssetSet
from wheelhouse.assets.fetching import Fetcher, path_of, pin_of
from wheelhouse.assets.python.archives import Entry, write_tar
from wheelhouse.assets.python.cabinet import write_cabinet
from wheelhouse.assets.python.options import is_archive_name
from wheelhouse.assets.python.standalone import Standalone
from wheelhouse.cache.store import Cache
from wheelhouse.contents.assets import Asset, PackedPython, Part
from wheelhouse.errors import InputError, ResolutionError, UsageError
from wheelhouse.job.options import BundleOptions
from wheelhouse.model.records import Fetched
from wheelhouse.model.url import Url, filename_in
from wheelhouse.targets.target import Target

_LAYOUT = 1  # of the archive: a change makes the cache's copies stale
_LIBRARY = re.compile(r"^lib/([^/]+\.so\.\d+)$")


@dataclass(frozen=True, slots=True)
class _Choice:
    parts: tuple[Part, ...]
    entries: Callable[[], Iterator[Entry]]
    source: str  # empty for one on this host
    pin: str


class _Packed(msgspec.Struct):
    sha256: str
    libraries: list[str]


def load_pythons(options: BundleOptions, targets: Sequence[Target], fetcher: Fetcher, assets: AssetSet) -> None:
    """Load the Pythons for the targets.

    Targets with one C library and CPU share the Python that fits the oldest of them.
    """
    places = options.python_from or ("conda-forge",)
    channels = [place for place in places if not _is_archive(place)]
    if len(channels) > 1:
        raise UsageError(
            "--python-from specifies more than one channel", hint="Specify one channel, or one archive for each system."
        )
    archives = {place: _standalone(place, fetcher) for place in places if place not in channels}
    groups: dict[tuple[str, str], list[Target]] = {}
    for target in targets:
        groups.setdefault((target.system, target.cpu), []).append(target)
    for group in groups.values():
        oldest, names = min(group, key=lambda target: target.system_version or ()), tuple(t.name for t in group)
        fetcher.observer.stage(f"Downloading Python {oldest.minor_version} for {', '.join(names)}")
        rejections = {place: archive.rejection(oldest) for place, (archive, _) in archives.items()}
        if place := next((place for place, reason in rejections.items() if not reason), None):
            choice = archives[place][1]
        elif channels:
            choice = _from_channel(channels[0], oldest, options, fetcher)
        else:
            raise ResolutionError(
                f"no archive contains Python {options.with_python} for {oldest.name} ({oldest.system} on {oldest.cpu})",
                [f"{archives[place][0].name} {reason}" for place, reason in rejections.items()],
                "Specify a matching archive with --python-from. The option can be repeated.",
            )
        packed = _pack(choice, oldest, names, fetcher.cache)
        assets.items.append(packed.asset)
        assets.files[packed.asset.path] = Fetched(packed.path, packed.asset.sha256, packed.asset.size)


def _is_archive(place: str) -> bool:
    path = path_of(place)
    return bool(path and path.is_file()) or is_archive_name(place)


def _standalone(given: str, fetcher: Fetcher) -> tuple[Standalone, _Choice]:
    place, _, sha256 = given.partition("#sha256=")
    path = path_of(place)
    name = path.name if path else filename_in(place)
    fetched, pin = fetcher.fetch(name, [place], {"sha256": sha256.lower()} if sha256 else {})
    with _reading(name):
        archive = Standalone(name, fetched)
    return archive, _Choice((archive.part,), archive.entries, "" if path else str(Url(place)), pin)


def _from_channel(place: str, target: Target, options: BundleOptions, fetcher: Fetcher) -> _Choice:
    try:
        from wheelhouse.assets.python.conda import PythonChannel
    except ImportError:
        raise UsageError(
            "a Python from a conda channel needs py-rattler, which is not installed",
            hint='Run `pip install "py-rattler<0.31"`, or use --python-from with a python-build-standalone archive.',
        ) from None
    pythons = PythonChannel(place, fetcher, isolated=options.isolated)
    channel = pythons.channel
    asked = options.with_python, target.system, target.system_version, target.cpu, channel.source
    pin = pin_of(" ".join(map(str, asked)))
    earlier = None if "python" in options.upgrade_packages else fetcher.earlier(pin)
    is_pinned = earlier and earlier.parts and channel.may_have(part.file for part in earlier.parts)
    parts = earlier.parts if earlier and is_pinned else pythons.solve(target, options)
    return _Choice(parts, functools.partial(pythons.entries, parts), channel.source, pin)


def pack_archive(
    purpose: str, parts: Sequence[Part], entries: Callable[[], Iterator[Entry]], cache: Cache, suffix: str = ".tar.gz"
) -> tuple[Fetched, list[str]]:
    """Pack the entries that these parts give, unless the cache has that archive. Also return its libraries."""
    key = " ".join([f"{purpose} {_LAYOUT}{suffix}", *(part.sha256 for part in parts)])
    packed = cache.read_record("metadata", key, _Packed) or _Packed("", [])
    if fetched := cache.get(packed.sha256):
        return fetched, packed.libraries
    draft, libraries = cache.draft(), set[str]()

    def watched() -> Iterator[Entry]:
        for entry, content in entries():
            libraries.update(_LIBRARY.findall(entry.name))
            yield entry, content

    write = write_cabinet if suffix == ".cab" else write_tar
    try:
        with _reading(parts[0].file):
            write(draft, watched())
        fetched = cache.add(draft)
    finally:
        draft.unlink(missing_ok=True)
    cache.write_record("metadata", key, _Packed(fetched.sha256, sorted(libraries)))
    return fetched, sorted(libraries)


def _pack(choice: _Choice, target: Target, targets: tuple[str, ...], cache: Cache) -> PackedPython:
    parts, suffix = choice.parts, ".cab" if target.system == "windows" else ".tar.gz"
    fetched, libraries = pack_archive("python", parts, choice.entries, cache, suffix)
    version = re.sub(r"[^\w.]", "_", parts[0].version)
    asset = Asset(
        "python",
        "python",
        f"python/python-{version}-{target.system}-{target.cpu}{suffix}",
        fetched.sha256,
        fetched.size,
        targets=targets,
        sources=(choice.source,) if choice.source else (),
        version=version,
        architecture=target.cpu,
        pin=choice.pin,
        licence=parts[0].licence,
        parts=parts,
        libraries=tuple(libraries),
    )
    return PackedPython(asset, fetched.path)


@contextlib.contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (tarfile.TarError, zlib.error, EOFError, struct.error, msgspec.DecodeError) as error:
        hint = "Specify a conda channel, or a whole install_only.tar.gz of python-build-standalone, with --python-from."
        raise InputError(f"cannot get Python from {name}: {error}", hint=hint) from None
