"""Makes virtual environments."""

import os
import shutil
import tempfile
import zipfile

from .failure import Failure
from .interpreter import run


def python_in(venv):
    # type: (str) -> str
    return os.path.join(venv, *(("Scripts", "python.exe") if os.name == "nt" else ("bin", "python")))


def make_venv(python, version, venv, virtualenv_wheel):
    # type: (str, list[int], str, str | None) -> None
    """An environment with no pip: Debian's Python has no ensurepip, and the bundle carries its own."""
    doing = "make the environment " + venv
    if version[0] > 2:
        run([python, "-m", "venv", "--without-pip", venv], doing)
    elif virtualenv_wheel is None:
        try:
            run([python, "-m", "virtualenv", venv], doing)
        except Failure as failure:
            failure.hint = "The bundle carries no virtualenv. Install with --python instead."
            raise
    else:
        scratch = tempfile.mkdtemp(prefix="wheelhouse-")
        try:
            with zipfile.ZipFile(virtualenv_wheel) as archive:
                archive.extract("virtualenv.py", scratch)
            bare = ["--no-pip", "--no-setuptools", "--no-wheel", "--no-download"]
            run([python, os.path.join(scratch, "virtualenv.py")] + bare + [venv], doing)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
