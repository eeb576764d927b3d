"""The trip itself: the bundle's own installer, and then the imports or the user's command."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from wheelhouse.assets.descriptions import install_arguments, installer_command
from wheelhouse.assets.kinds import provided_by
from wheelhouse.contents.assets import Assets
from wheelhouse.contents.paths import open_bundle
from wheelhouse.host.text import some_of
from wheelhouse.observer import Observer
from wheelhouse.rehearsal.bases import other_versions
from wheelhouse.rehearsal.causes import Attempt, Explainer, hosts_in
from wheelhouse.rehearsal.fitting import Fit, fits
from wheelhouse.rehearsal.installed import Import, Installed
from wheelhouse.rehearsal.report import FailedStep, Rehearsal
from wheelhouse.sandbox.host import Host
from wheelhouse.sandbox.shell import TOP, Bind, Sandbox, SandboxError
from wheelhouse.sandbox.stand_in import StandIn

BUNDLE, ENV, FILES, SHARED, WORK = (f"{TOP}/{name}" for name in ("bundle", "env", "files", "shared", "work"))
IMPORT_SECONDS = 300


@dataclass(frozen=True, slots=True)
class Checks:
    """With neither, the packages that were asked for are imported."""

    modules: Sequence[str] = ()  # each text may name several
    command: Sequence[str] = ()
    on_line: Callable[[str], None] | None = None  # hears what the command prints


def rehearse_folder(folder: Path, stand_in: StandIn, checks: Checks, observer: Observer) -> tuple[Rehearsal, ...]:
    """Rehearse a complete bundle, once for each target that matches the test system."""
    with open_bundle(folder, thorough=False) as contents:
        assets, found = contents.assets, fits(contents, stand_in)
    rehearsals = []
    for fit in found:
        observer.stage(f"Rehearsing {fit.bundled.closure.target.name} on {stand_in.name}")
        own = assets.for_target(fit.bundled.closure.target.name)
        with stand_in.cache.scratch() as scratch:
            shared = copy_scripts(scratch)
            binds = [Bind(folder, BUNDLE), Bind(shared, SHARED, "write")]
            binds += [Bind(Path.cwd(), WORK, "view")] if checks.command else []
            with stand_in.enter(binds, changes_system=bool(own.systems)) as sandbox:
                rehearsals.append(_Trip(fit, own, stand_in, sandbox, shared, observer).make(checks))
    return tuple(rehearsals)


def copy_scripts(scratch: Path) -> Path:
    """Make the folder that a sandbox sees as SHARED."""
    shared = Path(shutil.copytree(Path(__file__).with_name("inside"), scratch / "shared"))
    shared.chmod(0o777)  # it has the mode of our own files, which may be read-only
    return shared


def install_command(
    fit: Fit, assets: Assets, sandbox: Sandbox, env: str, files: str, *, on_host: bool, with_venv: bool = False
) -> list[str]:
    """Return the command that installs all of the bundle at BUNDLE. `with_venv` makes an environment in any case."""
    closure = fit.bundled.closure
    *runner, installer = installer_command(closure.target, assets)
    start = [*([fit.python] if fit.python else runner), sandbox.place(f"{BUNDLE}/{installer}")]
    words = install_arguments(closure, assets, env, files).split()
    if with_venv and env not in words:
        words = [*(word for word in words if word != "--verify"), "--venv", env]
    if on_host:  # whose system is not ours to change
        words = [word for word in words if word != "--system-packages"] or ["--verify"]
    return [*start, *(sandbox.place(word) if word in (env, files) else word for word in words)]


def activation_words(assets: Assets, target: str, scripts: str) -> list[str]:
    """Return the words to put before a command, so that conda packages can set their variables."""
    if provided_by(assets, target).is_starter:
        return ["sh", "-c", '. "$0"; exec "$@"', f"{scripts}/activate"]
    return []


class _Trip:
    def __init__(
        self, fit: Fit, assets: Assets, stand_in: StandIn, sandbox: Sandbox, shared: Path, observer: Observer
    ) -> None:
        self._fit, self._assets, self._stand_in = fit, assets, stand_in
        self._sandbox, self._shared, self._observer = sandbox, shared, observer
        self._closure, self._on_host = fit.bundled.closure, isinstance(stand_in, Host)
        self._on_windows = fit.system.system == "windows"
        self._scripts = sandbox.place(f"{ENV}/{'Scripts' if self._on_windows else 'bin'}")
        self._env = {
            "PATH": f"{self._scripts}{';' if self._on_windows else ':'}{sandbox.path}",
            "VIRTUAL_ENV": sandbox.place(ENV),
            "LANG": "C.UTF-8",
            **({} if sandbox.is_confined else {"WHEELHOUSE_UNCONFINED": "1"}),
        }
        self._failures: list[FailedStep] = []
        self._warnings: list[str] = []
        self._imported: list[str] = []

    def make(self, checks: Checks) -> Rehearsal:
        output = ""
        if (facts := self._install()) is not None:
            installed = Installed(self._examine("installed.json", "prepare") if self._closure.packages else b"[]")
            unloadable = [library["soname"] for library in facts["missing_libraries"]]
            explainer = Explainer(self._fit.bundled, self._fit.system, installed, unloadable)
            named = [module for text in checks.modules for module in text.split()]
            imports = [Import(module, installed.holder_of(module)) for module in dict.fromkeys(named)]
            self._import(imports if named or checks.command else installed.imports_for(self._closure), explainer)
            if checks.command:
                output = self._run(checks, explainer)
        return Rehearsal(
            self._closure.target.name,
            None if self._on_host else self._stand_in.name,
            self._sandbox.way,
            self._fit.python,
            tuple(self._imported),
            tuple(checks.command),
            output,
            tuple(self._failures),
            tuple(self._limits()),
            tuple(self._warnings),
        )

    def _install(self) -> dict[str, Any] | None:
        """Run the installer, and return its report, or None if it fails."""
        lines: list[str] = []
        command = install_command(self._fit, self._assets, self._sandbox, ENV, FILES, on_host=self._on_host)
        command += ["--quiet", "--format", "json"]
        done = self._sandbox.run(command, env={"LANG": self._env["LANG"]}, on_line=lines.append)
        facts = {"missing_libraries": [], **_last_json(lines)}
        if done.status == 0:
            return facts
        error = str(facts.get("error") or done.output)
        built = (package.name for package in self._closure.packages if package.build)
        package = next((name for name in built if re.search(rf"\b{re.escape(name)}\b", error)), None)
        explainer = Explainer(self._fit.bundled, self._fit.system, Installed(b"[]"))
        self._failures.append(explainer.explain("install", shlex.join(command), package, Attempt(done.status, error)))
        return None

    def _examine(self, result: str, *arguments: str) -> bytes:
        script = self._sandbox.place(f"{SHARED}/examine.py")
        done = self._sandbox.run([f"{self._scripts}/python", script, *arguments], env=self._env)
        if done.status:
            raise SandboxError("the Python of the rehearsal environment does not run", done.output.splitlines()[-10:])
        return (self._shared / result).read_bytes()

    def _import(self, imports: Sequence[Import], explainer: Explainer) -> None:
        if not imports:
            return
        modules = [entry.module for entry in imports]
        self._observer.stage(f"Importing {some_of(modules)}")
        (self._shared / "modules.json").write_bytes(msgspec.json.encode(modules))
        results = self._examine("imports.json", "import", str(IMPORT_SECONDS))
        attempts = msgspec.json.decode(results, type=dict[str, Attempt])
        lesser: list[str] = []
        for entry in imports:
            attempt = attempts[entry.module]
            if attempt.status == 0:
                self._imported.append(entry.module)
                self._warn_of_hosts(f"import {entry.module}", attempt)
                continue
            failure = explainer.explain("import", entry.module, entry.package, attempt)
            if explainer.is_for_its_program(failure):
                continue
            is_part, is_for_extra = "." in entry.module and bool(entry.others), explainer.is_left_to_an_extra(failure)
            # The parts of a namespace package stand alone, and so does a plug-in that waits for an extra.
            can_stand_back = (is_part or is_for_extra) and any(attempts[other].status == 0 for other in entry.others)
            if entry.is_required and not can_stand_back:
                self._failures.append(failure)
            elif (entry.is_required and not is_part) or ((failure.causes or is_part) and not is_for_extra):
                what = f"the command {entry.script}" if entry.script else f"a part of {entry.package}"
                lesser.append(f"{what} will not work: {failure}")
        self._warnings += [] if self._failures else lesser

    def _run(self, checks: Checks, explainer: Explainer) -> str:
        command = checks.command
        self._observer.stage(f"Running {shlex.join(command)}")
        if any(item.destination for item in self._assets.items) and not os.path.lexists("files"):
            self._sandbox.run(["ln", "-s", self._sandbox.place(FILES), "files"], cwd=WORK)
        notes = self._shared / "command-notes"
        notes.touch()
        env = {**self._env, "WHEELHOUSE_NOTES": self._sandbox.place(f"{SHARED}/{notes.name}"), "PYTHONUNBUFFERED": "1"}
        activation = activation_words(self._assets, self._closure.target.name, self._scripts)
        done = self._sandbox.run([*activation, *command], cwd=WORK, env=env, on_line=checks.on_line)
        attempt = Attempt(done.status, done.output, notes.read_text(encoding="utf-8", errors="replace"))
        if done.status:
            self._failures.append(explainer.explain("command", shlex.join(command), None, attempt))
            if "No such file" in done.output:
                self._warnings.append(
                    "the command sees the working folder at a different path, and cannot see mounts inside it or "
                    "follow symbolic links out of it"
                )
        else:
            self._warn_of_hosts(shlex.join(command), attempt)
        return done.output

    def _warn_of_hosts(self, what: str, attempt: Attempt) -> None:
        if hosts := hosts_in(attempt.notes):
            self._warnings.append(
                f"{what} tried to reach {some_of(hosts)}, then continued; behind a firewall it may wait for a timeout "
                "first"
            )

    def _limits(self) -> Iterator[str]:
        target, system = self._closure.target, self._fit.system
        if self._on_host:
            yield "libraries and programs on this machine may be missing on the server; use --like IMAGE to check"
            if self._assets.systems:
                yield "the bundle's system packages were not installed"
        elif (mine := system.system_version) and (theirs := target.system_version) and mine > theirs:
            yield (
                f"the test system has {system.system} {mine[0]}.{mine[1]}, but the target has only "
                f"{theirs[0]}.{theirs[1]}"
            )
        if changed := other_versions(self._closure, system):
            yield f"its installed packages differ from the server's: it has {some_of(changed)}"
        if not self._sandbox.is_confined:
            yield "the network was blocked only for Python code that looks up a host name"


def _last_json(lines: Sequence[str]) -> dict[str, Any]:
    """Parse the JSON at the end of the output.

    Warnings come before it on the same stream.
    """
    start = max((n for n, line in enumerate(lines) if line == "{"), default=len(lines))
    try:
        return dict(json.JSONDecoder().raw_decode("\n".join(lines[start:]))[0])
    except ValueError:
        return {}
