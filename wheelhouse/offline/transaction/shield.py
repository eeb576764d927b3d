"""Runs a few renames where a signal to the installer, or to its process group, does not reach them."""

import errno
import os
import sys

from ..system.failure import Failure
from ..system.filenames import from_bytes, to_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

if sys.platform == "win32":

    def shielded(action):
        # type: (Callable[[], None]) -> None
        action()

else:

    def shielded(action):
        # type: (Callable[[], None]) -> None
        reading, writing = os.pipe()
        child = os.fork()
        if not child:
            status = 1
            try:
                os.setsid()
                action()
                status = 0
            except Exception as error:
                os.write(writing, to_bytes(str(error))[:2000])
            finally:
                os._exit(status)
        os.close(writing)
        try:
            status = _wait(child)
            if status:
                raise Failure("cannot move the files: " + (from_bytes(os.read(reading, 2000)) or "interrupted"))
        finally:
            os.close(reading)

    def _wait(child):
        # type: (int) -> int
        """Wait for the child, even through Ctrl-C: nothing may be undone while it is still working."""
        interrupted = False
        while True:
            try:
                status = os.waitpid(child, 0)[1]
                break
            except KeyboardInterrupt:
                interrupted = True
            except OSError as error:
                if error.errno != errno.EINTR:
                    status = 1
                    break
        if interrupted:
            raise KeyboardInterrupt
        return status
