"""From the bytes of a file, in whatever encoding it was saved, to text."""

import codecs
import contextlib
import re
from collections.abc import Callable
from pathlib import Path

from wheelhouse.inputs.characters import plain, without_comment
from wheelhouse.inputs.paths import names_a_file
from wheelhouse.inputs.reader import BadInputError

# UTF-32 goes first: its little-endian mark begins with that of UTF-16.
_WIDE = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_LEGACY = ("cp1252", "gb18030", "cp950", "cp932", "cp949", "cp1251", "cp1250")
_ARCHIVES = (b"PK\x03\x04", b"\x1f\x8b", b"%PDF", b"\xd0\xcf\x11\xe0", b"{\\rtf", b"\x7fELF", b"\x89PNG")
_NOT_TEXT = "this is not a plain text file; save it as text, or name a wheel or sdist without -r"
_MAX_GUESSES = 2000
_BYTE_PAIR = re.compile(rb"[\t\r\n -~]{2}")


def decode(data: bytes, folder: Path, warn: Callable[[str], None]) -> str:
    """The text, with "\\n" at the end of each line."""
    if data.startswith(_ARCHIVES):
        raise BadInputError(_NOT_TEXT)
    data = data.removeprefix(codecs.BOM_UTF8)
    is_wide = b"\0" in data or data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = _wide(data, folder, warn) if is_wide else _narrow(data, folder, warn)
    if "\0" in text:
        raise BadInputError(_NOT_TEXT)
    return re.sub(r"\r\r\n|\r\n?", "\n", text).removeprefix("\ufeff").removesuffix("\x1a")


def _wide(data: bytes, folder: Path, warn: Callable[[str], None]) -> str:
    marked = next((codec for codec in _WIDE if data.startswith("\ufeff".encode(codec))), None)
    for codec in [marked] if marked else _WIDE:
        with contextlib.suppress(UnicodeError):
            text = data.decode(codec).removeprefix("\ufeff")
            starts = {line[0] for line in re.split(r"[\r\n]+", text) if line}
            # Two ASCII bytes decode as one Chinese character, and so does one in the wrong byte order.
            if not any(_BYTE_PAIR.fullmatch(each.encode(codec)) for each in starts):
                if marked:
                    return text
                if any(map(str.isascii, starts)) and "\0" not in text:
                    warn(f"read as {codec.upper()}, though it has no byte order mark")
                    return text
    if b"\0\0" in data or marked not in (None, "utf-16-le"):
        raise BadInputError(_NOT_TEXT if not marked else f"this {marked.upper()} file is damaged; save it as UTF-8")
    text = _mixed(data, folder)
    if "\0" not in text:
        warn("only part of it is UTF-16, as after >> in PowerShell; each line was read in its own encoding")
    return text


def _mixed(data: bytes, folder: Path) -> str:
    wide_line = re.compile(rb"(?:\xff\xfe)?((?=[^\0]\0)(?:..)*?(?:\n\0|\Z))", re.DOTALL)
    narrow_line = re.compile(rb"[^\n]*\n?")
    lines, position = [], 0
    while position < len(data):
        if match := wide_line.match(data, position):
            lines.append(match[1].decode("utf-16-le", "replace"))
        elif match := narrow_line.match(data, position):
            if b"\0" in match[0]:
                number = len(lines) + 1
                raise BadInputError(f"line {number} is not text, or changes its encoding midway; save it as UTF-8")
            lines.append(_line(match[0], folder))
        position = match.end() if match else len(data)
    return "".join(lines)


def _narrow(data: bytes, folder: Path, warn: Callable[[str], None]) -> str:
    with contextlib.suppress(UnicodeError):
        return data.decode()
    if declared := re.match(rb"(?:.*\n)??#.*?coding[:=][ \t]*([-\w.]+)", data[:1000]):
        with contextlib.suppress(UnicodeError, LookupError):
            return data.decode(declared[1].decode())
    lines = data.splitlines(keepends=True)
    if sum(not without_comment(line.decode(errors="replace")).isascii() for line in lines) > _MAX_GUESSES:
        raise BadInputError("it is not UTF-8, and too much of it is not ASCII to guess; save it as UTF-8")
    warn("it is not UTF-8; each line was read in the encoding in which it makes sense")
    return "".join(_line(line, folder) for line in lines)


def _line(data: bytes, folder: Path) -> str:
    """A comment may be misread with no harm. For the rest, the right encoding gives ASCII or a file's name."""
    with contextlib.suppress(UnicodeError):
        return data.decode()
    unread = data.decode(errors="replace")
    if without_comment(unread).isascii() or len(data) > 4096:
        return unread
    readings = [data.decode(codec, "replace") for codec in _LEGACY]
    meanings = {without_comment(plain(each)).strip(): each for each in readings}
    sensible = [each for meaning, each in meanings.items() if meaning.isascii()]
    files = [each for each in readings if names_a_file(each, folder)]
    return files[0] if files else sensible[0] if len(sensible) == 1 else unread
