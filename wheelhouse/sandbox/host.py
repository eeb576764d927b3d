"""The host itself in the server's place, for want of a test system."""

import contextlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from wheelhouse.sandbox import linux
from wheelhouse.sandbox.shell import HOME, Bind, Completed, Sandbox
from wheelhouse.sandbox.stand_in import StandIn

_NEEDED_BY_WINDOWS = ("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "PROCESSOR_ARCHITECTURE", "USERNAME")


@dataclass(frozen=True)
class Host(StandIn):
    pythons: Mapping[str, Path]  # each with its prefix, which may lie where the sandbox has a folder of its own

    @contextlib.contextmanager
    def enter(
        self, binds: Sequence[Bind] = (), *, changes_system: bool = False, online: bool = False
    ) -> Iterator[Sandbox]:
        with self.cache.scratch() as scratch:
            if sys.platform != "linux":
                yield Unconfined(binds, scratch)
                return
            prefixes = dict.fromkeys(self.pythons.values())
            hidden = [Bind(prefix, str(prefix)) for prefix in prefixes if prefix.parts[1:2] in (("tmp",), ("run",))]
            resolver = Path("/etc/resolv.conf").resolve()  # systemd keeps it in /run
            if online and resolver.is_relative_to("/run") and resolver.exists():
                hidden.append(Bind(resolver, str(resolver)))
            started = linux.start(linux.host_root(scratch), [*hidden, *binds], {}, scratch, online=online)
            with contextlib.closing(started) as sandbox:
                yield sandbox

    def folder(self) -> Path:
        return Path(os.sep)


class Unconfined(Sandbox):
    """Plain processes with a clean environment, on a system that has no namespaces. The network is not cut."""

    is_confined = False

    def __init__(self, binds: Sequence[Bind], scratch: Path) -> None:
        self.way, self._scratch = "plain processes", scratch
        copies = (linux.copied(bind, scratch) if bind.mode == "view" else bind for bind in binds)
        self._places = {bind.at: bind.source.resolve() for bind in copies}
        home, temporary = Path(self.place(HOME)), scratch / "tmp"
        for folder in (home, temporary):
            folder.mkdir(parents=True)
        self.path = os.path.expandvars(r"%SYSTEMROOT%\System32") if os.name == "nt" else "/usr/bin:/bin:/usr/sbin:/sbin"
        self._env = {name: os.environ[name] for name in _NEEDED_BY_WINDOWS if name in os.environ}
        self._env |= dict.fromkeys(("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"), str(home))
        self._env |= dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(temporary)) | {"PATH": self.path}

    def place(self, at: str) -> str:
        for top, source in self._places.items():
            if PurePosixPath(at).is_relative_to(top):
                return str(source / PurePosixPath(at).relative_to(top))
        return str(self._scratch / at.lstrip("/"))

    def run(
        self,
        command: Sequence[str],
        *,
        cwd: str = HOME,
        env: Mapping[str, str] | None = None,
        on_line: Callable[[str], None] | None = None,
    ) -> Completed:
        variables, lines = {**self._env, **(env or {})}, []
        try:
            process = subprocess.Popen(
                [shutil.which(command[0], path=variables["PATH"]) or command[0], *command[1:]],
                cwd=self.place(cwd),
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
            )
        except OSError:
            return Completed(127, f"sh: {command[0]}: not found\n")
        with process:
            for line in process.stdout or ():
                lines.append(line)
                if on_line:
                    on_line(line.rstrip("\n"))
        return Completed(process.returncode, "".join(lines))

    def which(self, program: str) -> str | None:
        return shutil.which(program, path=self.path)

    def write(self, at: str, text: str) -> None:
        Path(self.place(at)).write_bytes(text.encode())

    def read(self, at: str) -> str:
        return Path(self.place(at)).read_text(encoding="utf-8")

    def close(self) -> None:
        pass
