"""A test system in podman or docker: the way on Windows and macOS, and where Linux forbids namespaces."""

import contextlib
import csv
import io
import os
import re
import shutil
import subprocess
import tarfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from wheelhouse.cache.store import Cache
from wheelhouse.errors import OfflineError
from wheelhouse.sandbox.images import is_image_archive, is_image_folder, readable_image
from wheelhouse.sandbox.linux import KERNEL_FOLDERS
from wheelhouse.sandbox.renaming import copy_renamed
from wheelhouse.sandbox.shell import SHELL, USUAL_PATH, Bind, Sandbox, SandboxError

_HOST_NAME = "wheelhouse"
_SECONDS_TO_ANSWER = 30


@dataclass(frozen=True, slots=True)
class Image:
    name: str  # or its ID
    architecture: str | None = None  # the CPU to ask the engine for


@dataclass(frozen=True, slots=True)
class Engine:
    name: str  # "podman" or "docker"
    program: str

    def ask(self, doing: str, *arguments: str, cwd: Path | None = None) -> str:
        done = self._run(*arguments, cwd=cwd)
        if done.returncode:
            raise SandboxError(f"{self.name} cannot {doing}", done.stderr.strip().splitlines()[-3:])
        return done.stdout.strip()

    def is_running(self) -> bool:
        try:
            return self._run("info", timeout=_SECONDS_TO_ANSWER).returncode == 0
        except subprocess.TimeoutExpired:
            return False

    def inspect(self, image: str) -> tuple[str, str] | None:
        """Return the ID and the CPU of an image that the engine has."""
        done = self._run("image", "inspect", "--format", "{{.Id}} {{.Architecture}}", image)
        identity, _, architecture = done.stdout.strip().partition(" ")
        return None if done.returncode else (identity, architecture)

    def pulled(self, image: str, architecture: str | None, *, offline: bool) -> Image:
        """Return the image, and pull it if needed.

        An image that the engine has for this CPU is taken as it is, as by `docker run`.
        """
        present = self.inspect(image)
        if present and (architecture is None or present[1] in ("", architecture)):
            return Image(image, architecture)
        label = f"the image {image} for linux/{architecture}" if architecture else f"the image {image}"
        if offline:
            raise OfflineError(label)
        try:
            self.ask(f"download {label}", "pull", *_platform(architecture), image)
            fetched = self.inspect(image)
        finally:
            if present and "@" not in image:  # the pull has moved the name away from the user's own image
                self.ask(f"give the name {image} back to {present[0]}", "tag", present[0], image)
        if fetched and architecture and fetched[1] not in ("", architecture):
            hint = "Use an image that is published for the server's CPU."
            raise SandboxError(f"the image {image} is for {fetched[1]}, and the target needs {architecture}", hint=hint)
        return Image(fetched[0] if present and fetched else image, architecture)

    @contextlib.contextmanager
    def loaded(self, path: Path, cache: Cache) -> Iterator[Image]:
        """Load a root or an image archive under a name of our own, and remove that afterwards."""
        name = f"localhost/wheelhouse-{os.urandom(8).hex()}:latest"
        try:
            with cache.scratch() as scratch:
                image = self._load(path, name, scratch)
            yield Image(image)
        finally:
            self._run("rmi", name)

    def _load(self, path: Path, name: str, scratch: Path) -> str:
        is_image = is_image_folder(path) if path.is_dir() else is_image_archive(path)
        archive = _packed(path, scratch / "root.tar") if path.is_dir() else path
        if not is_image:
            here = os.path.join(os.curdir, archive.name)  # podman allows no colon in it, and so no drive
            self.ask(f"import {path}", "import", "--change", f"ENV PATH={USUAL_PATH}", here, name, cwd=archive.parent)
            return name
        with readable_image(path):
            copy_renamed(archive, scratch / "image.tar", name)
        said = self.ask(f"load {path}", "load", "--input", "image.tar", cwd=scratch)
        names: list[str] = re.findall(r"(?m)^Loaded image[^:]*: ([^\s,]+)", said)
        if not names:
            raise SandboxError(f"{self.name} found no image in {path}")
        return name if name in names else names[0]

    @contextlib.contextmanager
    def enter(self, image: Image, binds: Sequence[Bind], *, online: bool = False) -> Iterator[Sandbox]:
        container = f"wheelhouse-{os.urandom(8).hex()}"
        start = [self.program, "run", "--rm", "--interactive", "--name", container]
        start += ["--network", "host" if online else "none"]  # a proxy may listen on this machine's loopback
        # A server can look up its own name. With no network, Docker does not list the container's.
        start += ["--hostname", _HOST_NAME, "--add-host", f"{_HOST_NAME}:127.0.0.1", *_platform(image.architecture)]
        # SELinux would otherwise need the user's files to be labelled anew.
        start += ["--user", "0:0", "--security-opt", "label=disable", "--entrypoint", SHELL]
        for bind in binds:
            start += ["--mount", _mount(bind)]
        try:
            with contextlib.closing(Sandbox([*start, image.name], self.name)) as sandbox:
                for bind in (bind for bind in binds if bind.mode == "view"):
                    if (copying := sandbox.run(["cp", "-a", _original(bind), bind.at])).status:
                        raise SandboxError(
                            f"cannot copy {bind.source} into {self.name}", copying.output.splitlines()[:3]
                        )
                try:
                    yield sandbox
                finally:
                    # What Docker's root writes is root's on the host too, and the user has to be able to remove it.
                    if sandbox.is_idle and (written := [bind.at for bind in binds if bind.mode == "write"]):
                        sandbox.run(["chmod", "-R", "a+rwX", *written])
        finally:
            self._run("rm", "--force", "--volumes", container)

    def export(self, image: Image, archive: Path) -> None:
        container = f"wheelhouse-{os.urandom(8).hex()}"
        options = ["--name", container, "--entrypoint", SHELL, *_platform(image.architecture)]
        try:
            self.ask(f"open {image.name}", "create", *options, image.name)
            self.ask(f"export {image.name}", "export", "--output", str(archive), container)
        finally:
            self._run("rm", "--force", "--volumes", container)

    def _run(
        self, *arguments: str, cwd: Path | None = None, timeout: float | None = None
    ) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [self.program, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            cwd=cwd,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
        )


def find_engine(image: str | None = None) -> Engine | None:
    """Prefer one that is running, and of those one that has the image. If none runs, the first will say why."""
    programs = {name: shutil.which(name) for name in ("podman", "docker")}
    engines = [Engine(name, os.path.abspath(program)) for name, program in programs.items() if program]
    if len(engines) > 1:
        engines = [engine for engine in engines if engine.is_running()] or engines[:1]
    if len(engines) > 1 and image:
        engines = [engine for engine in engines if engine.inspect(image)] or engines
    return next(iter(engines), None)


def _platform(architecture: str | None) -> list[str]:
    return ["--platform", f"linux/{architecture}"] if architecture else []


def _mount(bind: Bind) -> str:
    """Return the option that mounts a folder.

    Both engines read this as a line of CSV, so a path may hold commas, and colons as on Windows.
    """
    fields = ["type=bind", f"source={bind.source.resolve()}"]
    fields += [f"target={_original(bind) if bind.mode == 'view' else bind.at}"]
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(fields if bind.mode == "write" else [*fields, "readonly"])
    return line.getvalue()


def _original(view: Bind) -> str:
    return f"{view.at}.original"


def _packed(folder: Path, archive: Path) -> Path:
    with tarfile.open(archive, "w") as packing:
        for entry in sorted(folder.iterdir()):
            packing.add(entry, entry.name, recursive=entry.name not in KERNEL_FOLDERS)
    return archive
