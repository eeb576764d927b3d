"""Runs another Python, ignoring the server's pip, uv and Python settings."""

import json
import locale
import os
import subprocess

from .failure import Failure
from .filenames import from_bytes, from_utf8

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_SILENCED = ("PIP_", "_PIP_", "UV_", "VIRTUALENV_", "PYTHON", "__PYVENV")
# These say which Python it is, and where --user installs.
_HEARD = ("PYTHONUSERBASE", "PYTHONNOUSERSITE")
# Through -c with the working folder dropped from sys.path, so that no neighbour shadows the standard library.
ISOLATION = "import sys; sys.path[:] = [entry for entry in sys.path if entry]; del sys.argv[0]; "
# Lines around what a script prints, as a .pth file may print too: at the start, or at exit.
_FENCE = "--- wheelhouse ---"
_locale = {}  # type: dict[str, str]


def start(command, doing, scratch=None, also_heard=()):
    # type: (list[str], str, str | None, tuple[str, ...]) -> subprocess.Popen[bytes]
    """Start a command.

    `doing` completes "cannot ...". `scratch` is the working folder, and that of temporary files.
    """
    heard = _HEARD + also_heard
    environment = {
        key: value for key, value in os.environ.items() if key in heard or not key.upper().startswith(_SILENCED)
    }
    # --isolated would still read the config files.
    environment.update(_utf8_locale(), PIP_CONFIG_FILE=os.devnull, VIRTUALENV_CONFIG_FILE=os.devnull)
    if os.name == "nt":
        environment["PYTHONIOENCODING"] = "utf-8"
    if scratch:
        environment["TMPDIR"] = scratch
    pipe = subprocess.PIPE
    try:
        # Descriptors stay open, so that a child that outlives a killed installer still holds the lock.
        return subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment, cwd=scratch, close_fds=False
        )
    except OSError as error:
        raise Failure("cannot %s: %s: %s" % (doing, command[0], error.strerror))


def finish(process, doing, given=b""):
    # type: (subprocess.Popen[bytes], str, bytes) -> bytes
    try:
        output, errors = process.communicate(given)
    except BaseException:
        stop(process)
        raise
    if process.returncode:
        said = [from_bytes(line) if os.name == "posix" else from_utf8(line) for line in (output + errors).splitlines()]
        ending = ["it was killed by signal %d" % -process.returncode] if process.returncode < 0 else []
        raise Failure("cannot " + doing, [line for line in said if line.strip()][-20:] + ending)
    return output


def stop(process):
    # type: (subprocess.Popen[bytes]) -> None
    try:
        process.kill()
    except OSError:
        pass  # it has ended
    process.wait()


def run(command, doing, given=b""):
    # type: (list[str], str, bytes) -> bytes
    """Run a command, and return its output."""
    return finish(start(command, doing), doing, given)


def script_command(python, script, *arguments):
    # type: (str, str, *str) -> list[str]
    """Return the command that runs one of this package's standalone scripts, named as in "scripts/layout.py"."""
    fence = "sys.stdout.write('\\n%s\\n'); " % _FENCE
    program = ISOLATION + fence + "exec(compile(open(sys.argv[0], 'rb').read(), 'wheelhouse', 'exec')); " + fence
    return [python, "-B", "-c", program, os.path.join(_PACKAGE, *script.split("/"))] + list(arguments)


def ask(python, script, doing, *arguments):
    # type: (str, str, str, *str) -> Any
    """Run a standalone script in that Python, and read the JSON that it prints."""
    return answer_in(run(script_command(python, script, *arguments), doing), python, doing)


def answer_in(output, python, doing):
    # type: (bytes, str, str) -> Any
    parts = output.split(_FENCE.encode("ascii"))
    for line in reversed((parts[1] if parts[1:] else output).splitlines()):
        try:
            return json.loads(line.decode("ascii"))
        except ValueError:
            continue
    raise Failure("cannot %s: %s is not a working Python interpreter" % (doing, python))


def _utf8_locale():
    # type: () -> dict[str, str]
    """Return the variables for a UTF-8 locale.

    Under LANG=C, Python 2.7 and 3.6 can spell no file name outside ASCII.
    """
    if _locale or os.name != "posix":
        return _locale
    original = locale.setlocale(locale.LC_CTYPE)
    for name in ("", "C.UTF-8", "en_US.UTF-8", "zh_CN.UTF-8"):
        try:
            if locale.setlocale(locale.LC_CTYPE, name) not in ("C", "POSIX"):
                _locale.update({"LC_ALL": name} if name else {})
                break
        except locale.Error:
            continue
    locale.setlocale(locale.LC_CTYPE, original)
    return _locale
