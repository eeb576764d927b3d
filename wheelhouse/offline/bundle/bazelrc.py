"""The lines that make Bazel use what a bundle carries for it."""

import os
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

BAZELRC = "wheelhouse.bazelrc"


def bazelrc_lines(items, folder):
    # type: (list[dict[str, Any]], str) -> list[str]
    """Return the lines for .bazelrc.

    With no folder, the paths are from the top of the workspace.
    """
    start = folder.replace(os.sep, "/").rstrip("/") + "/" if folder else ""
    distdirs = {item["destination"].rpartition("/")[0] for item in items if item["kind"] == "archive"}
    options = ["--distdir=" + start + distdir for distdir in sorted(distdirs)]
    for item in items:
        if item["kind"] == "repository" and folder:
            options.append("--%s=%s=%s%s" % (item["flag"], item["name"], start, item["destination"]))
    return ["common " + quoted(option) for option in sorted(set(options))]


def quoted(word):
    # type: (str) -> str
    return '"%s"' % re.sub(r'(["\\])', r"\\\1", word) if re.search(r"""[\s"'\\#]""", word) else word
