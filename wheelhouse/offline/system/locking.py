"""A lock between processes that the system lets go of when its holder dies."""

import errno
import os
import sys
import time

if sys.platform == "win32":
    import msvcrt

    def _take(descriptor):
        # type: (int) -> None
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except EnvironmentError:
            # Wine leaves the number of some earlier error. If a byte of our own can be locked, the first was taken.
            os.lseek(descriptor, os.getpid(), os.SEEK_SET)
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
            raise OSError(errno.EAGAIN, "another process has the lock")

    def _share(descriptor):
        # type: (int) -> None
        """Let child processes inherit the lock. Windows cannot do that."""

    def _unshare(descriptor):
        # type: (int) -> None
        """Undo `_share`."""

else:
    import fcntl

    def _take(descriptor):
        # type: (int) -> None
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def _share(descriptor):
        # type: (int) -> None
        fcntl.fcntl(descriptor, fcntl.F_SETFD, 0)

    def _unshare(descriptor):
        # type: (int) -> None
        try:
            fcntl.flock(descriptor, fcntl.LOCK_UN)
        except EnvironmentError:
            pass  # a file system with no locks


class FileLock(object):
    def __init__(self, path):
        # type: (str) -> None
        self._path = path
        self._descriptor = -1

    def try_acquire(self):
        # type: () -> bool
        descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o666)
        try:
            _take(descriptor)
        except EnvironmentError as error:
            # Any other error means a file system with no locks, where waiting would never end.
            if error.errno in (errno.EAGAIN, errno.EACCES):
                os.close(descriptor)
                return False
        self._descriptor = descriptor
        return True

    def is_current(self):
        # type: () -> bool
        """Return whether the lock file still exists.

        False if the last holder removed the file, so that this lock keeps nobody out.
        """
        try:
            return os.name == "nt" or os.fstat(self._descriptor).st_ino == os.stat(self._path).st_ino
        except OSError:
            return False

    def share_with_children(self):
        # type: () -> None
        """Keep the lock until the child processes have ended too, even if this process is killed."""
        _share(self._descriptor)

    def release(self):
        # type: () -> None
        _unshare(self._descriptor)
        os.close(self._descriptor)

    def __enter__(self):
        # type: () -> FileLock
        while not self.try_acquire():
            time.sleep(0.05)
        return self

    def __exit__(self, *_):
        # type: (*object) -> None
        self.release()
