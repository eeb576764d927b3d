"""`--add`: joins the options that a base recorded to those of this run.

A base may come from someone else. So a recorded value is used only if this run could have recorded the same
text: then it names no local file and no variable, and holds no login.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

import msgspec

from wheelhouse.errors import BundleError, UsageError
from wheelhouse.job.declaring import BadValueError, Layer, Option, Scope, options_of
from wheelhouse.job.network_options import UNKNOWN_INDEX
from wheelhouse.job.options import BundleOptions
from wheelhouse.job.recording import record_options, record_place, record_value
from wheelhouse.model.job_record import RecordedValue, is_unrecorded
from wheelhouse.model.url import PLACEHOLDER, Url

_BASE = Layer("the base")
_INDEXES = ("index_url", "extra_index_urls", "index_for", "supplemental_index_urls")


class Inheritance(msgspec.Struct, frozen=True):
    values: Mapping[str, Any] = {}  # of the options, with what was inherited
    record: Mapping[str, RecordedValue] = {}  # the same, for the new job record
    unchanged: frozenset[str] = frozenset()  # the options that only the base gives
    lost: Mapping[str, Sequence[str]] = {}  # the entries whose place is not recorded

    def insist_on(self, *keys: str) -> None:
        """Raise if the base bundle had a location for one of these options, and the user has not given it again."""
        if problems := [f"{flag_of(key)} {entry}" for key in keys for entry in self.lost.get(key, ())]:
            raise UsageError(
                "the base bundle was made with these options, but local paths and secrets are not recorded",
                problems,
                "Pass these options again, with their paths or URLs.",
            )


def flag_of(key: str) -> str:
    option = options_of(BundleOptions).get(key)
    return next((flag for flag in option.flags if flag.startswith("--")), key) if option else key


def entries_of(value: RecordedValue) -> tuple[str, ...]:
    """Return the entries that record an option's value.

    A switch has one empty entry if it is on.
    """
    if isinstance(value, bool):
        return ("",) if value else ()
    return (value,) if isinstance(value, str) else value


def inherit(
    base: Mapping[str, RecordedValue],
    own: Mapping[str, Any],
    declared: Mapping[str, Option],
    variables: Mapping[str, str],
) -> Inheritance:
    """Combine this run's options with the recorded ones.

    `own` has this run's values. With an empty `base`, this only records them.
    """
    if unknown := sorted(base.keys() - options_of(BundleOptions).keys()):
        raise BundleError("the base bundle was made with unknown options", unknown, "Use a newer wheelhouse.")
    stated = record_options(own, declared, variables)
    values, record, lost = dict(own), dict(stated), dict[str, list[str]]()
    for key, option in declared.items():
        if key not in base or option.scope not in (Scope.INHERITED, Scope.REMEMBERED):
            continue
        if option.repeats:
            kept = _surviving(key, option, entries_of(base[key]), stated)
            record[key] = (*kept, *entries_of(stated.get(key, ())))
        elif key in stated or (key == "no_index" and any(map(stated.get, _INDEXES))):
            continue
        else:
            record[key], kept = base[key], entries_of(base[key])
        if option.scope is Scope.INHERITED:
            found = {entry: _read(key, option, entry) for entry in kept}
            usable = tuple(value for value in found.values() if value is not None)
            lost[key] = [entry for entry, value in found.items() if value is None]
            if usable:
                values[key] = (*usable, *own.get(key, ())) if option.repeats else usable[0]
    unchanged = frozenset(key for key in record if not stated.get(key))
    return Inheritance(values, record, unchanged, {key: entries for key, entries in lost.items() if entries})


def find_lost_indexes(inheritance: Inheritance, values: dict[str, Any], variables: Mapping[str, str]) -> None:
    """Match the base's unrecorded indexes to those that the user or pip's settings name now, and complete `values`.

    Raises if one is missing that any project may have come from.
    """
    lost = inheritance.lost
    named = [values.get("index_url"), *values.get("extra_index_urls", ()), *values.get("supplemental_index_urls", ())]
    named += [url for _, url in values.get("index_for", ())]

    def matches(entry: str, among: Iterable[Url | None] = named) -> list[Url]:
        return [url for url in among if url and _shape(record_place(url.revealed, variables)) == _shape(entry)]

    for entry in lost.get("index_for", ()):
        name, _, place = entry.partition("=")
        found = matches(place) if "://" in place else []  # one folder cannot be told from another
        values["index_for"] = (
            (name, found[0] if len(set(found)) == 1 else UNKNOWN_INDEX),
            *values.get("index_for", ()),
        )
    for entry in lost.get("index_not_for", ()):
        name, _, place = entry.partition("=")
        values["index_not_for"] = (*values.get("index_not_for", ()), *((name, url) for url in matches(place)))
    for entry in lost.get("missing_if_403", ()):
        values["missing_if_403"] = (*values.get("missing_if_403", ()), *matches(entry))
    missing = {
        "index_url": [one for one in lost.get("index_url", ()) if not matches(one, [values.get("index_url")])],
        "extra_index_urls": [
            one for one in lost.get("extra_index_urls", ()) if not matches(one, values.get("extra_index_urls", ()))
        ],
    }
    if not values.get("no_index"):
        Inheritance(lost=missing).insist_on(*missing)


def _surviving(
    key: str, option: Option, recorded: Sequence[str], stated: Mapping[str, RecordedValue]
) -> tuple[str, ...]:
    """Return the recorded entries that this run does not replace."""
    own, contrary = entries_of(stated.get(key, ())), entries_of(stated.get(option.opposite, ()))
    if ":all:" in contrary:
        return ()
    identities = {_shape(option.identity(entry)) for entry in (*own, *contrary)}
    new = [entry for entry in own if entry not in recorded]

    def is_replaced(entry: str) -> bool:
        if _shape(option.identity(entry)) in identities:
            return True
        return option.scope is Scope.INHERITED and is_unrecorded(entry) and any(_renews(one, entry) for one in new)

    return tuple(entry for entry in recorded if not is_replaced(entry))


def _renews(new: str, lost: str) -> bool:
    """Return whether a new entry gives the place that a recorded one lacks."""
    if match := re.match(r"([\w.*?!\[\]-]+)=", lost):
        name, _, place = new.partition("=")
        return fnmatchcase(match[1], name) and Url(match.string[match.end() :]).host in ("", Url(place).host)
    host = Url(lost.removeprefix("deb ")).host
    return not host or "${" in host or host == Url(new.removeprefix("deb ")).host


def _shape(entry: str) -> str:
    """Return a key that is equal for two spellings of one location, whatever its variables are called."""
    return PLACEHOLDER.sub("${}", entry)


def _read(key: str, option: Option, entry: str) -> Any:
    """Return the value of a recorded entry, or None if it lacks its place or must not be used."""
    if is_unrecorded(entry):
        return None
    try:
        value = option.value_type(entry or True, _BASE)
    except BadValueError as error:
        raise BundleError(f"the job record of the base bundle is damaged: {flag_of(key)} {error.args[0]}") from None
    again = record_value((value,) if option.repeats else value, option, {})
    return value if entries_of(again) == (entry,) else None
