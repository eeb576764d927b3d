"""Makes the scripts of conda packages start with the prefix's own programs."""

import os
import re

from ..install.shebangs import LONGEST, interpreter_of, started_beside, started_by, started_from_path
from ..system import trees
from ..system.filenames import is_within, to_bytes, utf8

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .prefix import Prefix

_ENTRY_POINT = """\
#!/usr/bin/python
# -*- coding: utf-8 -*-
import sys

from %s import %s

if __name__ == "__main__":
    sys.exit(%s())
"""
_PYTHON = re.compile(r"python[\d.]*t?$")


def entry_point(reference):
    # type: (str) -> bytes
    """Return the script that calls "module:function"."""
    module, _, function = (part.strip() for part in reference.partition("[")[0].partition(":"))
    return utf8(_ENTRY_POINT % (module, function.partition(".")[0], function))


def fit_first_line(path, name, prefix, is_noarch):
    # type: (str, str, Prefix, bool) -> None
    """Rewrite a script's "#!" line where it has to change. A noarch script names the Python that built it."""
    program = interpreter_of(path)
    is_own, is_python = is_within(program, prefix.root), _PYTHON.match(os.path.basename(program))
    if is_python and (is_own or is_noarch):
        if not prefix.relocatable:
            content = started_by(path, prefix) if is_noarch or _is_awkward(program) else b""
        elif os.path.dirname(name) == "bin":
            content = started_beside(path, "python")
        else:
            content = started_from_path(path, "python")
    elif is_own and (prefix.relocatable or _is_awkward(program)):
        content = started_from_path(path, os.path.basename(program))
    else:
        content = b""
    if content:
        trees.write_whole(path, content, flushed=False)


def _is_awkward(program):
    # type: (str) -> bool
    return " " in program or len(to_bytes(program)) > LONGEST
