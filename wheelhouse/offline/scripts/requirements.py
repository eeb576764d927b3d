"""Prints which requirements would stop being met, as judged by the `packaging` inside the pip named first.

Standard input has a JSON list of [requirement, version before, version after].
"""

import importlib
import json
import re
import sys


def broken(line, before, after):
    # type: (str, str | None, str | None) -> bool
    requirements = importlib.import_module("pip._vendor.packaging.requirements")
    try:
        wanted = requirements.Requirement(line)
        if wanted.marker and not wanted.marker.evaluate({"extra": ""}):
            return False
        if after is None:
            return before is not None
        return not wanted.specifier.contains(_valid(after), prereleases=True)
    except Exception:  # legacy metadata, of which nothing can be said
        return False


def _valid(version):
    # type: (str) -> str
    """Take a distribution's own spelling, such as 0.23ubuntu1, for its leading numbers."""
    try:
        return str(importlib.import_module("pip._vendor.packaging.version").Version(version))
    except ValueError:
        return "".join(re.findall(r"^\d+(?:\.\d+)*", version)) or "0"


if __name__ == "__main__":
    sys.path.insert(0, sys.argv[1])
    sys.stdout.write("\n" + json.dumps([broken(*case) for case in json.load(sys.stdin)]))
