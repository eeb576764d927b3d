"""The options of `--rpm`."""

import re
from collections.abc import Iterable, Iterator

from wheelhouse.job import values
from wheelhouse.job.declaring import Scope, many, option_group

_RPM_TERM = re.compile(r"([^\s,<>=(]+(?:\([^\s()]*\)[^\s,<>=(]*)*)(?:\s*([<>=]+)\s*([^\s,]+))?")


def is_rpm_file(word: str) -> bool:
    return word.lower().endswith(".rpm")


def rpm_words(given: Iterable[str]) -> Iterator[str]:
    """Split the values of --rpm into requests.

    A comparison stays with its name. A rich dependency and a file's path stay whole.
    """
    for text in given:
        if text.startswith("(") or is_rpm_file(text):
            yield text
        else:
            yield from (" ".join(filter(None, term)) for term in _RPM_TERM.findall(text))


@option_group
class RpmOptions:
    rpm: tuple[str, ...] = many(
        values.file_or_text,
        "--rpm PACKAGE",
        "Include this rpm (name, capability or file) and its dependencies.",
        is_place=is_rpm_file,
        split=rpm_words,
        identity=lambda text: re.split(r"\s*[<>=]", text)[0],
    )
    rpm_repos: tuple[str, ...] = many(
        values.file_or_text,
        "--rpm-repo URL|FILE",
        "An rpm repository URL or folder, or a .repo file.  [default: the distribution's]",
        is_place=values.always,
    )
    rpm_keys: tuple[str, ...] = many(
        values.asset_place, "--rpm-key FILE|URL", "An additional signing key to trust for rpms.", scope=Scope.UNRECORDED
    )
