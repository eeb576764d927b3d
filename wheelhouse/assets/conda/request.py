"""Gathers what a job asks of conda: the values of --conda, the channels, and what --add keeps."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import rattler
from rattler.exceptions import InvalidMatchSpecError

from wheelhouse.assets.conda.channels import DEFAULT_CHANNEL, Channel, find_channels, mirrors_of
from wheelhouse.assets.conda.condarc import Condarc, read_condarc
from wheelhouse.assets.conda.options import is_channel_name, without_secrets
from wheelhouse.assets.kind import AssetJob
from wheelhouse.contents.assets import Asset
from wheelhouse.errors import UsageError
from wheelhouse.inputs.conda.environment import Environment, LockedPackage, Spec, subdir_of
from wheelhouse.inputs.conda.reading import read_conda_value
from wheelhouse.inputs.reader import Reader, quoted
from wheelhouse.job.recording import record_place
from wheelhouse.model.job_record import LOCAL
from wheelhouse.model.url import is_remote, scheme_of
from wheelhouse.observer import Observer
from wheelhouse.targets.target import Target


@dataclass(frozen=True, slots=True)
class CondaRequest:
    environments: Sequence[Environment]
    channels: Sequence[Channel]
    condarc: Condarc
    channels_are_given: bool  # by --channel, which replaces all others
    channels_are_lost: bool  # the base used a folder, and this run names no channel

    def specs_for(self, subdir: str) -> list[Spec]:
        return [spec for one in self.environments for spec in one.specs if spec.applies_to(subdir)]

    def locked_for(self, subdir: str) -> list[LockedPackage]:
        return [package for one in self.environments for package in one.locked_for(subdir)]

    @property
    def has_pip_part(self) -> bool:
        return any(one.pip_lines or one.wheels for one in self.environments)

    @property
    def recorded_channels(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(_recorded, self.channels)))

    def places_of(self, package: LockedPackage) -> list[str]:
        """Return where to download a locked file. --channel replaces the lock's own address."""
        channel, subdir, filename = package.url.rsplit("/", 2)
        if self.channels_are_given and package.origin != "--conda":
            return [place for one in self.channels for place in one.places(f"{subdir}/{filename}")]
        return [f"{url}/{subdir}/{filename}" for url in mirrors_of(channel, self.condarc)]

    def for_solver(self, spec: str) -> str:
        """Return a spec with its channel as the solver knows it, and with no secret."""
        place, _, rest = spec.rpartition("::")
        if not place or self.channels_are_given:
            return rest
        channels = find_channels([place], self.condarc, "--conda")
        if len(channels) > 1:
            return rest
        known = next((one for one in self.channels if one.urls == channels[0].urls), channels[0])
        return f"{known.name if is_channel_name(known.name) else without_secrets(known.urls[0])}::{rest}"


def read_environments(values: Iterable[str], reader: Reader) -> list[Environment]:
    environments = []
    for value in values:
        with reader.at(f"--conda {without_secrets(value)}"):
            environments.append(read_conda_value(value, reader))
    return environments


def read_conda_request(job: AssetJob, starters: Sequence[Asset]) -> CondaRequest:
    """Read and check the inputs. `starters` are those of the base, and have its channels."""
    options, reader = job.options, Reader(Observer())  # the warnings were given with the pip part
    environments = read_environments(options.conda, reader)
    for spec in (spec for environment in environments for spec in environment.specs):
        try:
            rattler.MatchSpec(spec.text.rpartition("::")[2])
        except InvalidMatchSpecError as error:
            reader.fault(spec.origin, f"{quoted(without_secrets(spec.text))} is not a conda match spec: {error}")
    reader.finish("the conda packages cannot be read")
    for target in job.targets:
        _check_target(target)
    for environment in environments:
        if names := ", ".join(environment.variables):
            job.observer.warn(f"{environment.name}: its variables are not bundled. Set them on the server: {names}")
    condarc = read_condarc(isolated=options.isolated)
    recorded = [place for starter in starters for place in starter.sources]
    # A base may come from someone else, so it can name no folder and no variable.
    inherited = [place for place in recorded if is_channel_name(place) or (is_remote(place) and "$" not in place)]
    named = [*_channels_named_in(environments)]
    places = [*options.channels]
    if not places:
        places = [*named, *inherited]
        if "nodefaults" not in named and not recorded:
            places += condarc.channels
        places = [place for place in places if place != "nodefaults"] or [DEFAULT_CHANNEL]
        places += [place for one in environments for spec in one.specs if (place := spec.text.rpartition("::")[0])]
    are_lost = len(inherited) < len(recorded) and not (options.channels or named)
    channels = find_channels(places, condarc, "--channel")
    return CondaRequest(environments, channels, condarc, bool(options.channels), are_lost)


def _channels_named_in(environments: Iterable[Environment]) -> Iterable[str]:
    """Yield the channels of the files. A list of URLs names its channels only by those."""
    for environment in environments:
        for place in environment.channels:
            is_relative = place.startswith(".") and not scheme_of(place)
            yield str((environment.folder / place).absolute()) if is_relative else place
        if not environment.channels and environment.name != "--conda":
            yield from dict.fromkeys(package.url.rsplit("/", 2)[0] for package in environment.locked)


def _check_target(target: Target) -> None:
    if target.system == "windows":
        hint = "Bundle wheels for it, with --with-python if it has no Python."
        raise UsageError(f"--conda installs on Linux and macOS, and {target.name} is Windows", hint=hint)
    if not subdir_of(target):
        raise UsageError(f"conda has no packages for {target.name} ({target.system} on {target.cpu})")


def _recorded(channel: Channel) -> str:
    if not channel.source:
        return LOCAL
    return channel.name if is_channel_name(channel.name) else record_place(channel.source, {})
