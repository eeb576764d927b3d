"""A requirements file, seen as a lock: every line is an entry, pinned or not."""

import contextlib
import re
from pathlib import Path

import msgspec
from packaging.utils import canonicalize_name, parse_sdist_filename, parse_wheel_filename

from wheelhouse.host.git import is_commit, split_revision
from wheelhouse.inputs.document import Document
from wheelhouse.inputs.locks.records import Lock, LockEntry
from wheelhouse.inputs.reader import BadInputError, Reader
from wheelhouse.inputs.requirements.file import RequirementsFile
from wheelhouse.inputs.requirements.line import MAX_LENGTH, Place
from wheelhouse.inputs.requirements.repairs import read_named
from wheelhouse.inputs.statements import Statement
from wheelhouse.model.url import scheme_of


def read(document: Document, reader: Reader) -> Lock:
    file = RequirementsFile(reader).read(document)
    places = tuple(
        setting.value for setting in file.settings if setting.key in ("index_url", "extra_index_urls", "find_links")
    )
    urls = tuple(place for place in places if scheme_of(place) or "${" in place)
    entries, needs = [], dict[str, list[str]]()
    for statement in file.statements:
        if not statement.is_constraint:
            with reader.at(statement.origin):
                entries.append(entry := _entry(statement, urls, reader))
                for asker in statement.via:
                    needs.setdefault(canonicalize_name(asker), []).append(entry.name)
    linked = (msgspec.structs.replace(entry, dependencies=tuple(needs.get(entry.name, ()))) for entry in entries)
    settings = tuple(setting for setting in file.settings if setting.value in urls)
    return Lock(document.path or Path(document.name), "requirements", tuple(linked), settings=settings)


def _entry(statement: Statement, indexes: tuple[str, ...], reader: Reader) -> LockEntry:
    if len(statement.text) > MAX_LENGTH:
        raise BadInputError(f"the requirement is longer than the limit of {MAX_LENGTH} characters")
    place = Place(statement.text, editable=statement.editable)
    if place.is_one:
        return _placed(place, statement)
    requirement = read_named(reader.expand(statement.text), statement.origin, reader, statement.text)
    pins = [
        clause.version
        for clause in requirement.specifier
        if clause.operator in ("==", "===") and "*" not in clause.version
    ]
    return LockEntry(
        name=canonicalize_name(requirement.name),
        version=pins[0] if pins else None,
        specifier=str(requirement.specifier),
        hashes=statement.hashes,
        marker=str(requirement.marker) if requirement.marker else None,
        urls=indexes,
        extras=tuple(sorted(map(canonicalize_name, requirement.extras))),
        origin=statement.origin,
    )


def _placed(place: Place, statement: Statement) -> LockEntry:
    name, version, revision = place.name or "", None, None
    if place.location.startswith("git+"):
        revision = split_revision(place.location)[1] or None
    else:
        with contextlib.suppress(ValueError):
            parse = parse_wheel_filename if place.filename.endswith(".whl") else parse_sdist_filename
            stated, number = parse(place.filename)[:2]
            if canonicalize_name(name or stated) == stated:
                name, version = stated, str(number)
    direct = place.location + (f"#{place.fragment}" if place.fragment else "")
    inline = re.findall(r"(?:^|&)(md5|sha\d+)=([0-9a-f]+)", place.fragment.lower())
    return LockEntry(
        name=canonicalize_name(name),
        version=version,
        specifier=f"=={version}" if version else "",
        hashes=statement.hashes | {f"{algorithm}:{digest}" for algorithm, digest in inline},
        marker=place.marker or None,
        urls=(direct,) if scheme_of(direct) or "${" in direct else (),
        filenames=(place.filename,) if version else (),
        git_ref=revision,
        git_commit=revision if is_commit(revision) else None,
        origin=statement.origin,
        direct=direct,
    )
