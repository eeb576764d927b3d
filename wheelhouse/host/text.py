"""From bytes to text, from text to TOML's data, and from numbers to words."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

UNREADABLE = "\ufffd"  # stands for bytes that `decode` could not read
SAVE_AS_UTF8 = "save it as UTF-8"
MAX_KEY_PARTS = 32
_KEY_PART = r"""\.[ \t]*+(?:[A-Za-z0-9_-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""


def decode(raw: bytes) -> str:
    """Decode UTF-8, UTF-16 or UTF-32. Other bytes are harmless in a comment, and are refused in a value."""
    return raw.decode(json.detect_encoding(raw), "replace")


def parse_toml(text: str) -> dict[str, Any]:
    """Parse TOML.

    Raises ValueError. tomllib's memory grows with the square of a key's length, so that is limited first.
    """
    import tomllib

    if re.search(f"(?:{_KEY_PART}){{{MAX_KEY_PARTS}}}", text):
        raise ValueError(f"a dotted key has more than the limit of {MAX_KEY_PARTS} parts")
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise ValueError("its values are nested too deeply") from None


def human_size(size: float) -> str:
    for unit in ("B", "kB", "MB"):
        if size < 999.5:
            return f"{size:.0f} {unit}" if unit != "MB" else f"{size:.1f} MB"
        size /= 1000
    return f"{size:.2f} GB"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def some_of(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def hide_values(text: str, variables: Mapping[str, str]) -> str:
    """Return a message with ${NAME} in place of each value that is long enough to be a secret."""
    for name, value in sorted(variables.items(), key=lambda item: -len(item[1])):
        if len(value) > 3:
            text = text.replace(value, f"${{{name}}}")
    return text
