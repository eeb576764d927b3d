"""An argument that names a script or a notebook. On an index, `train.py` would be a stranger's package."""

import os
import re
import shlex
from pathlib import Path

from packaging.utils import canonicalize_name

from wheelhouse.inputs import paths
from wheelhouse.inputs.document import Document, read_document
from wheelhouse.inputs.reader import BadInputError, Reader
from wheelhouse.inputs.requirements.repairs import NAME
from wheelhouse.inputs.statements import Statement

_NOTEBOOKS = (".ipynb", ".qmd", ".rmd")
_SCRIPTS = (".py", ".pyw", ".sh", ".bash", ".sbatch", ".slurm", ".bat", ".ps1", ".r")
_INSTEAD = "Pass the packages that it imports, or -r with a requirements file, or -r with the environment where it runs"


def is_python_code(path: Path) -> bool:
    """Whether -r names a Python script or a notebook. A shell script may be a list of `pip install` lines."""
    return path.suffix.lower() in (*_NOTEBOOKS, ".py", ".pyw") and path.name != "setup.py" and os.path.isfile(path)


def script_named(statement: Statement) -> Path | None:
    path = paths.find(statement.text.strip(), statement.folders or [Path()]) if statement.text.strip() else None
    if path is None or not os.path.isfile(path):
        return None
    if path.suffix.lower() in (*_NOTEBOOKS, *_SCRIPTS):
        return path
    try:
        with path.open("rb") as file:
            return path if re.match(rb"#!|# /// script", file.read(16)) else None
    except OSError:
        return None


def declaring_script(path: Path, reader: Reader) -> Document:
    """Read a script that has a PEP 723 block. Raises for any other."""
    if path.suffix.lower() in _NOTEBOOKS:
        raise BadInputError(f"this is a notebook, and not a package. {_INSTEAD}")
    if path.name == "setup.py":
        raise BadInputError(f"to build this project, pass its folder: {shlex.quote(str(path.parent))}")
    document = read_document(path, reader)
    if re.search(r"(?m)^# /// script\s*$", document.text):
        return document
    cause = f"this is a script with no `# /// script` block, and not a package. {_INSTEAD}"
    if re.fullmatch(NAME, str(path)):
        cause += f". If you mean the package of this name, write '{canonicalize_name(path.name)}>=0'"
    raise BadInputError(cause)
