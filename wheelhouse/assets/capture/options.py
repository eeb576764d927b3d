"""The options of `--capture`."""

import re
from dataclasses import dataclass

from wheelhouse.job import values
from wheelhouse.job.declaring import BadValueError, Layer, Scope, many, option_group
from wheelhouse.job.recording import record_place
from wheelhouse.model.job_record import LOCAL

URL = re.compile(r"https?://[^\s'\"<>]+")
_FOLDER = re.compile(r"""(?<![^\s='"])(?:/|[A-Za-z]:\\)[^\s'"]*[/\\]""")


@dataclass(frozen=True, slots=True, repr=False)
class Command:
    text: str

    def __str__(self) -> str:
        """Describe it for the job record, without credentials or local folders."""
        text = URL.sub(lambda match: record_place(match[0], {}), self.text)
        return " ".join(_FOLDER.sub(f"{LOCAL}/", text).split())


def _command(value: object, layer: Layer) -> Command:
    if not (text := values.verbatim(value, layer).strip()):
        raise BadValueError("must be a command")
    return Command(text)


def _variable_name(value: object, layer: Layer) -> str:
    name = values.verbatim(value, layer)
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        raise BadValueError("must be only the name of a variable; set its value in your shell")
    return name


@option_group
class CaptureOptions:
    # A base bundle may come from someone else, so --add must never run what it recorded.
    capture: tuple[Command, ...] = many(
        _command, "--capture COMMAND", "Run this command, and include what it downloads.", scope=Scope.REMEMBERED
    )
    capture_env: tuple[str, ...] = many(
        _variable_name, "--capture-env NAME", "Pass this variable to that command, as a secret.", scope=Scope.UNRECORDED
    )
