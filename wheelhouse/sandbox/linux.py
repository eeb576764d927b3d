"""Starts a sandbox on a Linux host, with bubblewrap or with namespaces alone."""

import contextlib
import dataclasses
import json
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from wheelhouse.sandbox.seccomp import ignore_chown
from wheelhouse.sandbox.shell import SHELL, TOP, USUAL_PATH, Bind, Sandbox, SandboxEndedError, SandboxError
from wheelhouse.targets.root import resolve_in

# What package managers need, with Linux's numbers. None of these can make a read-only bind writable.
CAPABILITIES = {
    "CHOWN": 0,
    "DAC_OVERRIDE": 1,
    "FOWNER": 3,
    "FSETID": 4,
    "KILL": 5,
    "SETGID": 6,
    "SETUID": 7,
    "NET_BIND_SERVICE": 10,
    "SYS_CHROOT": 18,
    "SETFCAP": 31,
}
KERNEL_FOLDERS = ("dev", "proc", "sys")
_BWRAP_FLAGS = {"read": "--ro-bind", "write": "--bind"}

Way = Callable[[Sequence[Bind], Mapping[str, str], Path, bool, bool], Sandbox]


class NoWayError(SandboxError):
    """This host cannot make a sandbox. `problems` has what each way said."""


def start(
    root: Sequence[Bind], binds: Sequence[Bind], env: Mapping[str, str], scratch: Path, *, online: bool = False
) -> Sandbox:
    """Start a sandbox.

    A view is an overlay where the host allows one, and else a copy in `scratch`.
    """
    own = [Bind(Path(tempfile.mkdtemp(dir=scratch)), at, "write") for at in ("/tmp", TOP)]
    for bind in own:
        bind.source.chmod(0o1777)
    mounts = [*root, *own, *binds, Bind(Path("/sys"), "/sys")]
    mounts = [dataclasses.replace(bind, source=bind.source.resolve()) for bind in mounts]
    env = {"PATH": USUAL_PATH, **env}
    with contextlib.suppress(NoWayError):
        return _first_that_starts(mounts, env, scratch, online)
    # Copies are slow, so first see that only the overlays were in the way.
    check_host(scratch)
    try:
        if mounts[0].mode == "view":
            _first_that_starts(_laid_out(mounts[0].source, scratch), env, scratch).close()
        mounts = [copied(bind, scratch) if bind.mode == "view" else bind for bind in mounts]
        return _first_that_starts(mounts, env, scratch, online)
    except NoWayError as error:
        hint = "A root for another CPU needs qemu-user-static, or a machine with that CPU."
        raise SandboxError(
            "the shell of the test system does not start on this machine", error.problems, hint
        ) from None


def check_host(scratch: Path) -> None:
    """Raise NoWayError if this machine cannot create a sandbox."""
    _first_that_starts(host_root(scratch), {"PATH": USUAL_PATH}, scratch).close()


def host_root(scratch: Path) -> list[Bind]:
    return _laid_out(Path("/"), scratch)


def _laid_out(root: Path, scratch: Path) -> list[Bind]:
    """Return an empty root with this one's folders in it, read-only. /run is left out: its sockets
    lead to the network.
    """
    entries = (entry for entry in sorted(root.iterdir()) if entry.name not in (*KERNEL_FOLDERS, "run", "tmp"))
    places = {f"/{entry.name}": resolve_in(root, entry.name) for entry in entries}
    folders = [Bind(place, at) for at, place in places.items() if place.is_dir() and os.access(place, os.X_OK)]
    return [Bind(Path(tempfile.mkdtemp(dir=scratch)), "/", "write"), *folders]


def copied(bind: Bind, scratch: Path) -> Bind:
    """Return a copy that this user owns, of all that this user can read."""

    def left_out(folder: str, names: list[str]) -> list[str]:
        kernel = KERNEL_FOLDERS if bind.at == "/" and Path(folder) == bind.source else ()
        return [name for name in names if name in kernel or not is_copied(Path(folder, name))]

    def is_copied(path: Path) -> bool:
        mode = path.lstat().st_mode
        is_ordinary = stat.S_ISREG(mode) or stat.S_ISDIR(mode)
        return stat.S_ISLNK(mode) or (is_ordinary and path != scratch and os.access(path, os.R_OK))

    copy = Path(tempfile.mkdtemp(dir=scratch), "copy")
    try:
        shutil.copytree(bind.source, copy, symlinks=True, ignore=left_out)
    except OSError as error:
        raise SandboxError(f"cannot copy {bind.source} to {scratch}: {str(error)[:300]}") from None
    return Bind(copy, bind.at, "write")


def _first_that_starts(mounts: Sequence[Bind], env: Mapping[str, str], scratch: Path, online: bool = False) -> Sandbox:
    ways: list[Way] = [_bubblewrap, _namespaces] if shutil.which("bwrap") else [_namespaces]
    refusals: list[str] = []
    # Root needs no user namespace, unless it is only a container's root.
    for maps_user in (False, True) if os.geteuid() == 0 else (True,):
        for way in ways:
            try:
                return way(mounts, env, scratch, maps_user, online)
            except SandboxEndedError as error:
                refusals += error.problems[-1:]
    hint = (
        "Install bubblewrap, or ask your administrator to enable user namespaces. --like also works with podman or "
        "docker."
    )
    raise NoWayError("cannot create a sandbox on this machine", dict.fromkeys(refusals), hint)


def _bubblewrap(
    mounts: Sequence[Bind], env: Mapping[str, str], scratch: Path, maps_user: bool, online: bool
) -> Sandbox:
    words = [shutil.which("bwrap") or "bwrap"]
    words += [word for name, value in env.items() for word in ("--setenv", name, value)]
    words += [] if online else ["--unshare-net"]
    words += ["--unshare-pid", "--unshare-ipc", "--die-with-parent", "--new-session"]
    words += ["--cap-drop", "ALL", *(word for name in CAPABILITIES for word in ("--cap-add", f"CAP_{name}"))]
    for bind in mounts:
        if bind.mode == "view":
            words += ["--overlay-src", str(bind.source), "--tmp-overlay", bind.at]
        else:
            words += [_BWRAP_FLAGS[bind.mode], str(bind.source), bind.at]
    words += ["--dev", "/dev", "--proc", "/proc", "--chdir", "/"]
    with tempfile.TemporaryFile(dir=scratch) as seccomp:
        if maps_user:
            seccomp.write(ignore_chown())
            seccomp.seek(0)
            words += ["--unshare-user", "--uid", "0", "--gid", "0", "--seccomp", str(seccomp.fileno())]
        return Sandbox([*words, SHELL], "bubblewrap", env={}, pass_fds=[seccomp.fileno()] if maps_user else [])


def _namespaces(
    mounts: Sequence[Bind], env: Mapping[str, str], scratch: Path, maps_user: bool, online: bool
) -> Sandbox:
    plan = {
        "mounts": [(str(bind.source), bind.at, bind.mode) for bind in mounts],
        "stage": tempfile.mkdtemp(dir=scratch.resolve()),
        "env": dict(env),
        "shell": SHELL,
        "online": online,
        "capabilities": list(CAPABILITIES.values()),
        "seccomp": ignore_chown().hex() if maps_user else "",
    }
    script = Path(__file__).with_name("namespaces.py")
    return Sandbox([sys.executable, "-I", "-S", str(script), json.dumps(plan)], "namespaces")
