"""The command line of the join script that is written beside a set of volumes."""

import argparse
import contextlib
import os
import shutil
import sys

from ..system.failure import Failure
from .members import Archive
from .volumes import check_volumes, joined


def join_main(script, name, checksums):
    # type: (str, str, list[str]) -> int
    parser = argparse.ArgumentParser(description="Check the volumes of a bundle, join them and unpack them.")
    parser.add_argument(
        "folder", nargs="?", metavar="DIR", help="the new folder to unpack into (default: named after the volumes)"
    )
    parser.add_argument("--check", action="store_true", help="only check the volumes")
    options = parser.parse_args()
    archive = os.path.join(os.path.dirname(os.path.abspath(script)), name)
    folder = options.folder or os.path.splitext(name)[0]
    try:
        paths = check_volumes(archive, checksums)
        sys.stdout.write("All %d volumes are intact.\n" % len(paths))
        if not options.check:
            _unpack_volumes(paths, os.path.abspath(folder))
            sys.stdout.write("Unpacked. Next: python %s --venv DIR\n" % os.path.join(folder, "install.py"))
        return 0
    except Failure as failure:
        sys.stderr.write("error: %s\n" % "\n".join(failure.lines()))
    except EnvironmentError as error:
        sys.stderr.write("error: %s\nChoose a writable folder with enough free space.\n" % error)
    return 1


def _unpack_volumes(paths, folder):
    # type: (list[str], str) -> None
    existed = os.path.exists(folder)
    if existed and (not os.path.isdir(folder) or os.listdir(folder)):
        raise Failure("%s exists and is not empty" % folder, hint="Choose a new folder.")
    with contextlib.closing(Archive(joined(paths), paths[0])) as archive:
        if archive.has_private_files():
            os.umask(0o077)
        try:
            archive.unpack(folder, archive.names)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            if existed and not os.path.exists(folder):
                os.mkdir(folder)
            raise
