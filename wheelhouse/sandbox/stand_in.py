"""A test system like the server, from whatever the user named, and the choice of a way into it."""

import contextlib
import os
import platform
import shutil
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from wheelhouse.cache.store import Cache
from wheelhouse.errors import OfflineError, UsageError
from wheelhouse.observer import Observer
from wheelhouse.sandbox import linux, registry
from wheelhouse.sandbox.engine import Engine, Image, find_engine
from wheelhouse.sandbox.images import RootFolder, architecture_for, read_root
from wheelhouse.sandbox.shell import SHELL, Bind, Sandbox, SandboxError
from wheelhouse.targets.target import Target


@dataclass(frozen=True)
class StandIn(ABC):
    name: str
    cache: Cache

    @abstractmethod
    def enter(
        self, binds: Sequence[Bind] = (), *, changes_system: bool = False, online: bool = False
    ) -> AbstractContextManager[Sandbox]:
        """Start a new sandbox, with an empty HOME. Pass `changes_system` to install system packages in it.

        It has no network, unless it is `online`. Then it has that of this machine.
        """

    @abstractmethod
    def folder(self) -> Path:
        """Return its files on the host, only to be read."""


@dataclass(frozen=True)
class RootStandIn(StandIn):
    root: RootFolder

    @contextlib.contextmanager
    def enter(
        self, binds: Sequence[Bind] = (), *, changes_system: bool = False, online: bool = False
    ) -> Iterator[Sandbox]:
        with self.cache.scratch() as scratch:
            root = Bind(self.root.folder, "/", "view")
            if changes_system and os.geteuid() not in (0, root.source.stat().st_uid):
                root = linux.copied(root, scratch)  # an overlay would keep the owner, whose files we may not write
            with contextlib.closing(linux.start([root], binds, self.root.env, scratch, online=online)) as sandbox:
                # A server knows its own name. An image leaves that to the engine.
                sandbox.run([SHELL, "-c", 'printf "\\n127.0.0.1 localhost $0\\n" >> /etc/hosts', platform.node()])
                if online:
                    _copy_name_settings(sandbox)
                yield sandbox

    def folder(self) -> Path:
        return self.root.folder


@dataclass(frozen=True)
class EngineStandIn(StandIn):
    engine: Engine
    image: Image

    def enter(
        self, binds: Sequence[Bind] = (), *, changes_system: bool = False, online: bool = False
    ) -> AbstractContextManager[Sandbox]:
        return self.engine.enter(self.image, binds, online=online)

    def folder(self) -> Path:
        if sys.platform == "win32":  # which cannot hold a Linux system's links and names
            hint = "Specify the target with -t and add --no-rehearsal, or use an image that has Python."
            raise SandboxError(f"on Windows, {self.name} can be probed only if it has Python installed", hint=hint)
        with self.cache.scratch() as scratch:
            self.engine.export(self.image, scratch / "root.tar")
            return read_root(scratch / "root.tar", self.cache).folder


@contextlib.contextmanager
def open_stand_in(
    name: str | Path, cache: Cache, observer: Observer, *, offline: bool = False, targets: Iterable[Target] = ()
) -> Iterator[StandIn]:
    """Open a test system.

    `name` is a root file system in a folder or a tar, an image archive, or an image's name.

    An image that is given by name is taken for the CPU of `targets`.
    """
    path = Path(name) if os.path.exists(name) else None
    name = str(name).removeprefix("docker://")
    if not (path or registry.is_image_name(name)):
        raise UsageError(
            f"the test system {name} does not exist",
            hint="Specify a root folder or tar file, an image archive, or an image name with a tag, such as "
            "rockylinux:8.",
        )
    architecture = architecture_for(targets)
    with cache.in_use(), contextlib.ExitStack() as stack:
        try:
            root = _root(name, path, cache, observer, architecture, offline=offline)
            stand_in: StandIn = RootStandIn(name, cache, root)
        except OfflineError:
            if not (engine := find_engine(name)):
                raise
            stand_in = EngineStandIn(name, cache, engine, engine.pulled(name, architecture, offline=True))
        except SandboxError as error:
            # An engine may have an image that was built here and is in no registry. It reads a file no better.
            if path and not isinstance(error, linux.NoWayError):
                raise
            if not (engine := find_engine(None if path else name)):
                raise
            try:
                if path:
                    image = stack.enter_context(engine.loaded(path, cache))
                else:
                    image = engine.pulled(name, architecture, offline=offline)
            except SandboxError as refusal:
                if sys.platform != "linux":  # where the engine is the only way
                    raise
                problems = [*error.problems, f"{refusal.summary}:", *refusal.problems]
                raise SandboxError(error.summary, problems, error.hint) from None
            stand_in = EngineStandIn(name, cache, engine, image)
        yield stand_in


def _copy_name_settings(sandbox: Sandbox) -> None:
    """Copy this machine's name resolution settings into a root.

    A root has to look up names as this machine does. Its own files may be links to nowhere.
    """
    for path in (Path("/etc/resolv.conf"), Path("/etc/hosts")):
        if path.exists():
            sandbox.run(["rm", "-f", str(path)])
            sandbox.write(str(path), path.read_text(encoding="utf-8", errors="replace"))


def _root(
    name: str, path: Path | None, cache: Cache, observer: Observer, architecture: str | None, *, offline: bool
) -> RootFolder:
    if sys.platform != "linux":
        hint = "Install Podman or Docker Desktop, and start it."
        raise linux.NoWayError(f"running {name} on this system requires a container engine", hint=hint)
    with cache.scratch() as scratch:
        linux.check_host(scratch)
    if path:
        return read_root(path, cache)
    if not shutil.which("skopeo"):
        hint = "Install skopeo, podman or docker, or use an archive of the image."
        raise SandboxError(f"the image {name} cannot be downloaded without skopeo or a container engine", hint=hint)
    return registry.pull(name, cache, observer, offline=offline, architecture=architecture)
