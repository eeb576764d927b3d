"""Runs several pips at once, each on its own wheels and in its own folders."""

from ..system.filenames import to_bytes
from ..system.interpreter import finish, script_command, start, stop
from ..system.listings import listing_of
from .bytecode import cores

TYPE_CHECKING = False
if TYPE_CHECKING:
    import subprocess

_DOING = "unpack the wheels; nothing was changed"
_MOST_PIPS = 4
_BYTES_LIKE_A_FILE = 30000  # unpacking so many bytes takes as long as pip's work for one more file
_FILES_LIKE_A_WHEEL = 30
_WORTH_A_PIP = 2500  # files; starting pip takes about as long as unpacking these


def share_out(wheels, compiled):
    # type: (list[str], bool) -> dict[str, int]
    """Give each wheel the number of its pip, so that all pips have about the same work."""
    work = {wheel: _work_of(wheel) for wheel in wheels}
    free = cores() // 2 if compiled else cores()  # the compilers have more to do than pip has
    loads = [0] * max(min(free, _MOST_PIPS, sum(work.values()) // _WORTH_A_PIP), 1)
    shares = {}
    for wheel in sorted(wheels, key=lambda wheel: -work[wheel]):
        shares[wheel] = loads.index(min(loads))
        loads[shares[wheel]] += work[wheel]
    return shares


def _work_of(wheel):
    # type: (str) -> int
    members = listing_of(wheel).members
    return _FILES_LIKE_A_WHEEL + len(members) + sum(size for _, size in members) // _BYTES_LIKE_A_FILE


def run_pips(python, pip, shares, work):
    # type: (str, str, list[list[list[str]]], str) -> None
    """Start a process for each share, which is a list of pip's command lines, and wait for all of them."""
    processes = []
    try:
        for calls in shares:
            processes.append(start(script_command(python, "scripts/pip_driver.py", pip), _DOING, work))
            _hand_over(processes[-1], b"\0\n".join(b"\0".join(map(to_bytes, call)) for call in calls))
        for process in processes:
            finish(process, _DOING)
    finally:
        for process in processes:
            stop(process)


def _hand_over(process, calls):
    # type: (subprocess.Popen[bytes], bytes) -> None
    """The driver reads all its calls before it begins, so this does not wait for pip."""
    pipe, process.stdin = process.stdin, None
    assert pipe
    try:
        with pipe:
            pipe.write(calls)
    except EnvironmentError:
        pass  # it has died, and `finish` says why
