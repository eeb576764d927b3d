"""Moves, clones and swaps trees of files."""

import errno
import os
import shutil
import stat
import sys

from .filenames import to_bytes
from .mounts import Mounts
from .renaming import replace, when_free

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Iterator

PARTIAL = ".wheelhouse-partial"
_AT_FDCWD, _EXCHANGE = -100, 2
# glibc names renameat2 only from 2.28 on.
_RENAMEAT2 = {"x86_64": 316, "aarch64": 276, "ppc64le": 357, "ppc64": 357, "s390x": 347}


def is_folder(path):
    # type: (str) -> bool
    return os.path.isdir(path) and not os.path.islink(path)


def make_folder(path):
    # type: (str) -> None
    try:
        os.makedirs(path)
    except OSError:
        if not os.path.isdir(path):
            raise


def nearest_existing(path, exists=os.path.exists):
    # type: (str, Callable[[str], bool]) -> str
    while not exists(path) and path != os.path.dirname(path):
        path = os.path.dirname(path)
    return path


def files_below(tree):
    # type: (str) -> Iterator[str]
    """List the files and links, except those on a mount."""
    mounts = Mounts(tree)
    for folder, folders, files in os.walk(tree):
        folders[:] = [name for name in folders if os.path.join(folder, name) not in mounts]
        for name in files + [name for name in folders if os.path.islink(os.path.join(folder, name))]:
            if os.path.join(folder, name) not in mounts:
                yield os.path.join(folder, name)


def remove(path):
    # type: (str) -> None
    """Remove as much of a tree as possible, but nothing on a mount. The next run tries again."""
    if not is_folder(path):
        if os.path.lexists(path):
            when_free(os.remove, path)
        return
    mounts = Mounts(path)
    if not mounts.may_exist():
        shutil.rmtree(path, ignore_errors=True)
    elif path not in mounts:
        _remove_around(path, mounts)


def _remove_around(path, mounts):
    # type: (str, Mounts) -> None
    try:
        for name in os.listdir(path) if is_folder(path) else []:
            if os.path.join(path, name) not in mounts:
                _remove_around(os.path.join(path, name), mounts)
        (os.rmdir if is_folder(path) else os.remove)(path)
    except OSError:
        pass


def write_whole(path, content, flushed=True):
    # type: (str, bytes, bool) -> None
    """Write a new file, with the mode and owner of the one that it replaces."""
    with open(path + PARTIAL, "wb") as file:
        file.write(content)
        if flushed:
            file.flush()
            os.fsync(file.fileno())
    if os.path.exists(path):
        copy_attributes(path, path + PARTIAL, shutil.copymode)
    replace(path + PARTIAL, path)


def move(source, target):
    # type: (str, str) -> None
    """Move a path, with one rename if possible. A folder is merged into an existing one; a file replaces one."""
    if not is_folder(target):
        if not os.path.isdir(os.path.dirname(target)):
            make_folder(os.path.dirname(target))
        try:
            replace(source, target)
            return
        except OSError as error:
            if error.errno != errno.EXDEV:  # another file system, or a container image's lower layer
                raise
    if is_folder(source):
        if not is_folder(target):
            os.mkdir(target)
            copy_attributes(source, target)
        for name in os.listdir(source):
            move(os.path.join(source, name), os.path.join(target, name))
        os.rmdir(source)
    else:
        partial = target + PARTIAL
        remove(partial)
        try:
            clone(source, partial)
            replace(partial, target)
        finally:
            remove(partial)
        os.remove(source)


def clone(source, target, or_copy=True):
    # type: (str, str, bool) -> None
    """Copy a tree as hard links or, if the system does not allow them, as files."""
    mode = os.lstat(source).st_mode
    if stat.S_ISLNK(mode):
        os.symlink(os.readlink(source), target)
    elif stat.S_ISDIR(mode):
        os.mkdir(target)
        for name in os.listdir(source):
            clone(os.path.join(source, name), os.path.join(target, name), or_copy)
        copy_attributes(source, target)
    else:
        try:
            os.link(source, target)
        except (OSError, AttributeError):
            if not or_copy:
                raise
            shutil.copyfile(source, target)
            copy_attributes(source, target)


def copy_attributes(source, target, copy=shutil.copystat):
    # type: (str, str, Callable[[str, str], None]) -> None
    status = os.stat(source)
    try:
        os.chown(target, status.st_uid, status.st_gid)
    except (OSError, AttributeError):
        pass  # only root may give files away
    copy(source, target)


def exchange(one, other):
    # type: (str, str) -> bool
    """Swap two folders in one step. False, with nothing done, where the system cannot."""
    libc, first, second = _libc(), to_bytes(one), to_bytes(other)
    if hasattr(libc, "renamex_np"):
        return bool(libc.renamex_np(first, second, _EXCHANGE) == 0)
    if hasattr(libc, "renameat2"):
        return bool(libc.renameat2(_AT_FDCWD, first, _AT_FDCWD, second, _EXCHANGE) == 0)
    number = _RENAMEAT2.get(os.uname()[4]) if libc and sys.platform.startswith("linux") else None
    if number and sys.maxsize > 2**32:
        return bool(libc.syscall(number, _AT_FDCWD, first, _AT_FDCWD, second, _EXCHANGE) == 0)
    return False


def flush(folder):
    # type: (str) -> None
    """Flush this folder's file system to disk, where one call can do that."""
    libc = _libc()
    if hasattr(libc, "syncfs"):
        descriptor = os.open(folder, os.O_RDONLY)
        libc.syncfs(descriptor)
        os.close(descriptor)


def _libc():
    # type: () -> Any
    try:
        import ctypes

        return ctypes.CDLL(None) if os.name == "posix" else None
    except (ImportError, OSError):  # a Python built without libffi
        return None
