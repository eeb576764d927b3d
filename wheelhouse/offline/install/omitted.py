"""What a destination must supply itself when a delta is installed without its base."""

import os
import re
import shutil

from ..bundle.sums import sha256_of
from ..environment.inventory import distributions
from ..system.failure import Failure
from ..system.renaming import replace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

TOOLS = "tools"  # in a destination's state folder
_ABLE_PIP = [20, 3]  # the first that knows every manylinux tag
_HINT = "Pass the base bundle and each later delta to --base, or install them here first."


def refuse_absent(packages, absent, sites):
    # type: (list[dict[str, Any]], frozenset[str], list[str]) -> None
    """Raise if a delta omits something that is needed.

    `packages` are about to be installed or used.
    """
    lacking = [package for package in packages if package["path"] in absent]
    if lacking:
        here = {dist.name: dist.version for dist in distributions(sites)}
        problems = [
            "missing: %s %s%s" % (package["name"], package["version"], _instead(package, here)) for package in lacking
        ]
        summary = "this delta leaves out packages that the destination does not have; nothing was changed"
        raise Failure(summary, sorted(set(problems)), _HINT)


def _instead(package, here):
    # type: (dict[str, Any], dict[str, str]) -> str
    version = here.get(package["name"])
    if version == package["version"]:
        return " (the installed copy is damaged, or came from a different file)"
    return " (%s is here)" % version if version else ""


def keep_pips(tools, sites, state):
    # type: (dict[str, str], list[str], str) -> None
    """Keep each carried pip that the destination's own cannot stand in for: the next delta will leave it out."""
    own = ["pip-%s-" % dist.version for dist in distributions(sites) if dist.name == "pip"]
    folder = os.path.join(state, TOOLS)
    wheels = {os.path.basename(path): path for path in tools.values() if os.path.basename(path).startswith("pip-")}
    try:
        for name, path in wheels.items():
            if (len(wheels) > 1 or not name.startswith(tuple(own))) and not os.path.exists(os.path.join(folder, name)):
                if not os.path.isdir(folder):
                    os.mkdir(folder)
                shutil.copyfile(path, os.path.join(folder, "draft"))
                replace(os.path.join(folder, "draft"), os.path.join(folder, name))
    except EnvironmentError:
        pass  # the install is done; a delta that needs this will ask for --base


def stand_ins(target, tools, absent, sites, state):
    # type: (dict[str, Any], dict[str, str], frozenset[str], list[str], str) -> tuple[dict[str, str], list[Any]]
    """Return the available tools by role, and those that are needed but missing."""
    found = {}
    for role, tool in target["tools"].items():
        kept = os.path.join(state, TOOLS, tool["path"].split("/")[-1])
        if tool["path"] not in absent:
            found[role] = tools[role]
        elif os.path.isfile(kept) and sha256_of(kept) == tool["sha256"]:
            found[role] = kept
    lacking = {role: tool for role, tool in target["tools"].items() if role not in found}
    if not sites:  # a new environment
        return found, list(lacking.values())
    if "pip" not in lacking:
        return found, []
    needed = min(_ABLE_PIP, _release(lacking["pip"]["version"]))
    able = any(dist.name == "pip" and _release(dist.version) >= needed for dist in distributions(sites))
    return found, [] if able else [lacking["pip"]]


def _release(version):
    # type: (str) -> list[int]
    return [int(part) for part in re.findall(r"\d+", version)[:2]]
