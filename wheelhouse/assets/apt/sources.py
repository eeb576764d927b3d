"""Which system a target is, and which archives hold its packages."""

import os
import platform
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from wheelhouse.errors import InputError, UsageError
from wheelhouse.host.text import decode
from wheelhouse.targets.target import Target

HOST_APT = Path("/etc/apt")
HOST_KEYRINGS = Path("/usr/share/keyrings")
_ARCHITECTURES = {
    "x86_64": "amd64",
    "aarch64": "arm64",
    "i686": "i386",
    "armv7l": "armhf",
    "ppc64le": "ppc64el",
    "loongarch64": "loong64",
}
_COMPONENTS = {"debian": ("main",), "ubuntu": ("main", "universe")}
_POCKETS = ("", "-updates", "-security")
_UBUNTUS_HOST = re.compile(r"(?<=//)(?:[\w-]+\.)*(?:archive|security|ports)(?=\.ubuntu\.)")


@dataclass(frozen=True, slots=True)
class DebianRelease:
    distribution: str
    version: str
    codename: str
    architecture: str


@dataclass(frozen=True, slots=True)
class AptSource:
    url: str
    suite: str
    components: tuple[str, ...]
    keys: tuple[str, ...] = ()  # files; or one key, written out


def release_of(target: Target, *, is_host: bool = False) -> DebianRelease | None:
    """Return the target's release, or None if it is not known to use apt."""
    architecture = _ARCHITECTURES.get(target.cpu, target.cpu)
    if probe := target.probe:
        own = next((package.architecture for package in probe.system_packages if package.name == "dpkg"), "")
        if probe.package_manager == "dpkg" or probe.distribution in _COMPONENTS:
            return DebianRelease(probe.distribution, probe.release, probe.codename, own or architecture)
        return None
    if is_host and (host := _host_system()).get("ID") in _COMPONENTS:
        return DebianRelease(host["ID"], host.get("VERSION_ID", ""), host.get("VERSION_CODENAME", ""), architecture)
    preset = target.distribution
    named = preset and re.fullmatch(r"(debian|ubuntu)([\d.]+)", preset.name)
    codename = preset and re.search(r"\((\w+)\)", preset.title)
    return DebianRelease(named[1], named[2], codename[1], architecture) if named and codename else None


def sources_for(release: DebianRelease, given: Sequence[str], keyrings: Sequence[Path]) -> list[AptSource]:
    """Return the given sources, or else this machine's, adapted to this release. Each has its signing keys."""
    sources = [source for written in given for source in _given(written, release)] if given else _hosts(release)
    if not sources:
        raise UsageError(
            f"apt on this machine has no repository for {release.distribution} {release.version}",
            hint="Specify one with --apt-source URL, and its keys with --apt-keyring FILE.",
        )
    if release.distribution == "ubuntu":  # a vendor's archive that was named may have every CPU in /ubuntu
        sources = [
            source if given and not _UBUNTUS_HOST.search(source.url) else _for_cpu(source, release.architecture)
            for source in sources
        ]
    chosen = tuple(str(path.absolute()) for path in keyrings)
    usual = [*HOST_KEYRINGS.glob(f"{release.distribution}-archive-keyring.gpg"), *HOST_APT.glob("trusted.gpg")]
    usual += sorted(path for path in HOST_APT.glob("trusted.gpg.d/*") if path.suffix in (".gpg", ".asc"))
    found = {
        (source.url, source.suite, component): source for source in sources for component in source.components or ("",)
    }
    return [
        replace(
            source, components=(component,) if component else (), keys=(*source.keys, *chosen) or tuple(map(str, usual))
        )
        for (_, _, component), source in found.items()
    ]


def _given(text: str, release: DebianRelease) -> Iterator[AptSource]:
    if text.endswith((".list", ".sources")):
        yield from _read(Path(os.path.expanduser(text)))
    elif Path(text).is_dir() or len(text.split()) == 1:
        url = text if re.match(r"[a-z+]{2,}:", text) else Path(os.path.expanduser(text)).absolute().as_uri()
        yield AptSource(url, release.codename, _COMPONENTS.get(release.distribution, ("main",)))
    elif found := list(_one_line([text if text.startswith("deb ") else f"deb {text}"])):
        yield from (replace(source, suite=source.suite.replace("{codename}", release.codename)) for source in found)
    else:
        raise UsageError("an --apt-source must be a URL, a line of sources.list, or a .list or .sources file")


def _host_system() -> dict[str, str]:
    try:
        return platform.freedesktop_os_release()
    except OSError:
        return {}


def _hosts(release: DebianRelease) -> list[AptSource]:
    host = _host_system()
    if host.get("ID") != release.distribution:
        return []
    own, found = host.get("VERSION_CODENAME", ""), []
    for file in [*HOST_APT.glob("sources.list"), *sorted(HOST_APT.glob("sources.list.d/*"))]:
        for source in _read(file) if file.suffix in (".list", ".sources") else ():
            pocket = next((pocket for pocket in _POCKETS if source.suite in (own + pocket, f"stable{pocket}")), None)
            # A vendor's archive may name its suites as the distribution does, but it has a key of its own.
            vendors = not all(release.distribution in Path(key).name for key in source.keys if "\n" not in key)
            if pocket is not None and "main" in source.components and not vendors and "\n" not in "".join(source.keys):
                components = source.components if own == release.codename else _COMPONENTS[release.distribution]
                found.append(replace(source, suite=release.codename + pocket, components=components))
            elif pocket is not None and "universe" in source.components and not vendors:
                found.append(replace(source, suite=release.codename + pocket))
    return found


def _for_cpu(source: AptSource, architecture: str) -> AptSource:
    """Adapt a repository URL to the target's CPU.

    Ubuntu keeps x86 in one archive and the other CPUs in another. Mirrors name their folders as it does.
    """
    is_x86 = architecture in ("amd64", "i386")
    if not (match := re.fullmatch(r"(.*)/ubuntu(-ports)?/?", source.url)) or is_x86 != bool(match[2]):
        return source
    host, folder = ("archive", "/ubuntu") if is_x86 else ("ports", "/ubuntu-ports")
    return replace(source, url=_UBUNTUS_HOST.sub(host, match[1]) + folder)


def _read(file: Path) -> list[AptSource]:
    try:
        text = decode(file.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    if file.suffix == ".list":
        return list(_one_line(text.splitlines()))
    found = []
    for fields in map(fields_in, re.split(r"\n\s*\n", re.sub(r"(?m)^#.*\n?", "", text))):
        if "deb" in fields.get("types", "").split() and fields.get("enabled", "yes").lower() != "no":
            signer = fields.get("signed-by", "")
            keys = (re.sub(r"(?m)^ +(\.$)?", "", signer) + "\n",) if "BEGIN PGP" in signer else _key_files(signer)
            components = tuple(fields.get("components", "").split())
            urls, suites = fields.get("uris", "").split(), fields.get("suites", "").split()
            found += [AptSource(url, suite, components, keys) for url in urls for suite in suites]
    return found


def _one_line(lines: Iterable[str]) -> Iterator[AptSource]:
    """Parse one line of sources.list.

    Of the options only the key is kept: above all, never `trusted=yes`.
    """
    for line in lines:
        if match := re.fullmatch(r"deb\s+(?:\[([^\]]*)\]\s*)?(\S+:\S+)\s+(\S+)(.*)", line.partition("#")[0].strip()):
            signer = re.search(r"signed-by=(\S+)", match[1] or "")
            if not match[2].startswith("cdrom:"):
                yield AptSource(match[2], match[3], tuple(match[4].split()), _key_files(signer[1] if signer else ""))


def _key_files(signer: str) -> tuple[str, ...]:
    return tuple(key for key in re.split(r"[\s,]+", signer) if "/" in key)


def fields_in(stanza: str) -> dict[str, str]:
    """Return one paragraph of a control file, with its names in lower case."""
    return {name.lower(): value.strip() for name, value in re.findall(r"(?m)^([\w-]+):(.*(?:\n[ \t].*)*)", stanza)}
