"""Offers the bundle's Debian packages to the server's own apt, as its only archive."""

import os
import re
import shutil
import tempfile

from ..bundle.names import place_in
from ..system.failure import Failure
from ..system.filenames import to_bytes
from .package_managers import NEEDS_ROOT, PROBE_HINT, fitting, run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from ..bundle.opening import Bundle


def install_debs(bundle, assets, say, dry_run):
    # type: (Bundle, dict[str, Any], Callable[[str], None], bool) -> dict[str, Any]
    """Install the bundle's Debian packages.

    apt takes only those that the server lacks, and refuses beforehand where anything would be removed.
    """
    refusals = []
    for system in fitting(assets["systems"], _architecture()):
        debs = [item for item in assets["items"] if item["kind"] == "deb" and system["target"] in item["targets"]]
        bundle.require_members([system["index"]])
        folder = tempfile.mkdtemp(prefix="wheelhouse-apt-")
        try:
            apt = _offer(bundle.path, system["index"], folder)
            install = ["install", "--yes", "--no-remove", "--no-install-recommends", "--"] + system["wanted"]
            status, said = run(apt + ["--simulate"] + install)
            if status:
                refusals += _complaints(said)
                continue
            planned = sorted(re.findall(r"(?m)^Inst (\S+)", said))
            names = {name.partition(":")[0] for name in planned}
            bundle.require_members([deb["path"] for deb in debs if deb["name"] in names])
            changed = bool(planned or re.search(r"(?m)^Conf ", said))
            if changed and not dry_run:
                say("Installing %d system packages" % len(planned))
                _install(apt + install)
            return {"wanted": system["wanted"], "installed": planned, "changed": changed}
        finally:
            shutil.rmtree(folder, ignore_errors=True)
    raise Failure("apt cannot install the system packages from this bundle; nothing was changed", refusals, PROBE_HINT)


def _architecture():
    # type: () -> str
    status, architecture = run(["dpkg", "--print-architecture"])
    if status or run(["apt-get", "--version"])[0]:
        raise Failure("the bundle's system packages are for Debian or Ubuntu, and this system has no apt")
    return architecture.strip()


def _offer(bundle, index, folder):
    # type: (str, str, str) -> list[str]
    """Return the start of a command that sees this archive alone, and leaves the server's own lists as they are."""
    for name in ("lists/partial", "archives/partial", "nothing"):
        os.makedirs(os.path.join(folder, name))
    shutil.copyfile(place_in(bundle, index), os.path.join(folder, "Packages"))
    os.symlink(place_in(bundle, "debs"), os.path.join(folder, "debs"))
    with open(os.path.join(folder, "sources.list"), "wb") as file:
        # The host checked the archive's signature; from there on, the bundle's hashes vouch for each file.
        file.write(to_bytes("deb [trusted=yes] file:%s ./\n" % folder.replace("%", "%25").replace(" ", "%20")))
    settings = [
        "Dir::Etc::sourcelist=" + os.path.join(folder, "sources.list"),
        "Dir::Etc::sourceparts=" + os.path.join(folder, "nothing"),
        "Dir::State::lists=" + os.path.join(folder, "lists"),
        "Dir::Cache::archives=" + os.path.join(folder, "archives"),
        "Dir::Cache::pkgcache=",
        "Dir::Cache::srcpkgcache=",
        "APT::Default-Release=",
        "APT::Sandbox::User=root",
        "APT::Cmd::Pattern-Only=true",
        "APT::Get::Always-Include-Phased-Updates=true",
        "Dpkg::Options::=--force-confdef",
        "Dpkg::Options::=--force-confold",
        "Dpkg::Use-Pty=false",
    ]
    apt = ["apt-get", "-q"] + [word for setting in settings for word in ("-o", setting)]
    with open(os.path.join(folder, "no-hooks.conf"), "w") as file:
        file.write(
            "".join("#clear APT::Update::%s;\n" % hook for hook in ("Pre-Invoke", "Post-Invoke", "Post-Invoke-Success"))
        )
    status, said = run(apt + ["-c", os.path.join(folder, "no-hooks.conf"), "update"])
    if status:
        raise Failure("apt cannot read the bundle's packages; nothing was changed", _complaints(said))
    return apt


def _install(command):
    # type: (list[str]) -> None
    status, said = run(command)
    if status and "are you root?" in said:
        raise Failure(NEEDS_ROOT, hint="Run this with sudo.")
    if status:
        hint = "Fix the cause, run `dpkg --configure -a`, and then run this again."
        raise Failure("apt failed to install the system packages", said.splitlines()[-20:], hint)


def _complaints(said):
    # type: (str) -> list[str]
    lines = (said.partition("unmet dependencies:")[2] or said).splitlines()
    return [line.strip() for line in lines if line.strip() and not line.startswith(("Reading ", "Building "))]
