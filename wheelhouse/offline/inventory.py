"""Run as a script: prints the distributions that this Python sees, as JSON."""

import json
import os
import re
import sys


def installed():
    # type: () -> dict[str, str]
    found = {}  # type: dict[str, str]
    for folder in filter(os.path.isdir, sys.path):
        for entry in sorted(os.listdir(folder)):
            stem, suffix = os.path.splitext(entry)
            if suffix in (".dist-info", ".egg-info") and "-" in stem:
                name, version = stem.split("-")[:2]
                found.setdefault(re.sub(r"[-_.]+", "-", name).lower(), version)
    return found


if __name__ == "__main__":
    sys.stdout.write(json.dumps(installed()))
