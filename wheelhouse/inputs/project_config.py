"""wheelhouse.toml, or [tool.wheelhouse] in pyproject.toml."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wheelhouse.errors import InputError
from wheelhouse.inputs.document import Document, read_document, shaped_as
from wheelhouse.inputs.reader import BadInputError, Reader
from wheelhouse.observer import Observer


@dataclass(frozen=True, slots=True)
class Config:
    path: Path
    table: dict[str, Any]
    text: str = ""  # of the whole file, in which a message finds a key's line


def find_config(folder: Path) -> Config | None:
    """The settings in `folder` itself. wheelhouse.toml goes before pyproject.toml."""
    if (folder / "wheelhouse.toml").is_file():
        return read_config(folder / "wheelhouse.toml")
    path = folder / "pyproject.toml"
    # A pyproject.toml that does not speak of wheelhouse is not parsed, so its faults stop nothing.
    if path.is_file() and re.search(r"^\s*(\[+\s*tool\s*\.\s*|tool\.)?\"?wheelhouse\b", _document(path).text, re.M):
        return _config(path)
    return None


def read_config(path: Path) -> Config:
    if (config := _config(path)) is None:
        raise InputError(f"{path} has no [tool.wheelhouse] table")
    return config


def _config(path: Path) -> Config | None:
    document = _document(path)
    try:
        with shaped_as("settings file"):
            data = document.toml()
            table = data.get("tool", {}).get("wheelhouse", None if path.name == "pyproject.toml" else data)
            return None if table is None else Config(path, {**table}, document.text)
    except BadInputError as error:
        raise InputError(f"{path}: {error}") from None


def _document(path: Path) -> Document:
    try:
        return read_document(path, Reader(Observer()))
    except BadInputError as error:
        raise InputError(f"{path}: {error}") from None
