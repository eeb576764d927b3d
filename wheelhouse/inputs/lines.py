"""From statements to lines and sources: variables filled in, paths found and slips repaired."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec
from packaging.specifiers import SpecifierSet

from wheelhouse.inputs import paths
from wheelhouse.inputs.characters import named, plain
from wheelhouse.inputs.document import parsing
from wheelhouse.inputs.frozen import LeftBehindError
from wheelhouse.inputs.gathering import Gathering
from wheelhouse.inputs.reader import BadInputError, Reader, quoted
from wheelhouse.inputs.requirements import pasted
from wheelhouse.inputs.requirements.line import MAX_LENGTH, Place, name_in, parse_requirement, place_in
from wheelhouse.inputs.statements import Statement
from wheelhouse.model.records import Line, Source, name_and_version


def parse_statements(statements: Iterable[Statement], reader: Reader) -> tuple[list[Line], list[Source]]:
    found = []
    for statement in statements:
        with reader.at(statement.origin):
            text = _tidied(statement, reader)
            try:
                one = parse_requirement(
                    text,
                    statement.origin,
                    statement.folders,
                    reader,
                    hashes=statement.hashes,
                    editable=statement.editable,
                )
            except LeftBehindError as error:
                reader.suggested_arguments += [] if statement.hashes else [error.words]
                raise
            if isinstance(one, Source):
                one = msgspec.structs.replace(one, extras=one.extras | statement.extras)
            elif statement.any_of or statement.allows_pre:
                one = _with_poetrys_terms(one, statement)
            if statement.file:
                one = msgspec.structs.replace(
                    one, url=parse_requirement(statement.file, statement.origin, statement.folders, reader).url or ""
                )
            found.append(one)
    sources = [source for source in found if isinstance(source, Source)]
    return [line for line in found if isinstance(line, Line)], sources


def _tidied(statement: Statement, reader: Reader) -> str:
    """Apply the repairs that a requirement needs on the command line, in TOML and in a requirements file."""
    text = statement.text.strip()
    if text != plain(text) and not any(paths.names_a_file(text, folder) for folder in statement.folders):
        odd = named("".join(character for character in text if plain(character) != character))
        text = plain(text).strip()
        reader.repaired(statement.origin, "an invisible or look-alike character", f"read {quoted(text)} ({odd})")
    if not text:
        raise BadInputError("a requirement is empty")
    return pasted.unwrapped(text, statement.origin, reader)


def lines_only(statements: Iterable[Statement], role: str, reader: Reader) -> list[Line]:
    lines, sources = parse_statements(statements, reader)
    for source in sources:
        reader.fault(source.origin, f"a source project cannot be {role}; pass it as a requirement")
    return lines


def _with_poetrys_terms(line: Line, statement: Statement) -> Line:
    if statement.allows_pre:  # a specifier that names a pre-release admits them all
        line.requirement.specifier &= ">=0.dev0"
    with parsing("constraint"):
        return msgspec.structs.replace(line, any_of=tuple(map(SpecifierSet, statement.any_of)))


def placed_by_projects(gathering: Gathering, reader: Reader) -> tuple[list[Line], list[Source]]:
    """Return the wheels and the sources that projects name for their packages. What is surely needed goes first."""
    needs = [statement for statement in gathering.stated.needs if " @ " in statement.text]
    lines, sources = parse_statements(needs, reader)
    taken = {name_in(statement.text) for statement in (*needs, *gathering.stated.roots) if " @ " in statement.text}
    for statement in gathering.stated.placements:
        if (place := place_in(statement, reader)) and place.name:
            files, folders = parse_statements([statement], reader.quiet())
            lines += [line for line in files if line.name not in taken]
            # One that is not there is no fault until it is needed, and even then no reason to ask an index.
            sources += folders or (
                [] if files else [Source(_absent(place, statement), statement.origin, name_in(place.name))]
            )
    return lines, sources


def _absent(place: Place, statement: Statement) -> str:
    return paths.file_url(Path(*statement.folders[-1:], place.path)) if place.is_local else place.location


def without_left_behind(
    roots: list[Statement], given: Sequence[Statement], overridden: set[str], excluded: frozenset[str], reader: Reader
) -> list[Statement]:
    """Drop a line whose path does not exist, if the command line names its package."""
    named = {name_in(statement.text) or _wheels_name(statement) for statement in given}
    kept = []
    for statement in roots:
        name = name_in(statement.text) if " @ " in statement.text and statement not in given else ""
        place = place_in(statement, reader) if name and (name in named or name in overridden | excluded) else None
        if not (place and place.is_local and paths.find(place.path, statement.folders) is None):
            kept.append(statement)
        elif name in overridden:
            kept.append(Statement(name + (f" ; {place.marker}" if place.marker else ""), statement.origin, ()))
    return kept


def _wheels_name(statement: Statement) -> str:
    return (name_and_version(Place(statement.text[:MAX_LENGTH]).filename) or ("",))[0]
