#!/usr/bin/env python
"""Installs this bundle with no network. Run: python install.py --venv DIR"""

import os
import sys

if __name__ == "__main__":
    if sys.version_info[:2] != (2, 7) and sys.version_info[:2] < (3, 6):
        sys.exit("error: this installer needs Python 2.7, or 3.6 or later")
    sys.dont_write_bytecode = True  # the bundle stays as it was signed off
    bundle = os.path.dirname(os.path.abspath(__file__))
    sys.path[0] = os.path.join(bundle, "tools")
    try:
        command = __import__("wheelhouse_offline.command", fromlist=["main"])
    except Exception as error:
        sys.exit("error: the bundle's tools folder is missing or damaged (%s). Copy the whole bundle again." % error)
    sys.exit(command.main(bundle, sys.argv[1:]))
