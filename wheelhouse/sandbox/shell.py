"""A sandbox is one `sh` inside the test system, which reads commands from a pipe. Only its start differs by way."""

import contextlib
import os
import shlex
import subprocess
import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

from wheelhouse.errors import WheelhouseError

SHELL = "/bin/sh"
TOP = "/wheelhouse"  # where binds go
HOME = f"{TOP}/home"
USUAL_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
KEPT_LINES = 5000
MAX_LINE_BYTES = 2**18
# Container engines pass these on unasked.
_PROXIES = " ".join(f"{kind}_proxy {kind.upper()}_PROXY" for kind in ("http", "https", "ftp", "all", "no"))


class SandboxError(WheelhouseError):
    """A test system cannot be read or entered."""


class SandboxEndedError(SandboxError):
    """The sandbox did not start, or was killed. `problems` has its last words."""


@dataclass(frozen=True, slots=True)
class Bind:
    """A file or folder of the host, seen at `at`. A "view" is a folder whose changes are thrown away."""

    source: Path
    at: str
    mode: Literal["read", "write", "view"] = "read"


@dataclass(frozen=True, slots=True)
class Completed:
    status: int
    output: str  # stdout and stderr together; only the end, if it is long


class Sandbox:
    """What one command changes, the next one sees. All of it goes with `close`."""

    is_confined = True

    def __init__(
        self, start: Sequence[str], way: str, *, env: Mapping[str, str] | None = None, pass_fds: Sequence[int] = ()
    ) -> None:
        self.way = way  # how it was entered, as "bubblewrap"
        self._lock = threading.Lock()
        self._shell = subprocess.Popen(
            start, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=env, pass_fds=pass_fds
        )
        self.is_idle = True
        try:
            greeting = self._exchange(f'unset {_PROXIES}; mkdir -p {HOME}; export HOME={HOME}; echo "$PATH"')
        except BaseException:
            self.close()
            raise
        self.path = greeting.output.splitlines()[-1]  # the test system's own PATH

    def place(self, at: str) -> str:
        """Return how a command in the sandbox has to spell this path."""
        return at

    def run(
        self,
        command: Sequence[str],
        *,
        cwd: str = HOME,
        env: Mapping[str, str] | None = None,
        on_line: Callable[[str], None] | None = None,
    ) -> Completed:
        """Run as root, with no input. `env` adds to a clean environment. Status 127 means no such program."""
        exports = "".join(f"export {shlex.quote(f'{name}={value}')} && " for name, value in (env or {}).items())
        return self._exchange(f"(cd {shlex.quote(cwd)} && {exports}exec {shlex.join(command)})", on_line)

    def which(self, program: str) -> str | None:
        found = self._exchange(f"command -v {shlex.quote(program)}")
        return found.output.strip() if found.status == 0 else None

    def write(self, at: str, text: str) -> None:
        self._exchange(f"printf %s {shlex.quote(text)} > {shlex.quote(at)}")

    def read(self, at: str) -> str:
        lines: list[str] = []
        self.run(["cat", at], on_line=lines.append)
        return "\n".join(lines)

    def close(self) -> None:
        if not self.is_idle:
            self._shell.kill()
        with contextlib.suppress(OSError), self._shell:  # the end of its input ends the shell, and all that it started
            pass

    def _exchange(self, script: str, on_line: Callable[[str], None] | None = None) -> Completed:
        assert self._shell.stdin and self._shell.stdout
        marker = os.urandom(16).hex()
        lines: deque[str] = deque(maxlen=KEPT_LINES)
        with self._lock:
            self.is_idle = False
            with contextlib.suppress(OSError):  # a shell that has ended says why below
                self._shell.stdin.write(os.fsencode(f"{{ {script}; }} </dev/null 2>&1; echo {marker}$?\n"))
                self._shell.stdin.flush()
            while raw := self._shell.stdout.readline(MAX_LINE_BYTES):
                if not raw.endswith(b"\n"):
                    raw = _to_end_of_line(raw, self._shell.stdout)
                text, ended, status = raw.decode("utf-8", "replace").partition(marker)
                lines.append(text)
                if on_line and text:
                    on_line(text.rstrip("\r\n"))
                if ended:
                    self.is_idle = True
                    return Completed(int(status), "".join(lines))
        raise SandboxEndedError(f"the sandbox ({self.way}) ended", "".join(lines).strip().splitlines()[-5:])


def _to_end_of_line(start: bytes, stream: IO[bytes]) -> bytes:
    """Read to the end of the line.

    Only the end of an endless line is kept, such as a progress bar's.
    """
    while not start.endswith(b"\n") and (more := stream.readline(MAX_LINE_BYTES)):
        start = (start + more)[-MAX_LINE_BYTES:]
    return start
