"""Files of this host's pip, read without the cost of importing or starting it."""

import functools
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

_WHERE = "import importlib.util as u; print(u.find_spec('pip').submodule_search_locations[0])"


def host_pip_wheels() -> list[Path]:
    """Return the pip wheels that this host's Python keeps for ensurepip."""
    import sysconfig

    folders = [sysconfig.get_config_var("WHEEL_PKG_DIR"), Path(sysconfig.get_path("stdlib"), "ensurepip", "_bundled")]
    return [wheel for folder in folders if folder for wheel in sorted(Path(folder).glob("pip-*.whl"))]


@functools.cache
def pip_file(member: str) -> bytes | None:
    """Read a file of pip.

    `member` is a path below the package `pip`.
    """
    import zipfile

    for place in _pips():
        try:
            if place.is_dir():
                return (place / member).read_bytes()
            with zipfile.ZipFile(place) as wheel:
                return wheel.read(f"pip/{member}")
        except (OSError, KeyError, zipfile.BadZipFile):
            continue
    return None


def _pips() -> Iterator[Path]:
    """Yield the one beside wheelhouse, then ensurepip's, then that of the Python on PATH."""
    spec = find_spec("pip")
    yield from map(Path, spec.submodule_search_locations or ()) if spec else ()
    yield from host_pip_wheels()
    import shutil
    import subprocess

    python = shutil.which("python3") or shutil.which("python")
    if python and python != sys.executable:
        asked = subprocess.run([python, "-I", "-c", _WHERE], capture_output=True, check=False)
        if asked.returncode == 0:
            yield Path(asked.stdout.decode(errors="replace").strip())
