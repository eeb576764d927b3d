"""The options of `--conda`."""

import re

from wheelhouse.job import values
from wheelhouse.job.declaring import Scope, many, option_group
from wheelhouse.model.url import Url, is_remote


def without_secrets(place: str) -> str:
    """Remove the login and the token from a URL. Conda's servers take a token in the path, as /t/TOKEN/."""
    if not is_remote(place):
        return place
    return re.sub(r"/t/[^/]+(?=/)", "", str(Url(place)))


def is_channel_name(text: str) -> bool:
    return bool(re.fullmatch(r"\w[\w.-]*(/label/[\w.-]+)?", text))


def _is_file_or_url(text: str) -> bool:
    return bool(re.search(r"[/\\]|\.(ya?ml|lock|txt|conda|bz2)(#|$)", text))


@option_group
class CondaOptions:
    # --add takes the specs and channels from the records of the packages, which also have those of the files.
    conda: tuple[str, ...] = many(
        values.file_or_text,
        "--conda SPEC|FILE|PREFIX",
        "Include conda packages: a match spec, environment.yml, a lock or a conda environment.",
        scope=Scope.REMEMBERED,
        is_place=_is_file_or_url,
        split=lambda given: map(without_secrets, given),
        identity=lambda text: re.split(r"[\s=<>!~\[]", text.rpartition("::")[2])[0],
    )
    channels: tuple[str, ...] = many(
        values.file_or_text,
        "--channel NAME|URL|DIR",
        "A channel for --conda, instead of those in the file and in .condarc.  [default: conda-forge]",
        scope=Scope.REMEMBERED,
        is_place=lambda text: not is_channel_name(text),
        split=lambda given: map(without_secrets, given),
        identity=lambda text: "the channels",
    )
