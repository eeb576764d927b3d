"""Which release a target is, and which repositories hold its packages."""

import configparser
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from wheelhouse.errors import InputError, UsageError
from wheelhouse.host.tables import table
from wheelhouse.host.text import decode
from wheelhouse.inputs.paths import path_in
from wheelhouse.model.url import Url, as_url, scheme_of
from wheelhouse.targets.target import Target

_IDS = {"alma": "almalinux", "oracle": "ol", "amazon": "amzn"}  # our names, to os-release's
_NAMED = re.compile(r"([a-z]+?)(?:linux|server|v)*-?(\d+(?:\.\d+)?)")
_WITH_ZYPPER = ("sles", "opensuse", "suse")
_BASE_ARCHES = {"i686": "i386", "armv7l": "armhfp"}
_REPOSITORY_HINT = "Specify one with --rpm-repo: a mounted DVD, a URL, or a .repo file from the server."


@dataclass(frozen=True, slots=True)
class RpmRelease:
    distribution: str
    version: str  # as $releasever has it: "9", "2023", "22.03"
    arch: str
    minor: str = ""

    def __str__(self) -> str:
        return f"{self.distribution} {self.version} for {self.arch}"


@dataclass(frozen=True, slots=True)
class RpmSource:
    """One repository. Its fields have the names of a .repo file's."""

    name: str
    baseurls: tuple[str, ...] = field(default=(), repr=False)
    mirrorlist: str = field(default="", repr=False)  # or a metalink
    gpgkeys: tuple[str, ...] = ()
    gpgcheck: bool | None = None  # None where nothing says, as for a folder or a URL
    module_hotfixes: bool = False
    priority: int = 99
    includepkgs: tuple[str, ...] = ()
    excludepkgs: tuple[str, ...] = ()
    settings: Mapping[str, str] = field(default_factory=dict, repr=False)  # all of them, for the ssl ones and the like
    is_foreign: bool = False  # another distribution's, whose key the server does not have


def release_of(target: Target) -> RpmRelease | None:
    """Return the target's release, or None if it is not known to use dnf or yum."""
    probe, preset = target.probe, target.distribution
    arch = "armv7hl" if target.cpu == "armv7l" else target.cpu
    if probe and probe.distribution and (probe.package_manager or preset):
        distribution, version = probe.distribution.lower(), probe.release
    elif preset and (own := _NAMED.match(preset.name)):
        typed = _NAMED.match(target.name.lower())  # rhel9 also stands for rocky9
        distribution = _id_of((typed if typed and typed[2].startswith(own[2]) else own)[1])
        version = "V10" if distribution == "kylin" else own[2]
    else:
        return None
    if target.system != "glibc" or target.package_manager not in ("rpm", None) or distribution.startswith(_WITH_ZYPPER):
        return None
    major, _, minor = version.partition(".")
    return (
        RpmRelease(distribution, version, arch)
        if distribution == "openeuler"
        else RpmRelease(distribution, major, arch, minor)
    )


def _id_of(name: str) -> str:
    return _IDS.get(name, name)


def sources_for(release: RpmRelease, given: Sequence[str]) -> list[RpmSource]:
    """Return those that were given, or else the distribution's public ones, which may be none."""
    if not given:
        return list(_public(release.distribution, release))
    return [source for written in given for source in _given(written, release)]


def no_repository(release: RpmRelease) -> str:
    return f"{release.distribution} {release.version} has no public repository. {_REPOSITORY_HINT}"


def _given(written: str, release: RpmRelease) -> Iterator[RpmSource]:
    if scheme_of(written) in ("http", "https") and not Url(written).plain.endswith(".repo"):
        yield RpmSource(str(Url(written)), (filled(written, release),))
        return
    if scheme_of(written) not in ("", "file"):
        raise UsageError(f"--rpm-repo {Url(written)}: specify a repository URL, or download the .repo file first")
    path = Path(os.path.expanduser(filled(path_in(written) if scheme_of(written) else written, release)))
    named = _NAMED.fullmatch(written.lower())
    if path.is_file():
        yield from _repo_file(path, release)
    elif path.is_dir():
        # A DVD has BaseOS and AppStream side by side.
        parts = [] if (path / "repodata").is_dir() else sorted(path.glob("*/repodata/repomd.xml"))
        folders = [part.parent.parent for part in parts] or [path]
        yield from (RpmSource(str(folder), (as_url(str(folder)),)) for folder in folders)
    elif named and named[2] == release.version and (found := [*_public(_id_of(named[1]), release)]):
        yield from found
    else:
        raise UsageError(f"--rpm-repo {written}: there is no such file or folder", hint=_REPOSITORY_HINT)


def _public(distribution: str, release: RpmRelease) -> Iterator[RpmSource]:
    known = table(__file__, "distributions")
    is_foreign = distribution != release.distribution
    for entry in known.get(distribution, ()):
        if release.version in entry.get("releases", [release.version]) and release.arch in entry.get(
            "cpus", [release.arch]
        ):
            for url in (filled(written, release) for written in entry.get("repositories", ())):
                yield RpmSource(url, (url,), gpgcheck=True, is_foreign=is_foreign)
            for url in (filled(written, release) for written in entry.get("mirror_lists", ())):
                yield RpmSource(url, mirrorlist=url, gpgcheck=True, is_foreign=is_foreign)
            return


def _repo_file(path: Path, release: RpmRelease) -> list[RpmSource]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        with path.open("rb") as file:
            parser.read_string(decode(file.read(2**24)).removeprefix("\ufeff"))
        sections = [parser[name] for name in parser.sections() if name != "main"]
        found = [_section(section, path, release) for section in sections if section.getboolean("enabled", True)]
    except configparser.Error as error:
        # Not its message, which would repeat a line that may hold a password.
        line = getattr(error, "lineno", None) or getattr(error, "errors", [(1,)])[0][0]
        hint = "For a DVD image, mount it and pass the folder." if path.suffix.lower() == ".iso" else ""
        raise InputError(f"{path}:{line}: this is not a valid .repo file", hint=hint) from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    if not found:
        raise InputError(f"{path} has no enabled repository")
    return found


def _section(section: configparser.SectionProxy, path: Path, release: RpmRelease) -> RpmSource:
    def words(*keys: str) -> tuple[str, ...]:
        return tuple(word for key in keys for word in filled(section.get(key, ""), release).replace(",", " ").split())

    settings = dict(section)
    for key in ("sslcacert", "sslclientcert", "sslclientkey"):
        if written := section.get(key):
            # Those of a subscription are copied from the server along with the file, and then lie beside it.
            places = [path.parent / written, path.parent / Path(written).name]
            if (found := next(filter(Path.is_file, places), None)) is None:
                raise ValueError(
                    f"[{section.name}] needs {written}; copy it from the server into the same folder as this file"
                )
            settings[key] = str(found)
    settings["sslverify"] = "1" if section.getboolean("sslverify", True) else ""
    baseurls, lists = words("baseurl"), words("metalink", "mirrorlist")
    if not baseurls and not lists:
        raise ValueError(f"[{section.name}] has no baseurl, mirrorlist or metalink")
    return RpmSource(
        section.name,
        tuple(map(as_url, baseurls)),
        lists[0] if lists else "",
        words("gpgkey"),
        section.getboolean("gpgcheck", section.parser.getboolean("main", "gpgcheck", fallback=None)),
        section.getboolean("module_hotfixes", False),
        section.getint("priority", 99),
        words("includepkgs"),
        words("exclude", "excludepkgs"),
        settings,
    )


def _releasever(address: str, release: RpmRelease) -> str:
    """Return the value of $releasever.

    RHEL 7 adds its edition, as in 7Server. Its rebuilds do not.
    """
    if release.version != "7":
        return release.version
    if edition := re.search(r"/rhel/(server|workstation|client)/", address):
        return "7" + edition[1].capitalize()
    is_rhel = release.distribution == "rhel" and not re.search(r"(?i)centos|oracle", address)
    return "7Server" if is_rhel else "7"


def filled(text: str, release: RpmRelease) -> str:
    """Expand dnf's variables. Any other ${NAME} is left to the environment, as in an index URL."""
    known = {
        "releasever": _releasever(text, release),
        "releasever_major": release.version,
        "releasever_minor": release.minor,
        "arch": release.arch,
        "basearch": _BASE_ARCHES.get(release.arch, release.arch),
        # These four are in the distributions' own .repo files.
        "stream": f"{release.version}-stream",
        "contentdir": "pub/rocky" if release.distribution == "rocky" else "centos",
        "infra": "stock",
        "rltype": "",
    }

    def value(match: re.Match[str]) -> str:
        name, operator, other = match[1] or match[2], match[3], match[4]
        found = os.environ.get(f"DNF_VAR_{name}", known.get(name))
        if operator:
            return filled(other, release) if bool(found) == (operator == "+") else found or ""
        if found is None and match[1] and name.islower():
            raise UsageError(
                f"a repository URL uses the variable ${name}",
                hint=f"Set its value in the environment variable DNF_VAR_{name}.",
            )
        return match[0] if found is None else found

    return re.sub(r"\$(?:(\w+)|\{(\w+)(?::([+-])([^}]*))?\})", value, text)
