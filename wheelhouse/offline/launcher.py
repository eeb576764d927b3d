#!/usr/bin/env python
"""Installs this bundle with no network. Run: python install.py --venv DIR"""

import os
import sys

_CODE = "tools/wheelhouse_offline/"
_PACKED = "tools/packed.zip"


def _unpack_code(bundle, scratch):
    # type: (str, str) -> None
    """Unpack the installer's code.

    It is in the zip that is being run, or in a delta's zip. Other Pythons must be able to run some of its files.
    """
    import io
    import zipfile

    archive = zipfile.ZipFile(bundle if os.path.isfile(bundle) else os.path.join(bundle, _PACKED))
    with archive:
        source = zipfile.ZipFile(io.BytesIO(archive.read(_PACKED))) if _PACKED in archive.namelist() else archive
        for name in source.namelist():
            if name.startswith(_CODE):
                source.extract(str(name), scratch)  # which itself keeps the member inside the folder


def _run(bundle, scratch):
    # type: (str, str | None) -> int
    try:
        if scratch:
            _unpack_code(bundle, scratch)
        sys.path.insert(0, os.path.join(scratch or bundle, "tools"))
        command = __import__("wheelhouse_offline.command", fromlist=["main"])
    except Exception as error:
        if os.path.isdir(bundle) and any(name != "tools" == name.lower() for name in os.listdir(bundle)):
            sys.exit(
                "error: the transfer changed the case of the bundle's file names. Send it as one archive, so that the "
                "transfer cannot change its files: create the bundle with -o NAME.tar or -o NAME.zip."
            )
        sys.exit("error: the bundle's tools folder is missing or damaged (%s). Copy the whole bundle again." % error)
    return int(command.main(bundle, sys.argv[1:]))


if __name__ == "__main__":
    if sys.version_info[:2] != (2, 7) and sys.version_info[:2] < (3, 6):
        sys.exit("error: this installer needs Python 2.7, or 3.6 or later")
    sys.dont_write_bytecode = True  # the bundle stays as it was signed off
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != os.path.realpath(here)]
    if os.path.isdir(here) and not os.path.exists(os.path.join(here, _PACKED)):
        sys.exit(_run(here, None))

    import shutil
    import tempfile

    try:
        folder = tempfile.mkdtemp(prefix="wheelhouse-")
    except EnvironmentError:
        sys.exit("error: there is no writable temporary folder. Set TMPDIR to one.")
    try:
        sys.exit(_run(here, folder))
    finally:
        shutil.rmtree(folder, ignore_errors=True)
