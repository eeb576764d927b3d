"""Names the disk that is full, which the system's own error does not."""

import errno
import os
import tempfile
from pathlib import Path

from wheelhouse.errors import WheelhouseError
from wheelhouse.offline.system.space import free_room

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def full_disk(error: OSError, output: Path | None = None) -> WheelhouseError | None:
    """Explain a full disk.

    `output` is what was being written. Returns None for another kind of error, or if the disk is unknown.
    """
    if error.errno not in NO_ROOM:
        return None
    scratch = Path(tempfile.gettempdir())
    if _is_full(scratch) and not (output and _is_full(output.parent)):
        hint = f"Free some space, or set {'TEMP' if os.name == 'nt' else 'TMPDIR'} to a folder on another disk."
        return WheelhouseError(f"the disk of the temporary folder {scratch} is full: {error.strerror}", hint=hint)
    if output is None:
        return None
    if error.errno == errno.EFBIG:
        return WheelhouseError(
            f"{output} is too large for its disk's file system",
            hint="Use -o with a .tar or .zip name, and add --split SIZE.",
        )
    hint = "Free some space, or use -o with a path on another disk."
    return WheelhouseError(f"the disk of {output} is full: {error.strerror}", hint=hint)


def _is_full(folder: Path) -> bool:
    size, files = free_room(str(next(path for path in (folder, *folder.absolute().parents) if path.exists())))
    return (size is not None and size < 2**20) or files == 0
