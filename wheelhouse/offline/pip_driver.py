"""Run as a script in the destination's Python: installs layers of wheels with one start of pip.

pip ignores the order of its arguments under --no-deps, so each layer is a call of its own.
"""

import importlib
import json
import os
import sys

_OPTIONS = ["install", "--quiet", "--no-index", "--no-deps", "--no-cache-dir", "--disable-pip-version-check"]


def install(pip_wheel, layers):
    # type: (str, list[list[str]]) -> int
    if pip_wheel:
        sys.path.insert(0, pip_wheel)
    for name in ("pip._internal.cli.main", "pip._internal.main", "pip._internal", "pip"):
        try:
            main = importlib.import_module(name).main
            break
        except (ImportError, AttributeError):
            continue
    else:
        sys.exit("the bundle carries no pip, and this Python has none")
    for layer in layers:
        status = main(_OPTIONS + ["--force-reinstall"] + layer)
        if status:
            return int(status)
    return 0


if __name__ == "__main__":
    folder, names = sys.argv[2], json.loads(sys.argv[3])
    exit_status = install(sys.argv[1], [[os.path.join(folder, str(name)) for name in layer] for layer in names])
    sys.stdout.write("\nnull\n")
    sys.exit(exit_status)
