"""RHEL 8's and 9's module streams, which hide packages from each other."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec
import yaml
from msgspec import Struct

from wheelhouse.assets.rpm.package import Rpm

MAX_BYTES = 64 * 2**20
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # no types, or the stream 1.10 would be the number 1.1


class _Rpms(Struct):
    rpms: list[str] = []


class _Needs(Struct):
    requires: dict[str, list[str]] = {}


class _Build(Struct):
    name: str
    stream: str
    artifacts: _Rpms = msgspec.field(default_factory=_Rpms)
    profiles: dict[str, _Rpms] = {}
    dependencies: list[_Needs] = []


class _Defaults(Struct):
    module: str
    stream: str = ""
    profiles: dict[str, list[str]] = {}


class _Document(Struct):
    document: str
    data: dict[str, Any] = {}


@dataclass(slots=True)
class Modules:
    _builds: list[tuple[_Build, str]] = field(default_factory=list)  # each with its text
    _defaults: dict[str, tuple[_Defaults, str]] = field(default_factory=dict)

    def read(self, chunks: Iterable[bytes]) -> None:
        """Read the module metadata. Raises ValueError."""
        raw = bytearray()
        for chunk in chunks:
            raw += chunk
            if len(raw) > MAX_BYTES:
                raise ValueError(f"it is over the limit of {MAX_BYTES >> 20} MiB")
        for text in filter(str.strip, re.split(r"(?m)^(?:---|\.\.\.) *\n", raw.decode() + "\n")):
            try:
                found = msgspec.convert(yaml.load(text, _LOADER), _Document | None)
                if found and found.document == "modulemd":
                    self._builds.append((msgspec.convert(found.data, _Build), text))
                elif found and found.document == "modulemd-defaults":
                    defaults = msgspec.convert(found.data, _Defaults)
                    self._defaults[defaults.module] = defaults, text
            except (yaml.YAMLError, msgspec.ValidationError, RecursionError) as error:
                raise ValueError(error) from None

    def streams_of(self, module: str) -> list[str]:
        return sorted({build.stream for build, _ in self._builds if build.name == module})

    def streams_in_use(self, installed: Iterable[Rpm]) -> dict[str, str]:
        """Return the streams that the server uses.

        A stream that came from a bundle is installed without being enabled.
        """
        present = set(map(_nevra, installed))
        streams: dict[str, set[str]] = {}
        for build, _ in self._builds:
            if not present.isdisjoint(build.artifacts.rpms):
                streams.setdefault(build.name, set()).add(build.stream)
        return {module: found.pop() for module, found in streams.items() if len(found) == 1}

    def active(self, enabled: Mapping[str, str]) -> dict[str, str]:
        """Return the stream of each module: the enabled one, else one that an enabled one needs, else the default."""
        defaults = {name: found.stream for name, (found, _) in self._defaults.items() if found.stream}
        streams, waiting = dict(enabled), list(enabled)
        while waiting or (waiting := [name for name in defaults if name not in streams][:1]):
            name = waiting.pop()
            stream = streams.setdefault(name, defaults.get(name, ""))
            builds = [build for build, _ in self._builds if (build.name, build.stream) == (name, stream)]
            known = {**defaults, **streams}
            if builds and not any(_fits(build, known) for build in builds):
                for other, choices in _needs(builds[-1]):
                    if other not in streams and choices:
                        streams[other] = defaults[other] if defaults.get(other) in choices else choices[0]
                        waiting.append(other)
        return streams

    def visible(self, packages: Iterable[Rpm], streams: Mapping[str, str], hotfixes: Collection[Rpm]) -> list[Rpm]:
        """Filter the packages by the active streams.

        An active stream's packages hide all others of their names; those of other streams are hidden.
        """
        modular = {nevra for build, _ in self._builds for nevra in build.artifacts.rpms}
        active = {nevra for build, _ in self._active_builds(streams) for nevra in build.artifacts.rpms}
        names = {nevra.rsplit("-", 2)[0] for nevra in active if not nevra.endswith(".src")}

        def is_visible(package: Rpm) -> bool:
            nevra = _nevra(package)
            return package in hotfixes or nevra in active or (nevra not in modular and package.name not in names)

        return [*filter(is_visible, packages)] if modular else [*packages]

    def streams_with(self, name: str) -> list[str]:
        builds = (build for build, _ in self._builds)
        has = (build for build in builds if any(nevra.rsplit("-", 2)[0] == name for nevra in build.artifacts.rpms))
        return sorted({f"{build.name}:{build.stream}" for build in has})

    def profile(self, module: str, streams: Mapping[str, str], profile: str) -> list[str]:
        """Return the packages that `dnf module install` takes."""
        defaults = self._defaults[module][0].profiles if module in self._defaults else {}
        names = [profile] if profile else defaults.get(streams[module], ["common", "default"])
        builds = [build for build, _ in self._active_builds(streams) if build.name == module][-1:]
        return [rpm for build in builds for name in names for rpm in build.profiles.get(name, _Rpms()).rpms]

    def render(self, packages: Iterable[Rpm], streams: Mapping[str, str]) -> str:
        """Return the documents that dnf wants beside these packages."""
        carried = set(map(_nevra, packages))
        builds = [*self._active_builds(streams)]
        chosen = [(build, text) for build, text in builds if not carried.isdisjoint(build.artifacts.rpms)]
        for needing, _ in chosen:  # it grows meanwhile
            for module, _ in _needs(needing):
                if all(build.name != module for build, _ in chosen):
                    chosen += [(build, text) for build, text in builds if build.name == module][-1:]
        defaults = sorted(self._defaults.keys() & {build.name for build, _ in chosen})
        texts = [*(text for _, text in chosen), *(self._defaults[name][1] for name in defaults)]
        return "".join(f"---\n{text.rstrip()}\n...\n" for text in dict.fromkeys(texts))

    def _active_builds(self, streams: Mapping[str, str]) -> Iterator[tuple[_Build, str]]:
        for build, text in self._builds:
            if streams.get(build.name) == build.stream and _fits(build, streams):
                yield build, text


def _needs(build: _Build) -> list[tuple[str, list[str]]]:
    return [item for needs in build.dependencies[:1] for item in needs.requires.items() if item[0] != "platform"]


def _fits(build: _Build, streams: Mapping[str, str]) -> bool:
    """Return whether this build of a stream fits the streams in use.

    One stream is built once for each stream of what it needs, as perl-DBI is for each perl.
    """

    def allows(choices: list[str], stream: str | None) -> bool:
        return stream in choices or (all(choice.startswith("-") for choice in choices) and f"-{stream}" not in choices)

    return all(allows(choices, streams.get(module)) for module, choices in _needs(build))


def _nevra(package: Rpm) -> str:
    evr = package.evr
    return f"{package.name}-{evr.epoch or 0}:{evr.version}-{evr.release}.{package.arch}"
