"""Writes bytecode. Each line of input has pairs of a file and the name that it will have, all parted by NUL."""

import errno
import gc
import os
import py_compile
import sys
import warnings

if __name__ == "__main__":
    gc.set_threshold(100000)
    warnings.simplefilter("ignore")
    decode = getattr(os, "fsdecode", str)
    for line in iter(os.fdopen(0, "rb").readline, b""):
        names = [decode(name) for name in line.rstrip(b"\r\n").split(b"\0")]
        answer = "ok"
        for number in range(0, len(names), 2):
            try:
                py_compile.compile(names[number], dfile=names[number + 1], doraise=True)
            except Exception as error:  # wheels hold templates, and files for other Pythons
                if getattr(error, "errno", None) in (errno.ENOSPC, getattr(errno, "EDQUOT", errno.ENOSPC)):
                    answer = "full"
        sys.stdout.write(answer + "\n")
        sys.stdout.flush()
