"""How an option is declared. The one declaration gives its flag, its key in the settings and its library argument."""

import dataclasses
import enum
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, cast, dataclass_transform

import msgspec

T = TypeVar("T")
_YES, _NO = ("y", "yes", "t", "true", "on", "1"), ("n", "no", "f", "false", "off", "0")


class Layer(msgspec.Struct, frozen=True):
    """One place that values come from, as far as it bears on how they are read."""

    name: str
    folder: Path | None = None  # a settings file's, where its relative paths start
    expand: Callable[[str], str] = str  # fills in ${NAME}
    origin_of: Callable[[str], str] | None = None  # the file and line of some text
    all_text: bool = False  # as in pip's settings, which have no other type


class BadValueError(Exception):
    """Each argument is one problem, in words that follow the option's name."""


ValueType = Callable[[Any, Layer], T]


class Scope(enum.Enum):
    """What the job record does with an option of `lock` or `bundle`."""

    INHERITED = enum.auto()  # it is recorded, and --add uses it again
    REMEMBERED = enum.auto()  # it stays in the record after --add, which keeps its result and does not use it again
    REPORTED = enum.auto()  # only this run's record has it
    UNRECORDED = enum.auto()  # it grants trust, holds a secret, or only says how this run works


class Option(msgspec.Struct, frozen=True):
    value_type: ValueType[Any]
    flags: tuple[str, ...]  # none: the command line has it as an argument, or not at all
    metavar: str | None
    help: str | None
    repeats: bool = False
    pip: str = ""  # pip's name for the same setting
    section: str = ""  # its table in the settings file
    in_file: bool = True
    adds_to_file: bool = False  # the caller's list does not replace the file's
    last_wins: bool = False  # so the list has the strongest layer last
    opposite: str = ""  # the option that says the contrary of a name; the stronger layer decides
    split: Callable[[list[str]], Iterable[str]] = list  # where one value may hold several entries
    scope: Scope = Scope.INHERITED  # so that a new restriction is kept without anyone's thinking of it
    is_place: Callable[[str], bool] = lambda text: False  # whether a text value is a path or a URL
    identity: Callable[[str], str] = str  # with --add, an entry replaces the recorded one that has the same identity
    is_table: bool = False  # its NAME=VALUE entries may also be given as a table

    def read(self, value: object, layer: Layer) -> Any:
        if not self.repeats:
            return self.value_type(value, layer)
        if self.is_table and isinstance(value, Mapping):
            value = [f"{name}={entry}" for name, entry in value.items()]
        is_list = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
        found, problems = [], list[str]()
        for number, item in enumerate(cast(Iterable[object], value) if is_list else [value], 1):
            try:
                found.append(self.value_type(item, layer))
            except BadValueError as error:
                problems += (f"(item {number}) {problem}" if is_list else problem for problem in error.args)
        if problems:
            raise BadValueError(*problems)
        return tuple(found)


@dataclass_transform(frozen_default=True, kw_only_default=True)
def option_group(declared: type[T]) -> type[T]:
    """A frozen group of options. It has no repr, which would show secrets.

    Every run makes all of these classes, so none gets a comparison or a generated docstring either.
    """
    declared.__doc__ = declared.__doc__ or declared.__name__
    return dataclass(frozen=True, kw_only=True, eq=False, repr=False)(declared)


def one(value_type: ValueType[T], flags: str = "", help: str | None = None, *, default: object, **more: Any) -> T:
    """`flags` is as --help shows it: "-o --output DIR"."""
    return cast(T, _field(value_type, flags, help, default, more))


def optional(value_type: ValueType[T], flags: str = "", help: str | None = None, **more: Any) -> T | None:
    return cast(T | None, _field(value_type, flags, help, None, more))


def required(value_type: ValueType[T], flags: str = "", help: str | None = None) -> T:
    return cast(T, _field(value_type, flags, help, dataclasses.MISSING, {}))


def many(value_type: ValueType[T], flags: str = "", help: str | None = None, **more: Any) -> tuple[T, ...]:
    return cast(tuple[T, ...], _field(value_type, flags, help, (), {**more, "repeats": True}))


def _field(
    value_type: ValueType[Any], flags: str, help: str | None, default: object, more: Mapping[str, Any]
) -> object:
    names = tuple(word for word in flags.split() if word.startswith("-"))
    metavar = " ".join(flags.split()[len(names) :]) or None
    option = Option(value_type, names, metavar, help, **more)
    return dataclasses.field(default=default, metadata={"option": option})


def options_of(record: type[Any]) -> dict[str, Option]:
    return {field.name: field.metadata["option"] for field in dataclasses.fields(record) if field.metadata}


def required_by(record: type[Any]) -> list[str]:
    return [field.name for field in dataclasses.fields(record) if field.default is dataclasses.MISSING]


def key_for(written: str, options: Mapping[str, Option]) -> str:
    """A file may spell a key as the library does or as a flag, in the singular or the plural."""
    flags = {flag[2:].replace("-", "_"): key for key, option in options.items() for flag in option.flags}
    spellings = flags | {key: key for key in options}
    spelt = written.replace("-", "_")
    for spelling in (spelt, f"{spelt}s", spelt.removesuffix("s")):
        if spelling and spelling in spellings and (spelling == spelt or options[spellings[spelling]].repeats):
            return spellings[spelling]
    import difflib

    near = difflib.get_close_matches(spelt.lower(), options, 1)
    hint = f"did you mean {near[0]}?" if near else f"the valid keys are {', '.join(sorted(options))}"
    raise BadValueError(f"is not a known setting; {hint.replace('_', '-')}")


def read_table(record: type[T], table: object, layer: Layer) -> T:
    """A record within an option, such as one of [[files]]."""
    if not isinstance(table, Mapping):
        raise BadValueError("must be a table")
    options, values, problems = options_of(record), {}, list[str]()
    for written, value in table.items():
        try:
            key = key_for(str(written), options)
            if value is not None:
                values[key] = options[key].read(value, layer)
        except BadValueError as error:
            problems += (f"{written} {problem}" for problem in error.args)
    problems += (f"needs the key {key}" for key in required_by(record) if table.get(key) is None)
    if problems:
        raise BadValueError(*problems)
    return record(**values)


def switch(flags: str = "", help: str | None = None, **more: Any) -> bool:
    return one(as_switch, flags, help, default=False, **more)


def as_switch(value: object, layer: Layer) -> bool:
    if layer.all_text and str(value).lower() in (*_YES, *_NO):
        return str(value).lower() in _YES
    if isinstance(value, bool) or (isinstance(value, int) and layer.folder is None):
        return bool(value)
    raise BadValueError("must be true or false")
