"""wheelhouse.toml, or [tool.wheelhouse] in pyproject.toml."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from wheelhouse.errors import InputError
from wheelhouse.inputs import paths
from wheelhouse.inputs.document import Document, read_document
from wheelhouse.inputs.reader import BadInputError, Reader
from wheelhouse.job.declaring import BadValueError, Layer, Option, key_for, options_of
from wheelhouse.job.network_options import NetworkOptions
from wheelhouse.job.options import LockOptions, StockOptions
from wheelhouse.job.policy_options import PolicyOptions
from wheelhouse.model.url import scheme_of
from wheelhouse.observer import Observer, Recorder

FORMAT_VERSION = 1

_NOT_OPTIONS = ("audit", "format-version", "format_version")


class SettingsFile(msgspec.Struct, frozen=True):
    path: Path
    table: dict[str, Any]
    warnings: tuple[str, ...] = ()
    text: str = ""  # of the whole file, in which a message finds a key's line

    def read(self, groups: Sequence[type], observer: Observer) -> tuple[dict[str, Any], dict[str, str]]:
        """Return the values of these groups' options, and each ${NAME} that they used."""
        reader = Reader(observer)
        for warning in self.warnings:
            observer.warn(warning)
        version = self.table.get("format-version", self.table.get("format_version", FORMAT_VERSION))
        if version != FORMAT_VERSION:
            reader.fault(str(self.path), f"its format-version is {version!r}, not {FORMAT_VERSION}; upgrade wheelhouse")
            reader.finish(f"{self.path} cannot be used")
        options = {key: option for group in groups for key, option in options_of(group).items()}
        wanted = {key for key, option in options.items() if option.in_file and not option.section}
        job = self._job_table(online=any(issubclass(group, NetworkOptions) for group in groups))
        # A slip in the job's keys is no reason to stop `audit` or `cache`.
        is_job = any(issubclass(group, LockOptions) for group in groups)
        values = self._values(job, StockOptions, wanted, reader, strict=is_job)  # it has the keys of every job
        if PolicyOptions in groups:
            if isinstance(policy := self.table.get("audit", {}), dict):
                values |= self._values(policy, PolicyOptions, set(options_of(PolicyOptions)), reader, strict=True)
            else:
                reader.fault(self.origin_of("audit"), "audit must be a table")
        reader.finish(f"{self.path} cannot be used")
        observer.detail(f"using the settings in {self.path}")
        return self._with_files_apart(values), reader.variables

    def origin_of(self, word: str) -> str:
        start = max(self.text.find("[tool.wheelhouse"), 0)
        as_key = re.compile(rf"^[ \t\[\"']*(tool\.wheelhouse\.)?(audit\.)?{re.escape(word)}[\"'\s]*[=\].]", re.M)
        position = match.start() if (match := as_key.search(self.text, start)) else self.text.find(word, start)
        return f"{self.path}:{self.text.count(chr(10), 0, position) + 1}" if position >= 0 else str(self.path)

    def _job_table(self, *, online: bool) -> dict[str, Any]:
        table = {key: value for key, value in self.table.items() if key not in _NOT_OPTIONS}
        for key, value in table.items():
            if key.replace("_", "-") == "index-for" and isinstance(value, dict):
                table[key] = [f"{name}={url}" for name, url in value.items()]
            elif key.replace("_", "-") == "find-links" and not online:  # the file may have crossed without them
                places = value if isinstance(value, list) else [value]
                table[key] = [place for place in places if paths.find(str(place), [self.path.parent])]
        return table

    def _values(
        self, table: Mapping[str, Any], record: type, wanted: set[str], reader: Reader, *, strict: bool
    ) -> dict[str, Any]:
        options: dict[str, Option] = {key: option for key, option in options_of(record).items() if option.in_file}
        layer = Layer(str(self.path), self.path.parent, reader.expand, self.origin_of)
        values: dict[str, Any] = {}
        for written, value in table.items():
            key = None
            with reader.at(origin := self.origin_of(written)):
                try:
                    if (key := key_for(written, options)) not in wanted:
                        continue
                    if key in values and not options[key].repeats:
                        raise BadValueError("is a duplicate of an earlier key with a different spelling")
                    found = options[key].read(value, layer)
                    values[key] = values[key] + found if key in values else found
                except BadValueError as error:
                    for problem in error.args if key or strict else ():
                        reader.fault(origin, f"{written} {problem}")
        return values

    def _with_files_apart(self, values: dict[str, Any]) -> dict[str, Any]:
        """Move -r and -c out of the requirements.

        `requirements` may have "-r FILE" and "-c FILE" among its items.
        """
        values, statements = dict(values), []
        for statement in values.pop("requirements", ()):
            if match := re.fullmatch(r"-([rc])\s*(.+)", statement.text):
                key = "requirement_files" if match[1] == "r" else "constraint_files"
                place = match[2] if scheme_of(match[2]) else str(self.path.parent / match[2])
                values[key] = (*values.get(key, ()), place)
            else:
                statements.append(statement)
        return {**values, "requirements": tuple(statements)} if statements else values


def chosen_settings(named: Path | None, *, no_config: bool) -> SettingsFile | None:
    """Find the settings in the current folder.

    From the working folder, never from a bundle's: what is audited does not choose its own rules.
    """
    if no_config:
        return None
    return _required(named) if named else settings_in(Path())


def settings_in(folder: Path) -> SettingsFile | None:
    """Find the settings file in a folder. wheelhouse.toml is preferred to pyproject.toml."""
    own, shared = folder / "wheelhouse.toml", folder / "pyproject.toml"
    # A pyproject.toml that does not speak of wheelhouse is not parsed, so its faults stop nothing.
    pattern = r"^[ \t]*(\[+ *tool *\. *|tool\.)?\"?wheelhouse\b"
    speaks = shared.is_file() and re.search(pattern, _document(shared, Observer()).text, re.MULTILINE)
    if not own.is_file():
        return _read(shared) if speaks else None
    settings = _required(own)
    if speaks and "tool.wheelhouse" in speaks[0]:
        warning = f"{own} is used instead of [tool.wheelhouse] in {shared}"
        return msgspec.structs.replace(settings, warnings=(*settings.warnings, warning))
    return settings


def _required(path: Path) -> SettingsFile:
    if (settings := _read(path)) is None:
        raise InputError(f"{path} has no [tool.wheelhouse] table")
    return settings


def _read(path: Path) -> SettingsFile | None:
    document = _document(path, recorder := Recorder(None))
    try:
        data = document.toml()
    except BadInputError as error:
        raise InputError(f"{path}: {error}") from None
    tool = data.get("tool", {})
    table = tool.get("wheelhouse", None if path.name == "pyproject.toml" else data) if isinstance(tool, dict) else tool
    if not isinstance(table, dict | None):
        raise InputError(f"{path}: [tool.wheelhouse] must be a table")
    return None if table is None else SettingsFile(path, table, recorder.warnings, document.text)


def _document(path: Path, observer: Observer) -> Document:
    try:
        return read_document(path, Reader(observer))
    except BadInputError as error:
        raise InputError(f"{path}: {error}") from None
