"""Writes bytecode for modules that are still in their wheels. The argument is the time that their files will have.

A line of input has a wheel, then for each module its number in the wheel, its draft path and its final path, all parted
by NUL.
"""

import errno
import gc
import importlib
import marshal
import os
import struct
import sys
import warnings

TYPE_CHECKING = False
if TYPE_CHECKING:
    import zipfile


def _bytecode(source, name, stamp):
    # type: (bytes, str, int) -> bytes
    """Compile a source to the content of a .pyc file.

    As py_compile writes it, which can only read a source from its place on disk.
    """
    code = marshal.dumps(compile(source, name, "exec", 0, True))
    if sys.version_info[0] == 2:
        return bytes(importlib.import_module("imp").get_magic() + struct.pack("<I", stamp) + code)
    flags = b"\0" * 4 if sys.version_info[:2] >= (3, 7) else b""
    magic = importlib.import_module("importlib.util").MAGIC_NUMBER
    return bytes(magic + flags + struct.pack("<II", stamp, len(source)) + code)


def _write(module, content):
    # type: (str, bytes) -> None
    path = module + "c"
    if sys.version_info[0] > 2:
        path = importlib.import_module("importlib.util").cache_from_source(module)
    if not os.path.isdir(os.path.dirname(path)):
        try:
            os.makedirs(os.path.dirname(path))
        except OSError as error:
            if error.errno != errno.EEXIST:  # pip, or another compiler, is making them too
                raise
    draft = "bytecode-%d" % os.getpid()
    with open(draft, "wb") as file:
        file.write(content)
    os.rename(draft, path)


if __name__ == "__main__":
    gc.disable()
    warnings.simplefilter("ignore")
    decode = getattr(os, "fsdecode", str)
    sys.path.append(os.path.dirname(sys.argv[0]))
    reader = importlib.import_module("quick_zip").QuickZip
    wheel = None  # type: zipfile.ZipFile | None
    for line in iter(os.fdopen(0, "rb").readline, b""):
        words = [decode(word) for word in line.rstrip(b"\r\n").split(b"\0")]
        if wheel is None or wheel.filename != words[0]:
            wheel = reader(words[0])
        answer = "ok"
        for at in range(1, len(words), 3):
            try:
                text = wheel.read(wheel.infolist()[int(words[at])])
                _write(words[at + 1], _bytecode(text, words[at + 2], int(sys.argv[1])))
            except Exception as error:  # wheels hold templates, and files for other Pythons
                if getattr(error, "errno", None) in (errno.ENOSPC, getattr(errno, "EDQUOT", errno.ENOSPC)):
                    answer = "full"
        sys.stdout.write("\0" + answer + "\n")
        sys.stdout.flush()
