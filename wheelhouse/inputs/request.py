"""Gathers every input into one Request."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypedDict

from packaging.utils import canonicalize_name

from wheelhouse.errors import InputError, UsageError
from wheelhouse.inputs.requirement import parse_line
from wheelhouse.inputs.requirements_file import read_requirements
from wheelhouse.model import Line, Request
from wheelhouse.observer import Observer


class InputOptions(TypedDict, total=False):
    requirement_files: Sequence[str | os.PathLike[str]]
    constraint_files: Sequence[str | os.PathLike[str]]
    overrides: Sequence[str]
    exclude: Sequence[str]
    no_deps: bool


def read_request(requirements: Iterable[str | os.PathLike[str]], options: InputOptions, observer: Observer) -> Request:
    problems: list[str] = []

    def given(texts: Iterable[str | os.PathLike[str]], origin: str) -> list[Line]:
        lines = []
        for text in texts:
            try:
                lines.append(parse_line(os.fspath(text), origin, Path()))
            except ValueError as error:
                problems.append(f"{origin}: {error}")
        return lines

    def filed(paths: Iterable[str | os.PathLike[str]]) -> list[Line]:
        return [line for path in paths for line in read_requirements(Path(path), problems)]

    request = Request(
        roots=(*given(requirements, "the command line"), *filed(options.get("requirement_files", ()))),
        constraints=tuple(filed(options.get("constraint_files", ()))),
        overrides=tuple(given(options.get("overrides", ()), "--override")),
        excluded=frozenset(map(canonicalize_name, options.get("exclude", ()))),
        no_deps=options.get("no_deps", False),
    )
    if problems:
        raise InputError("the requirements cannot be read", problems)
    if not request.roots:
        raise UsageError("there are no requirements", hint="Name packages, or a file with -r.")
    return request
