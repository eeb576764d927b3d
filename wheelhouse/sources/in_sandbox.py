"""Builds in a test system like the server, with no network, and with its Python or the one that is carried."""

import hashlib
import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wheelhouse.errors import BuildError
from wheelhouse.sandbox.probing import Python, probed, pythons_in
from wheelhouse.sandbox.shell import Bind, Sandbox
from wheelhouse.sandbox.stand_in import StandIn
from wheelhouse.sources.backend import STEADY_VARIABLES, Backend, Copy, Distribution, HookError
from wheelhouse.targets.target import Target
from wheelhouse.wheels.reader import raw_metadata_of

# Fixed, so that compiled files are the same each time.
_SCRATCH, _CARRIED = "/wheelhouse/build", "/wheelhouse/carried"
_SETTLE = Path(__file__).parents[1] / "offline/python/settle.py"
# As pip isolates a build. It needs no venv module, which 2.7 lacks.
_SITECUSTOMIZE = """import os, site, sys
sys.path[:] = [path for path in sys.path if not path.endswith(("site-packages", "dist-packages"))]
site.addsitedir(os.path.dirname(__file__))
"""


@dataclass(frozen=True)
class StandInSite:
    stand_in: StandIn
    python: Python
    archive: Path | None  # of the carried Python
    sandboxes: ExitStack

    @property
    def target(self) -> Target:
        return self.python.target

    @property
    def place(self) -> str:
        return f"in {self.stand_in.name}"

    @property
    def key(self) -> str:
        probe = self.target.probe
        found = probe and (probe.compiler, probe.system_packages, sorted(probe.libraries or ()))
        return hashlib.sha256(ascii((self.place, self.target.name, self.archive, found)).encode()).hexdigest()

    @property
    def has_compiler(self) -> bool:
        return bool(self.target.facts.has_compiler and self.target.facts.has_headers)

    def backend(self, copy: Copy, build_system: Mapping[str, object]) -> Backend:
        binds = [Bind(copy.scratch, _SCRATCH, "write")]
        sandbox = self.sandboxes.enter_context(_entered(self.stand_in, self.archive, binds))
        return _SandboxBackend(copy, build_system, sandbox, self)


def sites_in(stand_in: StandIn, archive: Path | None, sandboxes: ExitStack) -> list[StandInSite]:
    """Return a build site for the bundled Python or, without one, for each Python of the test system."""
    with _entered(stand_in, archive, []) as sandbox:
        pythons = probed(sandbox, [f"{_CARRIED}/python/bin/python3"]) if archive else pythons_in(sandbox)
        return [StandInSite(stand_in, python, archive, sandboxes) for python in pythons]


@contextmanager
def _entered(stand_in: StandIn, archive: Path | None, binds: list[Bind]) -> Iterator[Sandbox]:
    carried = [Bind(archive, f"{_CARRIED}.tar.gz"), Bind(_SETTLE, f"{_CARRIED}.py")] if archive else []
    with stand_in.enter([*binds, *carried]) as sandbox:
        if archive:
            script = 'mkdir "$0" && tar -xzf "$0.tar.gz" -C "$0" && "$0/python/bin/python3" -I "$0.py" "$0/python"'
            if (done := sandbox.run(["sh", "-c", script, _CARRIED])).status:
                raise BuildError(f"the bundled Python does not run in {stand_in.name}", done.output.splitlines()[-5:])
        yield sandbox


class _SandboxBackend(Backend):
    def __init__(self, copy: Copy, build_system: Mapping[str, object], sandbox: Sandbox, site: StandInSite) -> None:
        super().__init__(copy)
        self._sandbox, self._site, self._root = sandbox, site, copy.scratch / "environment"
        self._backend = {
            "backend": build_system.get("build-backend", "setuptools.build_meta:__legacy__"),
            "path": build_system.get("backend-path", []),
        }
        shutil.copyfile(Path(__file__).with_name("hook.py"), copy.scratch / "hook.py")

    def further_requirements(self, distribution: Distribution) -> list[str]:
        return sorted(map(str, self._call(f"get_requires_for_build_{distribution}") or ()))

    def metadata(self) -> bytes:
        if info := self._product("prepare_metadata_for_build_wheel", "metadata"):
            return self._own(info / "METADATA").read_bytes()
        wheel = self.build("wheel")
        return raw_metadata_of(wheel, wheel.name)

    def build(self, distribution: Distribution) -> Path:
        if built := self._product(f"build_{distribution}", "built"):
            return built
        raise HookError(f"its build backend has no build_{distribution}")

    def as_seen(self, path: Path) -> str:
        return f"{_SCRATCH}/{path.relative_to(self.copy.scratch).as_posix()}"

    def _new_environment(self) -> None:
        shutil.rmtree(self._root, ignore_errors=True)
        (self._root / "lib").mkdir(parents=True)
        (self._root / "lib/sitecustomize.py").write_bytes(_SITECUSTOMIZE.encode())

    def _layout(self) -> tuple[dict[str, str], str, bool]:
        folders = {"purelib": "lib", "platlib": "lib", "scripts": "bin", "headers": "include", "data": ""}
        return {scheme: str(self._root / name) for scheme, name in folders.items()}, self._site.python.path, False

    def _product(self, hook: str, folder: str) -> Path | None:
        (output := self.copy.scratch / folder).mkdir(exist_ok=True)
        name = self._call(hook, self.as_seen(output))
        return self._own(output / str(name)) if name else None

    def _own(self, path: Path) -> Path:
        """Check a file that the build made.

        A link that the build made would be followed on the host.
        """
        if not (path.exists() and path.resolve().is_relative_to(self.copy.scratch)):
            raise HookError(f"its build backend did not create {path.name}")
        return path

    def _call(self, hook: str, output: str = "") -> Any:
        """Call a hook of the backend. Return None if it lacks that hook."""
        request = self.copy.scratch / "request.json"
        request.unlink(missing_ok=True)
        request.write_text(json.dumps({**self._backend, "hook": hook, "output": output}, default=str), encoding="ascii")
        variables = {
            **STEADY_VARIABLES,
            "PATH": f"{self.as_seen(self._root)}/bin:{self._sandbox.path}",
            "PYTHONPATH": f"{self.as_seen(self._root)}/lib",
            # Before 3.7, Python reads files as ASCII without it.
            "LC_ALL": "C.UTF-8" if self._site.target.system_version != (2, 17) else "en_US.UTF-8",
            # A carried Python remembers the compiler that built it.
            **({"CC": "cc", "CXX": "c++"} if self._site.archive else {}),
        }
        command = [self._site.python.path, f"{_SCRATCH}/hook.py", self.as_seen(request)]
        lines: list[str] = []
        done = self._sandbox.run(command, cwd=self.as_seen(self.copy.project), env=variables, on_line=lines.append)
        self._note("\n".join([*lines, ""]))
        if done.status:
            raise HookError(self.output)
        return json.loads(self._own(request).read_bytes())
