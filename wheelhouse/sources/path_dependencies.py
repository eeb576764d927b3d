"""Poetry, PDM and Hatch write a path dependency as the absolute URL that it had in the build's own copy."""

import os
import re
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote

from wheelhouse.model.url import local_path

_BY_PATH = re.compile(rb"(?m)^(Requires-Dist: *[^@;\r\n]+?) *@ *((?:file:|\.)[^\r\n]*?)(?= ;|; |[ \t]*\r?$)")
_IN_TREE = "file:tree/"  # never a real URL


def without_paths(metadata: bytes) -> bytes:
    """Remove the local paths from the dependencies.

    For a file that crosses: on the server, pip would look for that path even with the wheel beside it.
    """
    return _BY_PATH.sub(rb"\1", metadata)


def with_paths_in_tree(metadata: bytes, root: str, project: str) -> bytes:
    """Make the paths of dependencies relative to the project, for the cache.

    `root` and `project` are the copy's folders, as the build saw them.
    """

    def relative(url: str) -> str:
        path = local_path(re.sub("^file:////", "file:///", url)) or Path(project, url)
        if not path.is_relative_to(Path(root).parent):
            return url
        return _IN_TREE + quote(PurePosixPath(Path(os.path.relpath(path, root))).as_posix())

    return _with_urls(metadata, relative)


def with_real_paths(metadata: bytes, url_of: Callable[[str], str]) -> bytes:
    """Restore the real paths of the dependencies, for resolving."""
    return _with_urls(metadata, lambda url: url_of(unquote(url[len(_IN_TREE) :])) if url.startswith(_IN_TREE) else url)


def _with_urls(metadata: bytes, change: Callable[[str], str]) -> bytes:
    return _BY_PATH.sub(lambda match: match[1] + b" @ " + change(match[2].decode(errors="replace")).encode(), metadata)
