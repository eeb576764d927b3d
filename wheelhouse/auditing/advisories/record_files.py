"""Reads the files of a database of OSV records: a zip, a folder or one file, in JSON or YAML."""

import functools
import lzma
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from wheelhouse.auditing.advisories.osv import Record
from wheelhouse.auditing.findings import AuditError
from wheelhouse.host.text import decode

MAX_RECORD_BYTES = 32 * 2**20
_DEEPEST, _MOST_ALIASES = 50, 20
_MOST_INFLATION = 100
_SUFFIXES = (".json", ".yaml", ".yml")
HINT = "Get a database with `wheelhouse advisories update` on a machine that is online."
DAMAGE = (
    ValueError,
    OSError,
    RuntimeError,
    EOFError,
    msgspec.MsgspecError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
)
_DECODER = msgspec.json.Decoder(Record | list[Record])


def _is_record_name(name: str) -> bool:
    hidden = any(part.startswith(".") and part != "." for part in name.split("/"))
    return name.lower().endswith(_SUFFIXES) and not hidden


def loose_records(path: Path) -> Iterator[tuple[str, Path]]:
    """Yield the files of a database that is not a zip, each with its name within it."""

    def refuse(error: OSError) -> None:
        raise error

    if not path.is_dir():
        yield path.name, path
        return
    for folder, inner, names in os.walk(path, onerror=refuse):
        inner[:] = sorted(name for name in inner if not name.startswith("."))
        for file in (Path(folder, name) for name in sorted(names) if _is_record_name(name)):
            yield file.relative_to(path).as_posix(), file


def record_files(path: Path) -> Iterator[tuple[str, int, Callable[[], bytes]]]:
    """Yield the name and size of each file of a database, with a function that reads it."""
    try:
        if path.is_dir() or path.name.lower().endswith(_SUFFIXES):
            yield from ((name, file.stat().st_size, file.read_bytes) for name, file in loose_records(path))
        else:
            with zipfile.ZipFile(path) as archive:
                for entry in archive.infolist():
                    if _is_record_name(entry.filename):
                        yield entry.filename, entry.file_size, functools.partial(_unzipped, archive, entry)
    except (OSError, zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
        raise AuditError(f"the advisory database {path} cannot be read: {error}", hint=HINT) from None


def _unzipped(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    if entry.file_size > max(2**20, _MOST_INFLATION * entry.compress_size):
        raise ValueError(f"it unpacks to over {_MOST_INFLATION} times its size, which is not plausible for an advisory")
    with archive.open(entry) as file:  # a plain read would inflate all of it, whatever size it states
        return file.read(entry.file_size + 1)


def decode_records(name: str, raw: bytes) -> list[Record]:
    """Return the records in one file; none in a file that is well formed and is something else."""
    if name.lower().endswith(".json"):
        found = _DECODER.decode(decode(raw))
    else:
        import yaml

        try:
            _check_yaml(raw)
            found = msgspec.convert(yaml.load(raw, _yaml_loader()), Record | list[Record])
        except yaml.YAMLError as error:
            raise ValueError(str(error)) from None
    records: list[Record] = found if isinstance(found, list) else [found]
    for record in records:
        if record.affected and not record.id:
            raise ValueError("a record has no id")
        if (record.schema_version or "1").partition(".")[0] not in ("0", "1"):
            raise ValueError(f"it has schema version {record.schema_version}, and this wheelhouse reads 1.x")
    return records


def _check_yaml(raw: bytes) -> None:
    """Refuse YAML that is unsafe to load.

    Aliases of aliases can stand for any amount of data, and libyaml's composer overflows on deep nesting.
    """
    import yaml

    depth, aliases = 0, 0
    for event in yaml.parse(raw, _yaml_loader()):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        aliases += isinstance(event, yaml.AliasEvent)
        if depth > _DEEPEST or aliases > _MOST_ALIASES:
            raise ValueError(f"it is nested over {_DEEPEST} deep, or has over {_MOST_ALIASES} aliases")


@functools.cache
def _yaml_loader() -> Any:
    """Return one that leaves every scalar but null as text: as a number, version 1.10 would become 1.1."""
    import yaml

    safe = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    resolvers = {
        first: [(tag, pattern) for tag, pattern in pairs if tag.endswith(":null")]
        for first, pairs in safe.yaml_implicit_resolvers.items()
    }
    return type("TextLoader", (safe,), {"yaml_implicit_resolvers": resolvers})
