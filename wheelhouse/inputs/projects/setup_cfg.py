"""setup.cfg."""

import configparser
import re

from packaging.utils import canonicalize_name

from wheelhouse.inputs.characters import without_comment
from wheelhouse.inputs.document import Document, read_document
from wheelhouse.inputs.projects.locations import parsed
from wheelhouse.inputs.projects.project import Project, declared
from wheelhouse.inputs.reader import BadInputError, Reader
from wheelhouse.inputs.requirements.file import RequirementsFile
from wheelhouse.inputs.statements import Statement

BUILD_IT = "pass the project's folder without -r so that it is built, and add --deps-only to omit the project itself"
_MAX_GROWTH = 20_000


def read_setup_cfg(document: Document, reader: Reader) -> Project:
    parser = configparser.RawConfigParser(delimiters=("=", ":"))
    parser.optionxform = lambda optionstr: optionstr.lower().replace("-", "_")  # type: ignore[method-assign]
    try:
        parser.read_string(document.text, document.name)
    except configparser.Error as error:
        raise BadInputError(" ".join(error.message.split())) from None

    def listed(section: str, key: str, after: str) -> list[Statement]:
        value = _interpolated(parser, section, key)
        if value.strip().startswith("file:"):
            return from_files(value.strip().removeprefix("file:").split(","), document, reader)
        # setuptools splits a single line at semicolons; one before a marker is a slip that people make.
        parts = value.split("\n") if "\n" in value or parsed(value) else value.split(";")
        return declared([text for part in parts if (text := without_comment(part).strip())], document, after)

    python = parser.get("options", "python_requires", fallback="")
    project = Project(canonicalize_name(parser.get("metadata", "name", fallback="")), (python,) if python else ())
    if parser.has_option("options", "install_requires"):
        project.dependencies = listed("options", "install_requires", "install_requires")
    elif not parser.has_section("options") or _setup_py_lists_them(document, reader):
        project.untold = f"it has no install_requires under [options]; {BUILD_IT}"
    if parser.has_section("options.extras_require"):
        for name in parser.options("options.extras_require"):
            project.extras[canonicalize_name(name)] = listed("options.extras_require", name, "options.extras_require")
    return project


def from_files(names: str | list[str], document: Document, reader: Reader) -> list[Statement]:
    """Read setuptools' `file:` references."""
    file = RequirementsFile(reader)
    for name in [names] if isinstance(names, str) else names:
        path = document.folder / name.strip()
        with reader.at(f"{document.origin_of(name.strip())}: {path}"):
            file.read(read_document(path, reader))
    return file.statements


def _setup_py_lists_them(document: Document, reader: Reader) -> bool:
    script = document.beside("setup.py", reader)
    return script is not None and "install_requires" in script.text


def _interpolated(parser: configparser.RawConfigParser, section: str, key: str) -> str:
    """Expand %(key)s as setuptools does. configparser's own expansion has no size limit."""
    value, size = parser.get(section, key), 0

    def replacement(match: re.Match[str]) -> str:
        nonlocal size
        if match[1] is None:
            return match[0]
        if not parser.has_option(section, match[1]):
            raise BadInputError(f"{key} has {match[0]}, and [{section}] has no such key")
        found = parser.get(section, match[1])
        if (size := size + len(found)) > _MAX_GROWTH:
            raise BadInputError(f"{key} grows by more than the limit of {_MAX_GROWTH:,} characters")
        return found

    for _ in range(configparser.MAX_INTERPOLATION_DEPTH):
        if (filled := re.sub(r"%%|%\(([^)\n]{1,200})\)s", replacement, value)) == value:
            return value.replace("%%", "%")
        value = filled
    raise BadInputError(f"{key} refers to itself, or to keys that are nested too deeply")
