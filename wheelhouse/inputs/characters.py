"""The characters that word processors, web pages and East Asian keyboards put in place of ASCII."""

import re
import unicodedata

_LOOK_ALIKES = {
    **{code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)},  # the full-width forms
    **dict.fromkeys(map(ord, "“”„‟″«»"), '"'),
    **dict.fromkeys(map(ord, "‘’‚‛′"), "'"),
    **dict.fromkeys(map(ord, "‐‑‒–—―−﹣"), "-"),
    **{ord(key): value for key, value in zip("。、【】《》﹦", ".,[]<>=", strict=True)},
    **{ord(key): value for key, value in zip("≥≧⩾≤≦⩽≠", [">="] * 3 + ["<="] * 3 + ["!="], strict=True)},
    **dict.fromkeys([0x034F, 0x3164, *range(0xFE00, 0xFE10)], ""),  # invisible, though not of category Cf
}
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")


def plain(text: str) -> str:
    """Replace look-alike characters with ASCII, and remove invisible ones."""
    text = _COLOUR.sub("", text)
    if text.isascii():
        return text
    text = re.sub(r"(^|\s)[–—](?=[a-z]{2})", r"\1--", text)  # what autocorrection makes of an option
    kinds = ((character, unicodedata.category(character)) for character in text.translate(_LOOK_ALIKES))
    return "".join(" " if kind == "Zs" else character for character, kind in kinds if kind != "Cf")


def named(characters: str) -> str:
    """Name a character, such as "U+00A0 NO-BREAK SPACE"."""
    distinct = list(dict.fromkeys(characters))[:3]
    return ", ".join(f"U+{ord(character):04X} {unicodedata.name(character, '')}".strip() for character in distinct)


def without_comment(line: str) -> str:
    match = re.search(r"(?:^|\s)#", line)
    return line[: match.start()] if match else line
