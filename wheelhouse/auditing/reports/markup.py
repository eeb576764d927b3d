"""Builds HTML and SVG so that a plain string can only ever become text."""

import html
import re

# Controls, lone surrogates, and the marks that reverse the direction of what follows.
_HIDDEN = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Markup(str):
    """Text that is already safe."""


def tag(name: str, *children: str, **attributes: object) -> Markup:
    """Render an HTML or SVG element.

    `class_` is written as `class`, and `text_anchor` as `text-anchor`.
    """
    pairs = "".join(
        f' {key.strip("_").replace("_", "-")}="{_escaped(str(value))}"' for key, value in attributes.items()
    )
    return Markup(f"<{name}{pairs}>{''.join(map(_escaped, children))}</{name}>")


def _escaped(text: str) -> str:
    return text if isinstance(text, Markup) else html.escape(_HIDDEN.sub(lambda match: ascii(match[0])[1:-1], text))
