"""Data files that a source installs by an absolute path.

With `data_files=[(sys.prefix + "/share/themes", ...)]`, the wheel gets the whole path of the build's own environment,
below site-packages. The program then looks in the server's environment, and finds nothing.
"""

import re
from collections.abc import Iterator, Mapping

from wheelhouse.host.text import some_of
from wheelhouse.model.records import Closure

# sys.prefix in a build on this machine, with a bundled Python, and with a test system's own Python.
_BELOW_PREFIX = re.compile(
    r"(?:<data>/)?(?:(?:.*/)?(?:tmp|wheelhouse-)[\w-]{8,}/(?:.*/)?environment|wheelhouse/carried|usr(?:/local)?)/(.+)"
)


def data_file_warnings(closure: Closure, files: Mapping[str, Mapping[str, int]]) -> Iterator[str]:
    """Warn of problems with the data files that wheels install.

    `files` is keyed by project.
    """
    for package in closure.packages:
        paths = files[package.name] if package.source else {}
        if "usr/__init__.py" not in paths and (lost := [m[1] for m in map(_BELOW_PREFIX.match, paths) if m]):
            yield (
                f"{package.name} {package.version} installs data_files by an absolute path, so they will not be in"
                f" their place in the server's environment: {some_of(lost)}. Make the paths in its setup.py relative,"
                " or add the files with --file"
            )
