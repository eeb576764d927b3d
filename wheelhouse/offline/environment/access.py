"""Who may use an environment. New files get the modes, group and owner of the folder that they join."""

import os
import stat
import sys

from ..system.mounts import Mounts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterable


class Access(object):
    """While it is entered, this process and its children have the umask that suits `folder`."""

    def __init__(self, folder):
        # type: (str) -> None
        status = os.stat(folder)
        self._mode = stat.S_IMODE(status.st_mode) & 0o2775 | 0o700
        self._user, self._group = status.st_uid, status.st_gid
        self._umask = 0

    def __enter__(self):
        # type: () -> Access
        self._umask = os.umask(0o777 & ~self._mode)
        return self

    def __exit__(self, *_):
        # type: (*object) -> None
        os.umask(self._umask)

    def extend_to(self, paths):
        # type: (Iterable[str]) -> None
        """Apply these permissions to the installer's own folders and plain files, whatever the umask was."""
        for path in paths:
            if os.name == "posix" and os.path.lexists(path) and not os.path.islink(path):
                self._give(path)
                mode = self._mode if os.path.isdir(path) else self._mode & 0o666
                try:
                    if stat.S_IMODE(os.stat(path).st_mode) != mode:
                        os.chmod(path, mode)
                except OSError:
                    pass  # it is another user's, or the file system has no modes

    def hand_over(self, tree, with_files=True):
        # type: (str, bool) -> bool
        """Give a tree or a file the group and, as root, the owner. False if that leaves the group shut out."""
        if sys.platform == "win32" or (os.geteuid(), os.getegid()) == (self._user, self._group):
            return True
        if not os.path.isdir(tree) or os.path.islink(tree):
            return not os.path.lexists(tree) or self._give(tree)
        given, mounts = True, Mounts(tree)
        for folder, folders, files in os.walk(tree):
            folders[:] = [name for name in folders if os.path.join(folder, name) not in mounts]
            for path in [folder] + [os.path.join(folder, name) for name in files if with_files]:
                given = (path in mounts or self._give(path)) and given
        return given or bool(self._mode & stat.S_IROTH) or not self._mode & stat.S_IRGRP

    def shuts_out_others(self):
        # type: () -> bool
        """Return whether it is as closed as the user's own umask makes things."""
        return os.name == "posix" and bool(self._umask & stat.S_IROTH) and not self._mode & stat.S_IROTH

    def users(self):
        # type: () -> str
        user = "the user " + _name("pwd", "getpwuid", self._user)
        return user + " and the group " + self.group_name() if self._mode & stat.S_IRGRP else user

    def group_name(self):
        # type: () -> str
        return _name("grp", "getgrgid", self._group)

    def _give(self, path):
        # type: (str) -> bool
        if sys.platform != "win32":
            status = os.lstat(path)
            user = self._user if status.st_uid == os.geteuid() == 0 else status.st_uid
            try:
                if (status.st_uid, status.st_gid) != (user, self._group):
                    os.lchown(path, user, self._group)
            except OSError:
                return False
        return True


def _name(database, lookup, number):
    # type: (str, str, int) -> str
    try:
        return str(getattr(__import__(database), lookup)(number)[0])
    except (ImportError, KeyError):
        return str(number)
