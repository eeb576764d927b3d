"""Offers the bundle's rpms to the server's own dnf or yum, as its only repository."""

import glob
import os
import platform
import posixpath
import re
import shutil
import tempfile

from ..bundle.names import place_in
from ..system.failure import Failure
from ..system.filenames import to_bytes
from .package_managers import NEEDS_ROOT, PROBE_HINT, fitting, run
from .rpm_keys import keys_in, signers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from ..bundle.opening import Bundle

SERVER_KEYS = "/etc/pki/rpm-gpg/*"
_CHECKED, _UNCHECKED = "wheelhouse", "wheelhouse-unsigned"
# These would reach for the network, or add repositories of their own.
_PLUGINS = "subscription-manager,product-id,amazon-id,rhnplugin,spacewalk,ulninfo,fastestmirror,search-disabled-repos"
_ROW = r"(?m)^ (\S+)\s+(\S+)\s+(\S+)\s+%s\S*\s" % _CHECKED  # a long name has a line to itself


def program():
    # type: () -> str | None
    return next((name for name in ("dnf", "yum") if not run([name, "--version"])[0]), None)


def install_rpms(bundle, assets, say, dry_run):
    # type: (Bundle, dict[str, Any], Callable[[str], None], bool) -> dict[str, Any]
    name, refusals = program(), []
    if name is None:
        raise Failure("the bundle's system packages are rpms, and this system has neither dnf nor yum")
    for system in fitting(assets["systems"], platform.machine().replace("armv7l", "armv7hl")):
        bundle.require_members([system["index"]] + system["metadata"])
        root = _root(system) + "/"
        rpms = [item for item in assets["items"] if item["kind"] == "rpm" and item["path"].startswith(root)]
        folder = tempfile.mkdtemp(prefix="wheelhouse-rpm-")
        try:
            link = os.path.join(folder, "repository")  # the bundle's own path may have a space or a $ in it
            os.symlink(place_in(os.path.abspath(bundle.path), _root(system)), link)
            _write_repo_file(system, folder, _signing_keys(bundle.path, system, rpms, folder))
            manager = _command(name, folder)
            status, said = run(manager + ["--assumeno", "install"] + system["wanted"])
            _check_access(status, said)
            planned = re.findall(_ROW, said)
            refusal = _removals(said, planned) if planned else _complaints(said) if status else []
            if refusal:
                refusals += refusal
                continue
            taken = [rpm for rpm in rpms if (rpm["name"], rpm["architecture"], rpm["version"]) in planned]
            bundle.require_members([rpm["path"] for rpm in taken])
            if planned and not dry_run:
                say("Installing %d system packages" % len(planned))
                _install(manager + ["--assumeyes", "install"] + system["wanted"])
            return {
                "wanted": system["wanted"],
                "installed": sorted(row[0] for row in planned),
                "changed": bool(planned),
            }
        finally:
            shutil.rmtree(folder, ignore_errors=True)
    raise Failure(
        "%s cannot install the system packages from this bundle; nothing was changed" % name, refusals, PROBE_HINT
    )


def _root(system):
    # type: (dict[str, Any]) -> str
    return str(posixpath.dirname(posixpath.dirname(system["index"])))


def _signing_keys(bundle, system, rpms, folder):
    # type: (str, dict[str, Any], list[dict[str, Any]], str) -> list[str]
    """Write out the keys that signed these rpms. dnf imports for good all that it gets, and stops at a bad one."""
    paths = [place_in(bundle, rpm["path"]) for rpm in rpms]
    wanted = {signer for path in paths if os.path.isfile(path) for signer in signers(path)}
    places = [place_in(bundle, member) for member in system["metadata"] if member.endswith(".asc")]
    # A new server has its distribution's keys on disk, and imports them at its first install.
    places += [path for path in sorted(glob.glob(SERVER_KEYS)) if _is_release_key(path)]
    written = []
    for number, key in enumerate(sorted({key for place in places for key in keys_in(place, wanted)})):
        written.append(os.path.join(folder, "key-%d.asc" % number))
        with open(written[-1], "wb") as file:
            file.write(key)
    return written


def _write_repo_file(system, folder, keys):
    # type: (dict[str, Any], str, list[str]) -> None
    link = os.path.join(folder, "repository")
    unchecked = " ".join(system.get("unchecked", ()))
    sections = [(_CHECKED, "gpgcheck=1", "gpgkey=" + " ".join("file://" + key for key in keys), "exclude=" + unchecked)]
    if unchecked:
        sections.append((_UNCHECKED, "gpgcheck=0", "gpgkey=", "includepkgs=" + unchecked))
    with open(os.path.join(folder, "wheelhouse.repo"), "wb") as file:
        for section in sections:
            lines = ["[%s]" % section[0], "name=" + section[0], "baseurl=file://" + link] + list(section[1:])
            # The bundle's hashes vouch for the metadata, and the host has already chosen among the modules' streams.
            lines += ["repo_gpgcheck=0", "skip_if_unavailable=0", "module_hotfixes=1"]
            file.write(to_bytes("\n".join(lines) + "\n\n"))


def _command(name, folder):
    # type: (str, str) -> list[str]
    """Return the start of a command that sees this repository alone, and leaves the server's cache as it is."""
    settings = ["reposdir=" + folder, "cachedir=" + os.path.join(folder, "cache"), "keepcache=1"]
    if name == "dnf":
        settings += ["install_weak_deps=0", "best=0", "strict=1"]
    else:
        settings += ["skip_missing_names_on_install=0", "skip_broken=0"]
    only_ours = ["--disablerepo=*", "--enablerepo=%s*" % _CHECKED, "--disableplugin=" + _PLUGINS]
    return [name] + only_ours + ["--setopt=" + setting for setting in settings]


def _is_release_key(path):
    # type: (str) -> bool
    return os.path.isfile(path) and not re.search(r"(?i)beta|test|debug", os.path.basename(path))


def _removals(said, planned):
    # type: (str, list[tuple[str, str, str]]) -> list[str]
    """List the packages that dnf would remove.

    dnf 5 also says `replacing` of a plain upgrade.
    """
    names = {row[0] for row in planned}
    replaced = [
        name for name in re.findall(r"(?m)^\s+replacing\s+(\S+)", said) if not {name, name.rpartition(".")[0]} & names
    ]
    removed = re.findall(r"(?m)^ (\S+)", "".join(re.findall(r"(?m)^Removing[^\n]*:\n((?: .*\n)*)", said)))
    return ["it would remove " + name for name in replaced + removed]


def _install(command):
    # type: (list[str]) -> None
    status, said = run(command)
    _check_access(status, said)
    if status:
        raise Failure("%s failed to install the system packages" % command[0], _complaints(said)[-20:])


def _check_access(status, said):
    # type: (int, str) -> None
    if status and re.search("superuser privileges|need to be root", said):
        raise Failure(NEEDS_ROOT, hint="Run this with sudo.")
    hint = "Import the signer's key with `rpm --import`, or bundle again with --rpm-key."
    if status and "do not have any GPG public keys" in said:
        raise Failure("this server has no key to check a signature with; nothing was changed", hint=hint)
    if status and re.search("(?i)GPG check FAILED|public key for|is not signed|signature verification failed", said):
        raise Failure("a package's signature was rejected; no package was changed", _complaints(said)[-8:], hint)


def _complaints(said):
    # type: (str) -> list[str]
    lines = [line.strip() for line in said.splitlines()]
    chatter = ("Last metadata", "Loaded plugins", "No matches found for the following disable", _CHECKED, "(try", "-->")
    return [line for line in lines if line and not line.startswith(chatter)] or ["no reason was given"]
