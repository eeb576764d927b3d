"""Renames that outlast a virus scanner or an indexer, which on Windows holds each new file open for a moment."""

import os
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

# Access denied, as for a folder with an open file in it; a sharing violation; a lock violation.
_HELD_OPEN = (5, 32, 33)
_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2) + (0.5,) * 15


def replace(source, target):
    # type: (Any, Any) -> None
    """Rename a file over another, as os.replace does."""
    if not hasattr(os, "replace") and os.name == "nt" and os.path.isfile(target):  # Python 2
        when_free(os.remove, target)
    when_free(getattr(os, "replace", os.rename), source, target)


def when_free(action, *paths):
    # type: (Callable[..., object], *Any) -> None
    """Call it with these paths, and again for some seconds while another program has one of them open."""
    for pause in _PAUSES:
        try:
            action(*paths)
            return
        except OSError as error:
            if getattr(error, "winerror", None) not in _HELD_OPEN:
                raise
        time.sleep(pause)
    action(*paths)
