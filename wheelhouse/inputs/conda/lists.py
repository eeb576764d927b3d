"""Reads what `conda list` writes: its table, its --export form and its @EXPLICIT form."""

import os
import re

import msgspec

from wheelhouse.inputs.conda.environment import Environment, LockedWheel, Spec, locked_package
from wheelhouse.inputs.document import Document
from wheelhouse.inputs.reader import Reader

_ROW = re.compile(r"([\w.-]+)[=\s]+(\d[\w.+!]*)[=\s]+([\w.+]+|<pip>|<develop>)(?:\s+(\S+))?")
_PIP_BUILDS = ("pypi_0", "<pip>")
_EDITABLE_BUILDS = ("dev_0", "<develop>")
_PIP_COMMENT = re.compile(r"# pip ([\w.-]+) @ (\S+?)(?:#sha256=(\w+))?")  # conda-lock writes these


def read_list(document: Document, reader: Reader) -> Environment:
    environment = Environment(document.name, document.folder)
    lines = [line.strip() for line in document.text.split("\n")]
    if "@EXPLICIT" in (line.upper() for line in lines):
        _read_explicit(lines, environment, reader)
        return environment
    for number, line in enumerate(lines, 1):
        text, origin = re.sub(r"(^|\s)#.*", "", line).strip(), f"{document.name}:{number}"
        row = _ROW.fullmatch(text)
        if row and row[3] in _PIP_BUILDS:
            environment.pip_lines.append((number, f"{row[1]}=={row[2]}"))
        elif row and row[3] in _EDITABLE_BUILDS:
            reader.warn(origin, f"{row[1]} is an editable install, and is left out; add its folder to the command")
        elif row:
            environment.specs.append(Spec(_channel_part(row[4]) + "=".join(row.groups()[:3]), origin))
        elif text:
            environment.specs.append(Spec(text, origin))
    return environment


def _channel_part(column: str | None) -> str:
    """Keep the channel of a table's row, since another channel may have a stranger's package of that name."""
    if not column or column == "<unknown>":
        return ""
    return "defaults::" if column.startswith("pkgs/") else f"{column}::"


def _read_explicit(lines: list[str], environment: Environment, reader: Reader) -> None:
    platform = ""
    for number, line in enumerate(lines, 1):
        origin = f"{environment.name}:{number}"
        if stated := re.fullmatch(r"# *platform: *(\S+)", line):
            platform = stated[1]
        elif wheel := _PIP_COMMENT.fullmatch(line):
            environment.wheels.append(LockedWheel(wheel[1], "", wheel[2], origin, platform, wheel[3] or ""))
        elif line and not line.startswith(("#", "@")):
            place, _, digest = re.sub(r"\s+#.*", "", line).partition("#")
            digest = re.sub(r"^\w+[:=]", "", digest)
            hashes = {"md5" if len(digest) == 32 else "sha256": digest}
            with reader.at(origin):
                package = locked_package(os.path.expandvars(place), origin, environment.folder, platform, hashes)
                environment.locked.append(package)
    # With no "# platform:" line, the folders of the packages tell.
    subdirs = {package.subdir for package in environment.locked if re.match("(linux|osx|win)-", package.subdir)}
    if not platform and len(subdirs) == 1:
        environment.locked = [msgspec.structs.replace(package, platform=min(subdirs)) for package in environment.locked]
