"""Conda channels: their addresses and their lists of packages. The downloads use the job's proxy and cache."""

import os
import shutil
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import rattler

from wheelhouse.assets.conda.condarc import Condarc
from wheelhouse.assets.conda.options import is_channel_name, without_secrets
from wheelhouse.assets.fetching import Fetcher
from wheelhouse.errors import FetchError, NotFoundError, OfflineError, UsageError
from wheelhouse.host.zstd import zstd
from wheelhouse.model.url import as_url, is_remote, local_path, scheme_of

DEFAULT_CHANNEL = "conda-forge"
_ANACONDAS_DEFAULTS = ["main", "r"]


@dataclass(frozen=True, slots=True)
class Channel:
    name: str  # as the user wrote it, without secrets
    urls: tuple[str, ...]  # its mirrors, with their secrets

    @property
    def source(self) -> str:
        """Its address as a bundle may record it. A folder is not recorded."""
        return without_secrets(self.urls[0]) if is_remote(self.urls[0]) else ""

    @property
    def identity(self) -> rattler.Channel:
        """What the solver calls it."""
        return rattler.Channel(self.name if is_channel_name(self.name) else without_secrets(self.urls[0]))

    def places(self, file: str) -> list[str]:
        return [f"{url}/{file}" for url in self.urls]

    def may_have(self, files: Iterable[str]) -> bool:
        """Return whether the channel may have the package.

        Only a folder can be checked without a download.
        """
        folder = local_path(self.urls[0])
        return folder is None or all((folder / file).is_file() for file in files)


def find_channels(places: Iterable[str], condarc: Condarc, flag: str) -> list[Channel]:
    """Turn names, URLs and folders into channels, in their order. `flag` is the option that errors name."""
    groups = {"defaults": condarc.default_channels or _ANACONDAS_DEFAULTS} | condarc.custom_multichannels
    found: dict[str, Channel] = {}
    for place in places:
        for member in groups.get(place, [place]):
            channel = Channel(without_secrets(member).rstrip("/"), _urls_of(member, condarc, flag))
            found.setdefault(without_secrets(channel.urls[0]), channel)
    return [*found.values()]


def mirrors_of(url: str, condarc: Condarc) -> tuple[str, ...]:
    """Return where .condarc has the channel that a lock names by this URL, with its token if it has one."""
    if without_secrets(url) != url:
        return (url,)
    public = rattler.Channel("name").base_url.removesuffix("name/")
    if url.startswith(public):
        return _urls_by_name(url.removeprefix(public), condarc)
    known = [*condarc.channels, *condarc.default_channels, condarc.channel_alias, *condarc.custom_channels.values()]
    for place in (place.rstrip("/") for place in known if is_remote(place)):
        plain = without_secrets(f"{place}/")
        if f"{url}/".startswith(plain):
            return (f"{place}/{url[len(plain) :]}".rstrip("/"),)
    return (url,)


def _urls_of(place: str, condarc: Condarc, flag: str) -> tuple[str, ...]:
    if scheme_of(place):
        return mirrors_of(os.path.expandvars(place).rstrip("/"), condarc)
    folder = Path(os.path.expanduser(place))
    # A folder that happens to have a channel's name must not take its place.
    if folder.is_dir() and (not is_channel_name(place) or any(folder.glob("*/repodata.json*"))):
        return (as_url(place),)
    if place.startswith((".", "~")) or os.path.isabs(place):
        raise UsageError(f"{flag} {place}: there is no such folder")
    return _urls_by_name(place.rstrip("/"), condarc)


def _urls_by_name(name: str, condarc: Condarc) -> tuple[str, ...]:
    if mirrors := condarc.mirrored_channels.get(name):
        return tuple(as_url(mirror).rstrip("/") for mirror in mirrors)
    above = condarc.custom_channels.get(name) or condarc.custom_channels.get(name.partition("/")[0])
    if above := above or condarc.channel_alias:
        return (f"{as_url(above).rstrip('/')}/{name}",)
    return (rattler.Channel(name).base_url.rstrip("/"),)


class Listings(ExitStack):
    """The lists of packages that a job has read. Each is fetched once, and stays open until this closes."""

    def __init__(self, fetcher: Fetcher, hint: str) -> None:
        super().__init__()
        self._fetcher, self._hint = fetcher, hint
        self._folder = self.enter_context(fetcher.cache.scratch())
        self._read: dict[tuple[Channel, str], rattler.SparseRepoData | None] = {}

    def of(self, channel: Channel, subdir: str, *, insist: bool = False) -> list[rattler.SparseRepoData]:
        """Return its lists for the subdir and for noarch. A channel may lack the first, unless `insist`."""
        for name in (subdir, "noarch"):
            if (channel, name) not in self._read:
                self._read[channel, name] = self._listing(channel, name)
        found = [listing for name in (subdir, "noarch") if (listing := self._read[channel, name]) is not None]
        if not found or (insist and self._read[channel, subdir] is None):
            summary = f"{channel.name} is not a conda channel for {subdir}: it has no {subdir}/repodata.json"
            raise FetchError(summary, hint=self._hint)
        return found

    def _listing(self, channel: Channel, subdir: str) -> rattler.SparseRepoData | None:
        path = self._folder / str(len(self._read))
        for url in channel.urls:
            try:
                self._download(f"{url}/{subdir}", path)
                return self.enter_context(rattler.SparseRepoData(channel.identity, subdir, path))
            except NotFoundError:
                continue
            except FetchError:
                if url == channel.urls[-1]:
                    raise
            except (zstd.ZstdError, EOFError, OSError) as error:
                raise FetchError(f"cannot read the list of {subdir} packages in {channel.name}: {error}") from None
        return None

    def _download(self, folder: str, path: Path) -> None:
        try:
            packed = self._fetcher.download(f"{folder}/repodata.json.zst").path
            with zstd.open(packed) as source, path.open("wb") as sink:
                shutil.copyfileobj(source, sink)
        except (NotFoundError, OfflineError):
            shutil.copyfile(self._fetcher.download(f"{folder}/repodata.json").path, path)
