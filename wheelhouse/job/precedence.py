"""Where each option's value comes from. For every verb the order is the same:

1. the caller: the command line, or the library's arguments
2. the settings file
3. the job's input files, such as -i in requirements.txt
4. with --add, the base's job record
5. pip's settings
6. the default

The first that speaks decides. In a list, 3, 4 and 5 add to what 1 or 2 says, as in pip.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

from wheelhouse.errors import UsageError
from wheelhouse.host.text import hide_values
from wheelhouse.job import pip_config
from wheelhouse.job.declaring import BadValueError, Layer, Option, options_of
from wheelhouse.job.inheritance import Inheritance, find_lost_indexes, inherit
from wheelhouse.job.network_options import IndexOptions, NetworkOptions
from wheelhouse.job.options import LockOptions
from wheelhouse.job.settings_file import SettingsFile, chosen_settings
from wheelhouse.job.values import project_names
from wheelhouse.model.job_record import RecordedValue
from wheelhouse.model.url import Url, is_loopback, local_path, redact
from wheelhouse.observer import Observer

R = TypeVar("R")

_CALLER = Layer("the options")
_INPUTS = Layer("the input files")
_OF_INDEXES = ("index_url", "extra_index_urls", "index_for")
_REQUIREMENTS = ("requirements", "requirement_files", "editable")


def read_options(record: type[R], given: Mapping[str, object], observer: Observer, *shared: type) -> R:
    return Precedence(record, given, observer, shared).settle()


class Precedence(Generic[R]):
    def __init__(
        self, record: type[R], given: Mapping[str, object], observer: Observer, shared: Sequence[type]
    ) -> None:
        """Collect the layers of options.

        Only the options of the `shared` groups are looked for beyond `given`: a job's -o is not that of `merge`.
        """
        self._record, self._observer = record, observer
        self._options = options_of(record)
        if unknown := sorted(given.keys() - self._options.keys()):
            raise TypeError(f"unknown options: {', '.join(unknown)}")
        self._shared = {key for group in shared for key in options_of(group)}
        self._uses_network = any(issubclass(group, NetworkOptions) for group in shared)
        self._variables: dict[str, str] = {}
        self._problems: list[str] = []
        self._values = self._from_caller(given)
        self.settings: SettingsFile | None = None
        self.inheritance = Inheritance()  # of a job, once it is settled
        self.own_places: list[str] = []  # the text of each value that a layer other than the base gave
        if shared:
            self.settings = chosen_settings(self._values.get("config"), no_config=self._values.get("no_config", False))
        if self.settings:
            self._add_settings(self.settings, shared)

    def stated(self, base: Mapping[str, RecordedValue] | None = None) -> R:
        """Return what the caller and the settings file say, and `base` if it is given. The input files need no more."""
        self._raise_problems()
        values = inherit(base, self._values, self._options, self._variables).values if base else self._values
        return self._record(**values)

    def settle(
        self,
        inputs: Mapping[str, object] | None = None,
        variables: Mapping[str, str] | None = None,
        base: Mapping[str, RecordedValue] | None = None,
    ) -> R:
        """Return the final options.

        `inputs` has what the input files set, `variables` each ${NAME} that they used, and `base` the job record.
        """
        self._variables |= variables or {}
        values = dict(self._values)
        for key, value in (inputs or {}).items():
            self._add(values, key, value, _INPUTS)
        if issubclass(self._record, LockOptions):
            self.own_places = [*_texts_in(tuple(values.values()))]
            self.inheritance = inherit(base or {}, values, self._options, self._variables)
            values = dict(self.inheritance.values)
        if self._uses_network:
            self._add_pip(values)
        if base:
            self.own_places += [] if values.get("isolated") else [one.value for one in pip_config.settings().values()]
            find_lost_indexes(self.inheritance, values, self._variables)
        if "variables" in self._options:
            values["variables"] = dict(self._variables)
        if self._uses_network and isinstance(options := self._record(**values), IndexOptions):
            self._problems += _contradictions(options)
            self._warn_of_plain_http(options)
        self._raise_problems()
        return self._record(**values)

    def _from_caller(self, given: Mapping[str, object]) -> dict[str, Any]:
        values: dict[str, Any] = {}
        if given.get("variables"):  # first, as they are hidden in whatever is said of the others
            self._add(values, "variables", given["variables"], _CALLER)
            self._variables |= values.get("variables", {})
        for key, value in given.items():
            # An empty variable in a script's `--cert "$CA"` means no option; in `--signers "$KEYS"` it must not.
            is_blank = value == "" and (self._options[key].pip or key in ("config", "cache_dir", "output"))
            if value is not None and not is_blank:
                self._add(values, key, value, _CALLER)
        return values

    def _add_settings(self, settings: SettingsFile, shared: Sequence[type]) -> None:
        filed, variables = settings.read(shared, self._observer)
        self._variables |= variables
        if any(map(self._values.get, _REQUIREMENTS)) and any(map(filed.get, _REQUIREMENTS)):
            self._observer.warn(
                f"{settings.path}: its requirements are ignored, because others were given; its options still apply"
            )
            filed = {
                key: value
                for key, value in filed.items()
                if key not in (*_REQUIREMENTS, "extras", "all_extras", "groups")
            }
        for key, value in filed.items():
            if key not in self._values:
                self._values[key] = value
                self._tell(key, value, str(settings.path))
            elif self._options[key].adds_to_file:
                self._values[key] = value + self._values[key]

    def _add_pip(self, values: dict[str, Any]) -> None:
        pip = {} if values.get("isolated") else pip_config.settings()
        if constraint := pip.get("constraint"):
            self._observer.detail(f"constraint: {self._shown(constraint.value)} (from {constraint.source})")
        for key, option in self._options.items():
            if key in self._shared and option.pip in pip and not (key in _OF_INDEXES and values.get("no_index")):
                text, source = pip[option.pip]
                for word in text.split() if option.repeats else [text]:
                    if key in ("find_links", "extra_index_urls") and _is_missing_folder(word):
                        self._observer.warn(f"{option.pip} {word} (from {source}) does not exist, and is skipped")
                    else:
                        self._add(values, key, word, Layer(source, all_text=True))
        if "index_url" in self._shared and not (values.get("no_index") or "index_url" in values or self._problems):
            self._add(values, "index_url", pip_config.default_index(), Layer("pip's default"))

    def _add(self, values: dict[str, Any], key: str, value: object, layer: Layer) -> None:
        """Add a layer that is weaker than those so far."""
        option = self._options[key]
        if key in values and not option.repeats:
            return
        try:
            found = option.read(value, layer)
        except BadValueError as error:
            self._problems += (f"{self._described(key, option, value, layer)} {problem}" for problem in error.args)
            return
        self._tell(key, value, layer.name)
        if option.opposite and layer is not _CALLER:  # the stronger layer decides for a name that both have
            decided = {*project_names(values.get(option.opposite, ()))} - {":none:"}
            found = tuple(name for name in project_names(found) if name not in decided)
        if option.repeats:
            found = found + values.get(key, ()) if option.last_wins else values.get(key, ()) + found
        values[key] = found

    def _tell(self, key: str, value: object, source: str) -> None:
        if self._options[key].pip and value != ():
            self._observer.detail(f"{self._options[key].pip}: {self._shown(value)} (from {source})")

    def _described(self, key: str, option: Option, value: object, layer: Layer) -> str:
        if layer is not _CALLER:
            return f"{option.pip or key} {self._shown(value)} (from {layer.name})"
        name = next((flag for flag in option.flags if flag.startswith("--")), key)
        return f"{name} {self._shown(value)}" if isinstance(value, str | Path | int | float) else name

    def _shown(self, value: object) -> str:
        items = value if isinstance(value, list | tuple) else [value]
        return " ".join(redact(str(Url(hide_values(str(item), self._variables)))) for item in items)

    def _warn_of_plain_http(self, options: IndexOptions) -> None:
        for origin in dict.fromkeys(url.origin for url in options.places if url.scheme == "http"):
            if not is_loopback(origin[1]) and not options.trusts(origin):
                host = self._shown(origin[1])
                self._observer.warn(f"{host} uses plain HTTP, which is not secure; to accept that, use --trusted-host")

    def _raise_problems(self) -> None:
        if self._problems:
            raise UsageError(
                "the options are not valid", (hide_values(text, self._variables) for text in self._problems)
            )


def _is_missing_folder(word: str) -> bool:
    path = local_path(word) or (None if ":" in word[2:] else Path(os.path.expanduser(word)))
    return path is not None and not path.exists()


def _contradictions(options: IndexOptions) -> Iterator[str]:
    if options.offline and (options.refresh or options.no_cache_dir):
        yield "--offline needs the cache, so it cannot be used with --refresh or --no-cache-dir"
    known = {url.plain for url in options.places}
    for url in options.missing_if_403:
        if options.indexes and url.plain not in known:
            yield f"--missing-if-403 {url} does not match any configured index"


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, tuple):
        for part in value:
            yield from _texts_in(part)
    elif isinstance(value, str | Url):
        yield str(value)
