"""Decides whose copy of a file is installed, where several conda packages have it.

In conda, the one that happens to be linked last wins. So an old sqlite can replace the library of a new libsqlite,
and then Python cannot import sqlite3. Our rule gives the same files in any order, and so also after a delta.
"""

import os
import re
import tempfile

from ..bundle.names import place_in
from ..system import trees

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterable

_FIRST_IN_MILLISECONDS = 253402300800  # conda's own test: in seconds, this is the year 10000


class SharedFiles(object):
    def __init__(self, tree, staying):
        # type: (str, Iterable[dict[str, Any]]) -> None
        """`staying` has the records of the packages that stay in the prefix."""
        self._tree = tree
        self._owners = {}  # type: dict[str, list[dict[str, Any]]]
        self._aside = {}  # type: dict[str, str]
        for record in staying:
            self._note(record)

    def set_aside(self, name):
        # type: (str) -> None
        """Move an earlier package's file out of the way, until the new package has been read."""
        path = place_in(self._tree, name)
        if name not in self._owners or name in self._aside:
            os.remove(path)
            return
        handle, self._aside[name] = tempfile.mkstemp(dir=os.path.dirname(self._tree))
        os.close(handle)
        os.rename(path, self._aside[name])

    def settle(self, record):
        # type: (dict[str, Any]) -> set[str]
        """Take the files that a new package loses out of the tree again. Return their names."""
        lost = set()
        for name in record["files"]:
            if any(_wins(owner, record) for owner in self._owners.get(name, ())):
                lost.add(name)
                os.remove(place_in(self._tree, name))
                if name in self._aside:
                    os.rename(self._aside.pop(name), place_in(self._tree, name))
        while self._aside:
            trees.remove(self._aside.popitem()[1])
        self._note(record)
        return lost

    def _note(self, record):
        # type: (dict[str, Any]) -> None
        for name in record.get("files", ()):
            self._owners.setdefault(name, []).append(record)


def _wins(one, other):
    # type: (dict[str, Any], dict[str, Any]) -> bool
    """A package that depends on the other means to replace its files. Otherwise the newer build wins."""
    if _needs(one, other) != _needs(other, one):
        return _needs(one, other)
    return (_built(one), one["name"]) > (_built(other), other["name"])


def _needs(one, other):
    # type: (dict[str, Any], dict[str, Any]) -> bool
    return any(re.split(r"[\s=<>!~\[]", need)[0] == other["name"] for need in one.get("depends", ()))


def _built(record):
    # type: (dict[str, Any]) -> float
    stamp = float(record.get("timestamp") or 0)
    return stamp / 1000 if stamp >= _FIRST_IN_MILLISECONDS else stamp
