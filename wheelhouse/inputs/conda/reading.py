"""Chooses the reader for a conda file, and for each value of --conda."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

import msgspec

from wheelhouse.inputs.conda.environment import Environment, Spec, locked_package
from wheelhouse.inputs.conda.environment_yml import read_environment_yml
from wheelhouse.inputs.conda.lists import read_list
from wheelhouse.inputs.conda.locks import read_lock
from wheelhouse.inputs.conda.prefix import is_prefix, read_prefix
from wheelhouse.inputs.document import Document, parsing, read_document
from wheelhouse.inputs.reader import BadInputError, Reader
from wheelhouse.model.url import scheme_of
from wheelhouse.observer import Observer

_FILE_NAME = re.compile(r"[^#]*\.(ya?ml|lock|txt)(#[\w-]+)?", re.IGNORECASE)
_PACKAGE_FILE = re.compile(r"(.*\.(?:conda|tar\.bz2))(?:#(?:sha256[:=])?([0-9a-f]{64}))?")
_PYTHON_SPEC = re.compile(r"(?:.*::)?python\s*(?:==?|\s)\s*(\d\.\d+)(?:\.[\d*]+|\*)?(?:[=\s]\S+)?")


def read_conda_document(document: Document, reader: Reader) -> Environment:
    kind = document.kind
    with parsing(kind):
        if kind == "environment.yml":
            return read_environment_yml(document, reader)
        if kind in ("conda-lock.yml", "pixi.lock"):
            return read_lock(document, reader)
        if kind in ("conda list", "requirements"):
            return read_list(document, reader)
    raise BadInputError(f"this is a {kind}, which lists no conda packages; pass it to -r")


def read_conda_value(value: str, reader: Reader) -> Environment:
    """Read one value of --conda: a prefix, a file or a match spec."""
    if is_prefix(value):
        return read_prefix(Path(value).expanduser(), reader)
    if package := _PACKAGE_FILE.fullmatch(value):
        return Environment(
            "--conda", locked=[locked_package(package[1], "--conda", Path(), "", {"sha256": package[2]})]
        )
    if "::" in value or not (_FILE_NAME.fullmatch(value) or os.path.isfile(value) or re.search(r"[/\\]", value)):
        return Environment("--conda", specs=[Spec(value, "--conda")])
    if scheme_of(value):
        raise BadInputError("a file at a URL cannot be read here; download it first")
    if os.path.isdir(value):
        raise BadInputError("this folder has no conda-meta, so it is not a conda environment; specify a file in it")
    path, fragment = value, ""
    if "#" in value and not os.path.isfile(value):
        path, _, fragment = value.rpartition("#")
    document = read_document(Path(path).expanduser(), reader)
    return read_conda_document(msgspec.structs.replace(document, fragment=fragment), reader)


def python_pinned_by(values: Iterable[str]) -> str | None:
    """Return the version of Python that the values of --conda pin. Their faults are reported later."""
    reader, found = Reader(Observer()), None
    for value in values:
        with reader.at(value):
            found = pinned_python(read_conda_value(value, reader)) or found
    return found


def pinned_python(environment: Environment) -> str | None:
    """Return the minor version of Python that it pins, such as "3.12"."""
    for spec in environment.specs:
        if pin := _PYTHON_SPEC.fullmatch(spec.text):
            return pin[1]
    versions = {".".join(package.version.split(".")[:2]) for package in environment.locked if package.name == "python"}
    return versions.pop() if len(versions) == 1 else None
