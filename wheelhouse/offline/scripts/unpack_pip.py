"""Unpacks pip's wheel into a folder, says so, and then compiles its modules until it is stopped."""

import gc
import os
import py_compile
import sys
import zipfile

_LARGEST = 100000  # bytes; larger modules are tables, which an install does not load

if __name__ == "__main__":
    gc.disable()
    wheel, folder = sys.argv[1:]
    with zipfile.ZipFile(wheel) as archive:
        paths = [archive.extract(str(name), folder) for name in archive.namelist()]
    sys.stdout.write("\n\0unpacked\n")
    sys.stdout.flush()
    for path in paths:
        if path.endswith(".py") and os.path.getsize(path) < _LARGEST:
            py_compile.compile(path)
