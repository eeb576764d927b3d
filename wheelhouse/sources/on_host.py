"""Builds on this host, with the Python that runs wheelhouse."""

import functools
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import venv
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from wheelhouse.host.git import environment_for_git
from wheelhouse.host.text import decode
from wheelhouse.sources.backend import STEADY_VARIABLES, Backend, Copy, Distribution, HookError
from wheelhouse.targets.described import running_target
from wheelhouse.targets.target import Target

if TYPE_CHECKING:
    from build import ProjectBuilder

# A line of a .pth file, which every Python of the build runs.
_WATCH = "import sys; sys.addaudithook(lambda event, _: event == 'socket.getaddrinfo' and open({!a}, 'w').close())\n"
_STEERS_BUILDS = re.compile(
    r"CC|CXX|FC|(C|CXX|CPP|LD|F|RUST)FLAGS|(CMAKE|SKBUILD|SETUPTOOLS_SCM|PBR|PDM_BUILD|MATURIN)_\w+|\w+_DYNAMIC_VERSIONING\w*"
)


class HostSite:
    place = "on this machine"

    @functools.cached_property
    def target(self) -> Target:
        return running_target()

    @property
    def key(self) -> str:
        steering = sorted(item for item in os.environ.items() if _STEERS_BUILDS.fullmatch(item[0]))
        return f"{self.target.name} {self.has_compiler} {steering}"

    @functools.cached_property
    def has_compiler(self) -> bool:
        compiler = (os.environ.get("CC", "").strip() or sysconfig.get_config_var("CC") or "cl").split()[0]
        if not (shutil.which(compiler) and Path(sysconfig.get_path("include"), "Python.h").exists()):
            return False
        return (
            os.name == "nt" or not subprocess.run([compiler, "--version"], capture_output=True, check=False).returncode
        )

    def backend(self, copy: Copy, build_system: Mapping[str, object]) -> Backend:
        return _HostBackend(copy)


class _HostBackend(Backend):
    def __init__(self, copy: Copy) -> None:
        super().__init__(copy)
        self._root, self._online_mark = copy.scratch / "environment", copy.scratch / "went-online"
        self._paths = sysconfig.get_paths("venv", {"base": str(self._root), "platbase": str(self._root)})
        self._paths["headers"] = str(self._root / "include")
        self._python = os.path.join(self._paths["scripts"], "python.exe" if os.name == "nt" else "python")

    def further_requirements(self, distribution: Distribution) -> list[str]:
        with self._hook() as builder:
            return sorted(builder.get_requires_for_build(distribution))

    def metadata(self) -> bytes:
        with self._hook() as builder:
            return Path(builder.metadata_path(self.copy.scratch / "metadata"), "METADATA").read_bytes()

    def build(self, distribution: Distribution) -> Path:
        with self._hook() as builder:
            return Path(builder.build(distribution, self.copy.scratch / "built"))

    @property
    def went_online(self) -> bool:
        return self._online_mark.exists()

    def _new_environment(self) -> None:
        venv.create(self._root, clear=True, symlinks=os.name != "nt")
        Path(self._paths["purelib"], "watch.pth").write_text(_WATCH.format(str(self._online_mark)), encoding="ascii")

    def _layout(self) -> tuple[dict[str, str], str, bool]:
        return self._paths, self._python, os.name == "nt"

    @contextmanager
    def _hook(self) -> Iterator["ProjectBuilder"]:
        from build import BuildBackendException, BuildException, ProjectBuilder

        self.output = ""
        try:
            with warnings.catch_warnings(action="ignore"):
                yield ProjectBuilder(self.copy.project, self._python, self._run)
        except (BuildException, BuildBackendException) as error:
            # A backend that cannot be imported prints nothing, and hands its traceback over.
            if traceback := getattr(getattr(error, "exception", None), "traceback", ""):
                self._note(traceback)
            raise HookError(self.output.strip() or str(error)) from None

    def _run(self, cmd: Sequence[str], cwd: str | None = None, extra_environ: Mapping[str, str] | None = None) -> None:
        done = subprocess.run(
            cmd,
            cwd=cwd,
            env={**self._environment(), **(extra_environ or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            check=False,
        )
        self._note(decode(done.stdout))
        done.check_returncode()

    def _environment(self) -> dict[str, str]:
        # PWD would lead a build that reads it back to the user's own folder.
        dropped = ("PIP_", "PYTHONPATH", "PYTHONHOME", "OLDPWD")
        kept = {key: value for key, value in environment_for_git().items() if not key.startswith(dropped)}
        kept["PWD"] = str(self.copy.project)
        kept["PATH"] = os.pathsep.join([self._paths["scripts"], os.environ.get("PATH", os.defpath)])
        if sys.platform == "win32":  # a setup.py that names no encoding then reads its files as on Linux
            kept.setdefault("PYTHONUTF8", "1")
        else:  # keeps the scratch folder's name out of compiled files
            remap = shlex.quote(f"-fdebug-prefix-map={self.copy.scratch}=.")
            kept["CPPFLAGS"] = f"{kept.get('CPPFLAGS', '')} {remap}".strip()
            if (linker := sysconfig.get_config_var("LDSHARED") or "") != (
                plain := re.sub(r" -Wl,-rpath\S+", "", linker)
            ):
                kept.setdefault("LDSHARED", plain)  # and the folder of this Python
        # A pip that the build starts must not fetch what the bundle would then lack.
        return {**kept, **STEADY_VARIABLES, "PIP_NO_INDEX": "1", "PIP_CONFIG_FILE": os.devnull}
