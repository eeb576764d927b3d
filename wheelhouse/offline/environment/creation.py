"""Makes virtual environments."""

import os
import zipfile

from ..system.failure import Failure
from ..system.interpreter import finish, script_command, start

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# virtualenv, and the Python that it tries out, join byte paths to unicode ones, which fails outside ASCII.
_IN_UTF8 = "import sys; reload(sys); sys.setdefaultencoding('utf-8')\n"
_VIRTUALENV = _IN_UTF8 + (
    "import os; os.environ['PYTHONPATH'] = 'hook'; del sys.argv[0]; __file__ = sys.argv[0]; execfile(__file__)"
)


def python_in(venv):
    # type: (str) -> str
    return os.path.join(venv, *(("Scripts", "python.exe") if os.name == "nt" else ("bin", "python")))


def make_venv(python, machine, venv, tools, scratch):
    # type: (str, dict[str, Any], str, dict[str, str], str) -> None
    """Create a virtual environment.

    With no pip where the bundle carries one: Debian's Python has no ensurepip, and an old one's is too old.
    """
    doing = "make the environment " + venv

    def run(*arguments):
        # type: (*str) -> None
        finish(start([python, "-B"] + list(arguments) + [venv], doing, scratch), doing)

    if machine["python"][0] > 2:
        if "pip" not in tools:
            try:
                return run("-m", "venv")
            except Failure:
                pass  # no ensurepip; the Python that it is made from may have a pip to lend
        run("-m", "venv", "--without-pip")
        if machine["python"][:2] < [3, 10]:
            finish(start(script_command(python_in(venv), "scripts/without_distutils.py"), doing, scratch), doing)
    elif "virtualenv" in tools:
        folder = os.path.join(scratch, "virtualenv")
        with zipfile.ZipFile(tools["virtualenv"]) as archive:
            archive.extractall(folder)
        os.mkdir(os.path.join(scratch, "hook"))
        with open(os.path.join(scratch, "hook", "sitecustomize.py"), "w") as file:
            file.write(_IN_UTF8)
        bare = ["--no-pip", "--no-setuptools", "--no-wheel"] if "pip" in tools else []
        run("-c", _VIRTUALENV, os.path.join(folder, "virtualenv.py"), "--no-download", *bare)
    else:
        try:
            run("-m", "virtualenv", "--never-download")
        except Failure as failure:
            failure.hint = "The bundle does not include virtualenv. Install with --python instead."
            raise
