"""Spells options as the job record holds them. It goes by their declarations, and knows none by name."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

from wheelhouse.host.text import hide_values
from wheelhouse.job.declaring import Option, Scope
from wheelhouse.job.values import Cooldown
from wheelhouse.model.job_record import LOCAL, RecordedValue
from wheelhouse.model.tokens import without_tokens
from wheelhouse.model.url import Url

# An address, or a line of sources.list with no options. A file of settings could name local files, or grant trust.
_RECORDABLE = re.compile(r"(?P<start>deb )?(?P<url>(?:https?://|\$\{)\S+)(?<!\.repo)(?P<suites>(?: [\w./-]+)*)")


def record_options(
    values: Mapping[str, object], declared: Mapping[str, Option], variables: Mapping[str, str]
) -> dict[str, RecordedValue]:
    return {
        key: record_value(values[key], option, variables)
        for key, option in declared.items()
        if key in values and option.scope is not Scope.UNRECORDED
    }


def record_value(value: object, option: Option, variables: Mapping[str, str]) -> RecordedValue:
    if isinstance(value, bool):
        return value
    if not option.repeats:
        return _spelt(value, option, variables)
    assert isinstance(value, tuple)
    is_text = all(isinstance(entry, str) for entry in value)
    entries = [_spelt(entry, option, variables) for entry in (option.split([*value]) if is_text else value)]
    if option.last_wins:
        return tuple(reversed(dict.fromkeys(reversed(entries))))
    return tuple(dict.fromkeys(entries))


def record_place(place: str, variables: Mapping[str, str]) -> str:
    """Return the place with no login, and with ${NAME} for each secret. LOCAL for all that is not on the web."""
    if not (match := _RECORDABLE.fullmatch(" ".join(place.partition("#")[0].split()))):
        return LOCAL
    address, has_query, _ = Url(hide_values(match["url"], variables)).plain.partition("?")
    return f"{match['start'] or ''}{without_tokens(address)}{'?${QUERY}' if has_query else ''}{match['suites']}"


def _spelt(value: object, option: Option, variables: Mapping[str, str]) -> str:
    if isinstance(value, tuple):
        return "=".join(_spelt(part, option, variables) for part in value)
    if isinstance(value, Url):
        return record_place(value.revealed, variables)
    if isinstance(value, Path):
        return LOCAL
    if isinstance(value, Cooldown):
        return f"P{value.days}D"
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat().replace("+00:00", "Z")
    if isinstance(value, str) and option.is_place(value):
        return record_place(value, variables)
    return str(value)
