"""Recognises the start-up code of setuptools, virtualenv and install.py. Each is known by all its text, not by name."""

import ast
import functools
import json
import re
from importlib.resources import files

from wheelhouse.host.text import decode

_PATH = r"getattr\(os, 'fsdecode', str\)\(b'((?:[\w./-]|\\x[0-9a-f]{2})*)'\)"
_ADDS_A_FOLDER = re.compile(rf"import os, site; site\.addsitedir\({_PATH}\)")
_FIXED_LINES = re.compile(
    r"import _virtualenv|import os; var = 'SETUPTOOLS_USE_DISTUTILS'; enabled = os\.environ\.get\(var, '\w+'\)"
    r" == 'local'; enabled and __import__\('_distutils_hack'\)\.add_shim\(\);"
    r"|import os, sys; any\(map\(os\.environ\.__contains__, \['\w+'(, '\w+')*\]\)\) or os\.environ\.update\(\{'\w+': "
    rf"('1'|(os\.path\.join\(sys\.prefix, )?{_PATH}\)?)\}}\)"
)
_START = "import os, sys; site_folder = locals().get('sitedir', sys.prefix + os.sep); hook = {}"
_IS_OF_BASE = re.escape("not site_folder.startswith(sys.prefix + os.sep)")
_ROOT = rf"(os\.path\.normpath\(os\.path\.join\(site_folder, '[./\\]+'\)\) if {_IS_OF_BASE} else )?sys\.prefix"
_COMPUTED_ARGUMENT = re.compile(rf"os\.path\.join\(({_ROOT}|site_folder), {_PATH}\)|{_PATH}|{_IS_OF_BASE}")
_OUR_SCRIPTS = {"set_variable.py": "set_variable", "model_caches.py": "add_cache"}


def is_usual_hook(line: str) -> bool:
    if _FIXED_LINES.fullmatch(line) or _ADDS_A_FOLDER.fullmatch(line):
        return True
    start = next(filter(line.startswith, _starts_of_our_hooks()), None)
    if start is None:
        return False
    # What follows must be the call's arguments, and hold nothing but paths and plain values.
    arguments = _COMPUTED_ARGUMENT.sub("0", line.removeprefix(start))
    try:
        return arguments.startswith("(") and isinstance(ast.literal_eval(arguments), tuple)
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return False


def folder_added_by(line: str) -> str | None:
    """Return the folder that a line of install.py's adds to the import path."""
    match = _ADDS_A_FOLDER.fullmatch(line)
    return decode(ast.literal_eval(f"b'{match[1]}'")) if match and match[1].isascii() else None


@functools.cache
def _starts_of_our_hooks() -> list[str]:
    folder = files("wheelhouse") / "offline" / "scripts"
    return [
        f"{_START}; exec({json.dumps(decode((folder / name).read_bytes()))}, hook); hook[{call!r}]"
        for name, call in _OUR_SCRIPTS.items()
    ]
