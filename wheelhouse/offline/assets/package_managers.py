"""What installing with apt and with dnf have in common."""

import os
import subprocess

from ..system.failure import Failure
from ..system.filenames import from_utf8
from ..system.probe import distribution

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

OS_RELEASE = ("/etc/os-release", "/usr/lib/os-release")
NEEDS_ROOT = "only root can install system packages; nothing was changed"
PROBE_HINT = (
    "Run `wheelhouse probe` for this server and bundle again with its result as the target, so that the packages "
    "match those already installed."
)


def fitting(systems, architecture):
    # type: (list[dict[str, Any]], str) -> list[dict[str, Any]]
    """Return those for this release. Rpms for one of RHEL's kin fit the others, and every minor release."""
    text = ""
    for path in [candidate for candidate in OS_RELEASE if os.path.isfile(candidate)][:1]:
        with open(path, "rb") as file:
            text = from_utf8(file.read())
    facts = distribution(text)
    here = facts["id"], facts["release"], architecture

    def named(system):
        # type: (dict[str, Any]) -> tuple[str, str, str]
        return system["distribution"], system["release"], system["architecture"]

    def fits(system):
        # type: (dict[str, Any]) -> bool
        if system.get("manager") != "rpm":
            return named(system) == here
        return system["architecture"] == architecture and system["release"] in (here[1], here[1].partition(".")[0])

    if not any(map(fits, systems)):
        raise Failure(
            "the bundle has no system packages for %s %s on %s; nothing was changed" % here,
            ["it has them for %s %s on %s" % named(system) for system in systems],
            PROBE_HINT,
        )
    return sorted(filter(fits, systems), key=lambda system: system["distribution"] != here[0].lower())


def run(command):
    # type: (list[str]) -> tuple[int, str]
    # `su` with no dash leaves out the folders of ldconfig and start-stop-daemon, without which dpkg stops.
    path = os.environ.get("PATH", os.defpath) + ":/usr/sbin:/sbin"
    environment = dict(os.environ, DEBIAN_FRONTEND="noninteractive", LC_ALL="C", PATH=path)
    try:
        process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=environment
        )
    except OSError as error:
        return 127, str(error)
    said = from_utf8(process.communicate()[0])
    return process.returncode, said
