"""Checks what the destination's Python sees once the change is in place."""

import os
import re

from ..environment.destination import Destination
from ..environment.inventory import distributions
from ..system.failure import Failure
from ..system.filenames import is_within, rebased
from ..system.interpreter import ISOLATION, run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..environment.inventory import Distribution

_IMPORT = (
    ISOLATION
    + """
sys.path[:0] = sys.argv[1:]
try:
    __import__(sys.argv[0])
except BaseException:
    import traceback
    kind, error, trace = sys.exc_info()
    places = [place for place in traceback.extract_tb(trace)[1:] if not place[0].startswith('<frozen')]
    lines = ['%s, line %d\\n' % tuple(place)[:2] for place in places[-3:]]
    sys.exit(''.join(lines + traceback.format_exception_only(kind, error)))
"""
)


def check_visible(destination, packages):
    # type: (Destination, list[dict[str, Any]]) -> None
    """Raise if Python would not import the new packages.

    A copy earlier on sys.path would make the install count for nothing.
    """
    if destination.is_flat:  # whoever uses the folder puts it on the path
        return
    first = {}  # type: dict[str, Distribution]
    for dist in distributions(Destination(destination.python, destination.user).path):
        first.setdefault(dist.name, dist)
    sites = [os.path.realpath(site) for site in destination.sites]
    wrong = []
    for package in packages:
        found = first.get(package["name"])
        if found is None:
            wrong.append("%(name)s %(version)s is not on its sys.path" % package)
        elif found.version != package["version"] and os.path.realpath(found.site) not in sites:
            wrong.append("%s %s is hidden by %s" % (package["name"], package["version"], found.info))
    if wrong:
        raise Failure(
            destination.python + " would not use these packages",
            wrong,
            "Remove the other copies, or install with --venv DIR.",
        )


def pythonpath_warnings(destination, modules):
    # type: (Destination, list[str]) -> list[str]
    """Warn of packages that PYTHONPATH would hide.

    The installer ignores PYTHONPATH, and the user's programs will not.
    """
    sites = [os.path.realpath(site) for site in destination.sites]
    entries = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    folders = [folder for folder in entries if os.path.isdir(folder) and os.access(folder, os.R_OK)]
    installed = {module.partition(".")[0] for module in modules}
    for dist in distributions(destination.sites) if folders else ():
        paths = (rebased(path, dist.site, "") for path in dist.files() if is_within(path, dist.site) and dist.sha256())
        installed.update(re.split(r"[./\\]", path)[0] for path in paths if path.endswith((".py", ".so", ".pyd")))
    warnings = []
    for folder in folders:
        if os.path.realpath(folder) in sites:
            break
        hidden = sorted(_modules_in(folder) & installed)
        if hidden:
            warnings.append(
                "PYTHONPATH has %s, whose %s will be imported instead of the installed copy. --check-import also "
                "tests that copy. Remove the folder from PYTHONPATH" % (folder, ", ".join(hidden[:10]))
            )
    return warnings


def _modules_in(folder):
    # type: (str) -> set[str]
    names = os.listdir(folder)
    packages = {name for name in names if os.path.isfile(os.path.join(folder, name, "__init__.py"))}
    return packages.union(name.partition(".")[0] for name in names if name.endswith((".py", ".so", ".pyd")))


def check_imports(destination, modules):
    # type: (Destination, list[str]) -> None
    """Import each module in its own process, so that one crash does not hide another."""
    failed, causes = [], []
    folders = destination.sites if destination.is_flat else []
    for module in modules:
        try:
            run([destination.python, "-B", "-c", _IMPORT, module] + folders, "import " + module)
        except Failure as failure:
            failed.append(module)
            causes += ["import %s:" % module] + ["  " + line for line in failure.problems]
    if failed:
        raise Failure("cannot import " + ", ".join(failed), causes)
