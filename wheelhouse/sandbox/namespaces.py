"""Enters a root through Linux's namespaces, where bubblewrap is absent or too old. It is run as a script.

Its argument is JSON: `mounts` ([source, at, mode], the root first), `stage` (an empty folder), `env`, `shell`,
`online` (keep the host's network), `capabilities` (the numbers to keep) and `seccomp` (a filter in hex, given where
a user namespace is wanted).
"""

import contextlib
import ctypes
import fcntl
import json
import os
import re
import signal
import socket
import struct
import sys
from typing import Any

NEW_MOUNTS, NEW_IPC, NEW_USERS, NEW_PIDS, NEW_NETWORK = 0x20000, 0x8000000, 0x10000000, 0x20000000, 0x40000000
READ_ONLY, REMOUNT, BIND, RECURSIVE, PRIVATE, DETACH = 1, 32, 4096, 16384, 1 << 18, 2
SET_DEATH_SIGNAL, SET_SECCOMP, DROP_CAPABILITY, NO_NEW_PRIVILEGES, FILTER_MODE = 1, 22, 24, 38, 2
SET_INTERFACE_FLAGS, INTERFACE_UP = 0x8914, 1
HOST = "/.host"  # where the host's root is, while the mounts are made

libc = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: Any) -> None:
    if getattr(libc, function)(*(os.fsencode(word) if isinstance(word, str) else word for word in arguments)):
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")


def prctl(option: int, first: int, second: int = 0) -> None:
    call("prctl", option, *map(ctypes.c_ulong, (first, second, 0, 0)))


def mount(source: str, at: str, kind: str | None = None, flags: int = 0, data: str | None = None) -> None:
    call("mount", source, at, kind, ctypes.c_ulong(flags), data)


def attach(source: str, at: str, mode: str, stage: str) -> None:
    is_folder = os.path.isdir(source)
    os.makedirs(at if is_folder else os.path.dirname(at), exist_ok=True)
    if not os.path.exists(at):
        os.close(os.open(at, os.O_CREAT))
    if mode == "view":
        os.chdir(stage)  # short names keep the user's commas and colons out of the options
        name = os.urandom(4).hex()
        for part in ("lower", "upper", "work"):
            os.makedirs(f"{name}/{part}")
        mount(source, f"{name}/lower", flags=BIND)
        mount(
            "overlay", at, "overlay", data=f"lowerdir={name}/lower,upperdir={name}/upper,workdir={name}/work,userxattr"
        )
        return
    mount(source, at, flags=BIND | RECURSIVE)
    if mode == "read":
        for point in mounts_in(os.path.realpath(at)):
            with contextlib.suppress(PermissionError, FileNotFoundError) if point != at else contextlib.nullcontext():
                locked = os.statvfs(point).f_flag & (os.ST_NOSUID | os.ST_NODEV | os.ST_NOEXEC)
                mount("none", point, flags=REMOUNT | BIND | READ_ONLY | locked)


def mounts_in(folder: str) -> list[str]:
    """List the mounts below a folder.

    Linux makes one mount read-only at a time. Those that cannot be reached need not be.
    """
    with open("/proc/self/mountinfo", "rb") as file:
        escaped = [line.split()[4] for line in file]
    points = [os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), point)) for point in escaped]
    return [point for point in points if f"{point}/".startswith(f"{folder}/")]


def add_devices() -> None:
    os.makedirs("/dev", exist_ok=True)
    mount("tmpfs", "/dev", "tmpfs", data="mode=755")
    for name in ("null", "zero", "full", "random", "urandom", "tty"):
        attach(f"{HOST}/dev/{name}", f"/dev/{name}", "write", "")
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        os.symlink(f"/proc/self/fd/{number}", f"/dev/{name}")
    os.symlink("/proc/self/fd", "/dev/fd")
    os.symlink("pts/ptmx", "/dev/ptmx")
    for folder in ("/dev/shm", "/dev/pts", "/proc"):
        os.makedirs(folder, exist_ok=True)
    os.chmod("/dev/shm", 0o1777)
    mount("devpts", "/dev/pts", "devpts", data="newinstance,ptmxmode=0666")
    mount("proc", "/proc", "proc")
    attach("/proc/sys", "/proc/sys", "read", "")


def change_root(stage: str, mounts: list[list[str]]) -> None:
    mount("none", "/", flags=RECURSIVE | PRIVATE)
    mount("tmpfs", stage, "tmpfs")
    (root, _, root_mode), *binds = mounts
    attach(root, f"{stage}/root", root_mode, stage)
    os.mkdir(f"{stage}/root{HOST}")
    call("pivot_root", f"{stage}/root", f"{stage}/root{HOST}")
    add_devices()
    for source, at, mode in binds:
        attach(HOST + source, at, mode, HOST + stage)
    os.chdir("/")
    call("umount2", HOST, DETACH)
    os.rmdir(HOST)


def become_root() -> None:
    maps = {"setgroups": "deny", "uid_map": f"0 {os.geteuid()} 1", "gid_map": f"0 {os.getegid()} 1"}
    call("unshare", NEW_USERS)
    for name, text in maps.items():
        with open(f"/proc/self/{name}", "w", encoding="ascii") as file:
            file.write(text)


def confine(capabilities: list[int], seccomp: bytes) -> None:
    with open("/proc/sys/kernel/cap_last_cap", encoding="ascii") as file:
        for capability in set(range(int(file.read()) + 1)).difference(capabilities):
            prctl(DROP_CAPABILITY, capability)
    prctl(NO_NEW_PRIVILEGES, 1)
    if seccomp:
        program = ctypes.create_string_buffer(seccomp)
        header = ctypes.create_string_buffer(struct.pack("HP", len(seccomp) // 8, ctypes.addressof(program)))
        prctl(SET_SECCOMP, FILTER_MODE, ctypes.addressof(header))


def main(plan: dict[str, Any]) -> int:
    if plan["seccomp"]:
        become_root()
    call("unshare", NEW_MOUNTS | NEW_IPC | NEW_PIDS | (0 if plan["online"] else NEW_NETWORK))
    prctl(SET_DEATH_SIGNAL, signal.SIGKILL)
    if child := os.fork():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    prctl(SET_DEATH_SIGNAL, signal.SIGKILL)
    os.setsid()
    if not plan["online"]:
        with socket.socket() as control:
            fcntl.ioctl(control, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", INTERFACE_UP))
    change_root(plan["stage"], plan["mounts"])
    confine(plan["capabilities"], bytes.fromhex(plan["seccomp"]))
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execve(plan["shell"], [plan["shell"]], plan["env"])


if __name__ == "__main__":
    try:
        sys.exit(main(json.loads(sys.argv[1])))
    except OSError as error:
        sys.exit(str(error))
