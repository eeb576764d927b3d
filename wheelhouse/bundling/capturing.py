"""`--capture`: runs the job on the staged bundle, first with the network and then without it."""

import contextlib
import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from wheelhouse.assets.capture.binaries import is_binary
from wheelhouse.assets.capture.downloads import FOLDERS, DownloadCollector, Downloads, list_run
from wheelhouse.assets.capture.options import URL, Command
from wheelhouse.assets.capture.settings import read_settings
from wheelhouse.bundling.capture_base import (
    BASE_HINT,
    base_warning,
    require_base,
    unseen_exclusions,
    uses_base,
)
from wheelhouse.cache.store import Cache
from wheelhouse.contents.assets import Assets
from wheelhouse.contents.paths import open_bundle
from wheelhouse.errors import BundleError
from wheelhouse.host.text import some_of
from wheelhouse.job.inheritance import entries_of
from wheelhouse.job.options import BundleOptions
from wheelhouse.model.job_record import JobRecord
from wheelhouse.model.url import Url
from wheelhouse.observer import Observer
from wheelhouse.planning.job import Job
from wheelhouse.rehearsal.causes import hosts_in, read_notes
from wheelhouse.rehearsal.fitting import Fit, fits, host_for
from wheelhouse.rehearsal.trip import BUNDLE, SHARED, WORK, activation_words, copy_scripts, install_command
from wheelhouse.sandbox.host import Host
from wheelhouse.sandbox.shell import SHELL, TOP, Bind, Completed, Sandbox, SandboxError
from wheelhouse.sandbox.stand_in import StandIn
from wheelhouse.targets.target import Target

# The two runs have different paths, as the server will. So a file that works only at its first path is found out.
ONLINE, OFFLINE = f"{TOP}/online", f"{TOP}/offline/server"
_SHOWN_LINES = 15
_ACCOUNTS = "/etc/passwd"


@dataclass(frozen=True, slots=True)
class _Run:
    """A sandbox with the bundle installed in it."""

    sandbox: Sandbox
    env: Mapping[str, str]
    python: str
    activation: Sequence[str]  # the words to put before a command
    work: str  # the working folder, whose changes are thrown away


class Capture:
    def __init__(self, job: Job[BundleOptions], folder: Path, cache: Cache, observer: Observer) -> None:
        """Prepare the capture.

        `folder` is the staged bundle, which has to be whole whenever a run begins.
        """
        self._job, self._folder, self._cache, self._observer = job, folder, cache, observer
        self._settings = read_settings(job.options)
        self._unplaced: list[str] = []
        self._by_products: list[str] = []
        self.by_target: dict[Target, Downloads] = {}
        self._environments = [present.folder.resolve() for present in job.preinstalled.values() if present.folder]
        with open_bundle(folder, thorough=False) as contents:
            self._stand_in: StandIn = job.stand_in or host_for(contents, cache, self._environments)
            try:
                self._fits = fits(contents, self._stand_in)
            except SandboxError as error:
                raise SandboxError(
                    "--capture cannot run the command", [error.summary, *error.problems], error.hint
                ) from None
        for fit in self._fits:
            require_base(fit, self._stand_in.name)

    def run_online(self, assets: Assets) -> None:
        """Fill `by_target` with what the commands download. A target that cannot run here gets the first one's."""
        found = {fit.bundled.closure.target.name: self._download(fit, assets) for fit in self._fits}
        name, first = next(iter(found.items()))
        if others := [target.name for target in self._job.targets if target.name not in found]:
            self._observer.warn(
                f"the command was not run for {some_of(others)}, because {self._stand_in.name} has no matching "
                f"Python. It gets the files that were captured for {name}"
            )
        if not any(downloads.files or downloads.models for downloads in found.values()):
            self._observer.warn("the command downloaded nothing new into its home folder or its environment")
        programs = [path for path, file in first.files.items() if is_binary(file.content.path)]
        if programs and isinstance(self._stand_in, Host):
            self._observer.warn(
                f"these captured programs may need libraries that this machine has and the server lacks:"
                f" {some_of(programs)}. To check that, add --like IMAGE"
            )
        for fit in self._fits:
            if self._has_other_base(fit):
                self._observer.warn(base_warning(fit))
        self.by_target = {target: found.get(target.name, first) for target in self._job.targets}

    def prove(self, assets: Assets) -> None:
        """Raise unless each command works on a fresh install, with no network."""
        for fit in self._fits:
            with self._cache.scratch() as scratch:
                shared = copy_scripts(scratch)
                with self._installed(fit, assets, scratch, OFFLINE, [Bind(shared, SHARED, "write")]) as run:
                    place = run.sandbox.place
                    run.sandbox.run([run.python, place(f"{SHARED}/examine.py"), "prepare"], env=run.env)
                    for command in self._job.options.capture:
                        self._observer.stage(f"Running with no network: {self._shown(command)}")
                        (shared / "notes").write_bytes(b"")
                        done = self._run(run, command, {"WHEELHOUSE_NOTES": place(f"{SHARED}/notes")})
                        self._judge(command, done, (shared / "notes").read_text(encoding="utf-8", errors="replace"))
            if not run.sandbox.is_confined:
                self._observer.warn("the network was blocked only for Python code. For a full test, add --like IMAGE")

    def without_secrets(self, record: JobRecord) -> JobRecord:
        """Mask the secrets in a command.

        The user's shell may have written a secret's value into a command.
        """
        commands = tuple(map(self._settings.hide, entries_of(record.options["capture"])))
        return msgspec.structs.replace(record, options={**record.options, "capture": commands})

    def _has_other_base(self, fit: Fit) -> bool:
        """Whether the command sees packages of this machine that are not those of the --since environment."""
        if not (isinstance(self._stand_in, Host) and fit.python and uses_base(fit)):
            return False
        return self._stand_in.pythons[fit.python] not in self._environments

    def _download(self, fit: Fit, assets: Assets) -> Downloads:
        certificates = {name: f"{TOP}/certificates/{name}" for name in self._settings.certificates}
        binds = [Bind(self._settings.certificates[name], at) for name, at in certificates.items()]
        with self._cache.scratch() as scratch:
            folder = scratch / ONLINE.lstrip("/")
            with self._installed(fit, assets, scratch, ONLINE, binds) as run:
                before = list_run(folder)
                online = {**self._settings.network, "HF_HUB_OFFLINE": "0", "WHEELHOUSE_UNCONFINED": ""}
                online |= {name: run.sandbox.place(at) for name, at in certificates.items()}
                for command in self._job.options.capture:
                    self._observer.stage(f"Running with the network: {self._shown(command)}")
                    if (done := self._run(run, command, online)).status:
                        raise self._failure(command, done, "with the network", [], _online_hint(fit))
            downloads = DownloadCollector(scratch, folder, self._settings, self._cache, self._observer).collect(before)
        self._unplaced += downloads.unplaced
        self._by_products += downloads.by_products
        return downloads

    @contextlib.contextmanager
    def _installed(self, fit: Fit, assets: Assets, scratch: Path, at: str, binds: Sequence[Bind]) -> Iterator[_Run]:
        folder, on_host = scratch / at.lstrip("/"), isinstance(self._stand_in, Host)
        for name in FOLDERS[1:]:  # the installer makes the environment
            (folder / name).mkdir(parents=True)
        work, shown = WORK, []
        if on_host and sys.platform == "linux":
            shown = _hidden_paths(self._job.options.capture)
            if os.path.isfile(_ACCOUNTS):
                shown.append(Bind(Path(shutil.copy(_ACCOUNTS, scratch)), _ACCOUNTS, "write"))
            if os.getcwd() not in ("/", "/tmp"):
                work = os.getcwd()  # so that absolute paths, and those that begin with .., lead where they do now
        binds = [*shown, Bind(Path.cwd(), work, "view"), Bind(self._folder, BUNDLE), Bind(folder, at, "write"), *binds]
        own = assets.for_target(fit.bundled.closure.target.name)
        with self._stand_in.enter(binds, changes_system=bool(own.systems), online=at == ONLINE) as sandbox:
            self._observer.stage(
                f"Installing the bundle for {fit.bundled.closure.target.name} on {self._stand_in.name}"
            )
            scripts = sandbox.place(f"{at}/env/{'Scripts' if fit.system.system == 'windows' else 'bin'}")
            env = _clean_environment(sandbox, at, fit.system.system == "windows")
            command = install_command(fit, own, sandbox, f"{at}/env", f"{at}/files", on_host=on_host, with_venv=True)
            if uses_base(fit):
                command.append("--system-site-packages")
            if (done := sandbox.run([*command, "--quiet", "--no-compile"], env=env)).status:
                lines = done.output.splitlines()[-_SHOWN_LINES:]
                hint = BASE_HINT if fit.bundled.closure.relies_on else ""
                raise BundleError(f"--capture could not install the bundle on {self._stand_in.name}", lines, hint)
            if sandbox.is_confined and fit.system.system != "windows":
                _set_home_of_account(sandbox, env["HOME"])
            if (folder / "files").exists() and not os.path.lexists("files"):  # as in a rehearsal
                sandbox.run(["ln", "-s", sandbox.place(f"{at}/files"), "files"], cwd=work)
            separator = ";" if fit.system.system == "windows" else ":"
            env |= {"PATH": f"{scripts}{separator}{sandbox.path}", "VIRTUAL_ENV": sandbox.place(f"{at}/env")}
            activation = activation_words(own, fit.bundled.closure.target.name, scripts)
            yield _Run(sandbox, env, f"{scripts}/python", activation, work)

    def _run(self, run: _Run, command: Command, more: Mapping[str, str]) -> Completed:
        words = [*run.activation, SHELL, "-c", command.text]
        if os.name == "nt" and not run.sandbox.is_confined:
            words = [word.strip('"') for word in shlex.split(command.text, posix=False)]
        env = {**run.env, **more, **self._settings.named}
        return run.sandbox.run(
            words, cwd=run.work, env=env, on_line=lambda line: self._observer.detail(self._settings.hide(line))
        )

    def _judge(self, command: Command, done: Completed, notes: str) -> None:
        hosts = hosts_in(notes)
        if not done.status:
            if hosts:
                self._observer.warn(
                    f"{self._shown(command)} works with no network, but it tried to reach {some_of(hosts)}."
                    " Behind a firewall it may wait for a timeout first"
                )
            return
        hosts += [name for kind, name, _ in read_notes(notes) if kind == "local host"]
        # Only Python tells us what it looks up. Other programs mostly print the URL.
        hosts = hosts or [Url(url).host for url in URL.findall(done.output) or URL.findall(command.text)]
        facts = [f"it tried to reach {some_of(list(dict.fromkeys(hosts)))}"] if hosts else []
        if self._unplaced:
            facts.append(f"these were in the temporary folder, and are not included: {some_of(self._unplaced)}")
        if self._by_products:
            facts.append(
                f"these look like locks, logs or partial files, and are not included: {some_of(self._by_products)}"
            )
        hint = (
            "The job must keep its downloads in its home folder, not in the working or the temporary folder,"
            " and use them without asking the network. Many libraries have an offline setting for that."
        )
        raise self._failure(command, done, "with no network", facts, hint)

    def _failure(self, command: Command, done: Completed, how: str, facts: Sequence[str], hint: str) -> BundleError:
        lines = [line for line in self._settings.hide(done.output).splitlines() if line.strip()][-_SHOWN_LINES:]
        problems = [*map(self._settings.hide, facts), f"it ended with exit status {done.status}"]
        problems += [f"| {line[-300:]}" for line in lines]
        return BundleError(
            f"this command fails {how}, so no bundle was written: {self._shown(command)}", problems, hint
        )

    def _shown(self, command: Command) -> str:
        return self._settings.hide(str(command))


def _online_hint(fit: Fit) -> str:
    hint = "It runs with an empty home folder. If it needs a variable, add --capture-env NAME."
    if excluded := unseen_exclusions(fit):
        return f"{hint} It also ran without the excluded {some_of(excluded)}. {BASE_HINT}"
    if fit.bundled.closure.server_state.kind:
        return f"{hint} It may also need packages that only the server has. {BASE_HINT}"
    return hint


def _clean_environment(sandbox: Sandbox, at: str, on_windows: bool) -> dict[str, str]:
    folders = {"HOME": "home", "TMPDIR": "tmp"}
    if on_windows:
        folders |= {"USERPROFILE": "home", "APPDATA": "home/AppData/Roaming", "LOCALAPPDATA": "home/AppData/Local"}
        folders |= {"TEMP": "tmp", "TMP": "tmp"}
    env = {name: sandbox.place(f"{at}/{folder}") for name, folder in folders.items()}
    env |= {"LANG": "C.UTF-8", "PYTHONDONTWRITEBYTECODE": "1", "PYTHONUNBUFFERED": "1"}
    return env if sandbox.is_confined else {**env, "WHEELHOUSE_UNCONFINED": "1"}


def _set_home_of_account(sandbox: Sandbox, home: str) -> None:
    """Give the home folder also to the programs that ignore HOME, such as Java. Only the sandbox's own file changes."""
    user = sandbox.run(["id", "-u"]).output.strip()
    rows = [line.split(":") for line in sandbox.read(_ACCOUNTS).splitlines()]
    own = [row for row in rows if len(row) == 7 and row[2] == user]
    for row in own:
        row[5] = home
    if own:
        sandbox.write(_ACCOUNTS, "".join(":".join(row) + "\n" for row in rows))


def _hidden_paths(commands: Sequence[Command]) -> list[Bind]:
    """List the paths that the sandbox would hide from the commands.

    The sandbox has its own /tmp. A script that a command names there, or its folder, is shown read-only.
    """
    named = {Path(path) for command in commands for path in re.findall(r"""/tmp/[^\s'";&|<>]+""", command.text)}
    shown = {path.parent if path.is_file() and len(path.parts) > 3 else path for path in named if os.path.exists(path)}
    return [Bind(path, str(path)) for path in sorted(shown)]
