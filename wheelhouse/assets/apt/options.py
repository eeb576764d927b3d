"""The options of `--apt`."""

from collections.abc import Iterable
from pathlib import Path

from wheelhouse.job import values
from wheelhouse.job.declaring import Scope, many, option_group


def apt_words(given: Iterable[str]) -> list[str]:
    """Split the values of --apt into package names.

    Each value may be a list, as it was pasted from an install command.
    """
    return [word for text in given for word in text.replace(",", " ").split()]


@option_group
class AptOptions:
    apt: tuple[str, ...] = many(
        values.verbatim,
        "--apt PACKAGE",
        "Include this Debian package and its dependencies.",
        identity=values.name_before_equals,
        split=apt_words,
    )
    apt_sources: tuple[str, ...] = many(
        values.file_or_text,
        "--apt-source SOURCE",
        "An apt repository URL, a sources.list line, or a sources file.  [default: this machine's]",
        is_place=values.always,
    )
    apt_keyrings: tuple[Path, ...] = many(
        values.path,
        "--apt-keyring FILE",
        "A keyring with the signing keys of the apt repositories.",
        scope=Scope.UNRECORDED,
    )
