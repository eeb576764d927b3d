"""Gathers every input into one Request."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypedDict

from packaging.utils import canonicalize_name

from wheelhouse.errors import UsageError
from wheelhouse.inputs.document import open_document
from wheelhouse.inputs.reader import Reader
from wheelhouse.inputs.requirement import parse_requirement
from wheelhouse.inputs.requirements_file import RequirementsFile
from wheelhouse.model import Line, Request, Source
from wheelhouse.observer import Observer


class InputOptions(TypedDict, total=False):
    requirement_files: Sequence[str | os.PathLike[str]]
    constraint_files: Sequence[str | os.PathLike[str]]
    overrides: Sequence[str]
    exclude: Sequence[str]
    no_deps: bool


def read_request(requirements: Iterable[str | os.PathLike[str]], options: InputOptions, observer: Observer) -> Request:
    reader = Reader(observer)

    def given(texts: Iterable[str | os.PathLike[str]], origin: str) -> list[Line]:
        found = []
        for text in texts:
            with reader.at(origin):
                found.append(parse_requirement(os.fspath(text), origin, [Path()], reader))
        return lines(found)

    def filed(paths: Iterable[str | os.PathLike[str]]) -> list[Line]:
        file, found = RequirementsFile(reader), []
        for path in paths:
            with reader.at(os.fspath(path)):
                file.read(open_document(os.fspath(path), reader))
        for each in file.statements:
            with reader.at(each.origin):
                folders = [Path(), each.folder]
                found.append(parse_requirement(each.text, each.origin, folders, reader, hashes=each.hashes))
        return lines(found)

    def lines(found: list[Line | Source]) -> list[Line]:
        sources.extend(each for each in found if isinstance(each, Source))
        return [each for each in found if isinstance(each, Line)]

    sources: list[Source] = []
    request = Request(
        roots=(*given(requirements, "the command line"), *filed(options.get("requirement_files", ()))),
        constraints=tuple(filed(options.get("constraint_files", ()))),
        overrides=tuple(given(options.get("overrides", ()), "--override")),
        excluded=frozenset(map(canonicalize_name, options.get("exclude", ()))),
        no_deps=options.get("no_deps", False),
        sources=tuple(sources),
    )
    reader.finish("the requirements cannot be read")
    if not request.roots and not sources:
        raise UsageError("there are no requirements", hint="Name packages, or a file with -r.")
    return request
