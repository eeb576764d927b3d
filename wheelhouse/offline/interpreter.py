"""Runs another Python, deaf to the server's pip and Python settings."""

import json
import os
import subprocess

from .failure import Failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_HERE = os.path.dirname(os.path.abspath(__file__))
_SILENCED = ("PIP_", "VIRTUALENV_", "PYTHONPATH", "PYTHONHOME", "PYTHONSTARTUP", "PYTHONWARNINGS", "__PYVENV")


def run(command, doing, given=b""):
    # type: (list[str], str, bytes) -> bytes
    """The command's output. `doing` completes "cannot ..." if it fails."""
    environment = {key: value for key, value in os.environ.items() if not key.upper().startswith(_SILENCED)}
    # --isolated would still read the config files.
    environment.update(PIP_CONFIG_FILE=os.devnull, VIRTUALENV_CONFIG_FILE=os.devnull)
    pipe = subprocess.PIPE
    try:
        process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment)
    except OSError as error:
        raise Failure("cannot %s: %s: %s" % (doing, command[0], error.strerror))
    output, errors = process.communicate(given)
    if process.returncode:
        said = (output + errors).splitlines()[-20:]
        raise Failure(
            "cannot " + doing, [each if isinstance(each, str) else each.decode("utf-8", "replace") for each in said]
        )
    return output


def ask(python, script, doing, *arguments):
    # type: (str, str, str, *str) -> Any
    """Run one of this package's standalone scripts in that Python, and read the JSON that it prints."""
    # Through -c with the working folder dropped from sys.path, so that no neighbour shadows the standard library.
    program = "import sys; del sys.path[0], sys.argv[0]; import runpy; runpy.run_path(sys.argv[0], run_name='__main__')"
    output = run([python, "-c", program, os.path.join(_HERE, script)] + list(arguments), doing)
    try:
        return json.loads(output.splitlines()[-1].decode("ascii"))
    except (ValueError, IndexError):
        raise Failure("cannot %s: %s does not answer as a Python does" % (doing, python))
