"""The configuration that sends Bazel's downloads to a mirror."""

import re
from collections.abc import Iterable, Mapping
from urllib.parse import quote

from wheelhouse.contents.assets import Asset

_HEAD = """\
# Save this as downloader.cfg at the top of the workspace, and add this line to .bazelrc:
#   common --experimental_downloader_config=downloader.cfg
"""


def render_downloader_config(places: Iterable[tuple[Asset, str]], address: str) -> str:
    """Render Bazel's downloader configuration.

    Each item comes with its place in the mirror at `address`. Empty where there is no archive.
    """
    rewrites: Mapping[str, str] = {
        _pattern(url): f"{address.rstrip('/')}/{quote(place)}"
        for item, place in places
        if item.kind == "archive"
        for url in item.sources
    }
    return _HEAD + "".join(f"rewrite {old} {new}\n" for old, new in rewrites.items()) if rewrites else ""


def _pattern(url: str) -> str:
    """Return the pattern that matches a URL.

    Bazel matches a Java pattern against the URL less its scheme, and splits the line at spaces.
    """
    escaped = re.sub(r"[^\w/=&%:~-]", lambda match: r"\s" if match[0].isspace() else f"\\{match[0]}", url)
    escaped = re.sub(r"\\\$\\\{\w+\\\}", "[^/]+", escaped)  # a token that the bundle does not record
    return escaped.partition("://")[2]
