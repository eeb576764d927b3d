"""Finds the command that is asked for, and turns its errors into a message and an exit status."""

import glob
import importlib
import os
from typing import Any

import click

from wheelhouse.cli.help import with_two_helps
from wheelhouse.cli.overview import COMMANDS, overview
from wheelhouse.cli.render.output import complain
from wheelhouse.errors import WheelhouseError
from wheelhouse.version import __version__


class _Interrupted(BaseException):
    """Carries Ctrl-C past click, which would turn it into exit status 1."""


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command = with_two_helps(getattr(importlib.import_module(f"wheelhouse.cli.commands.{cmd_name}"), cmd_name))
        command.short_help = COMMANDS[cmd_name]
        for argument in command.params if os.name == "nt" else ():
            if argument.nargs == -1:
                argument.callback = _expand_wildcards
        if ctx.resilient_parsing:
            from wheelhouse.cli.completion import teach

            teach(command)
        return command

    def get_help(self, ctx: click.Context) -> str:
        return overview().rstrip()

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except WheelhouseError as error:
            complain(str(error))
            ctx.exit(error.exit_status)
        except BrokenPipeError:
            raise
        except OSError as error:
            from wheelhouse.host.disk import full_disk

            place = error.filename2 or error.filename  # of a copy, the side that is written
            complain(str(full_disk(error) or (f"{error.strerror}: {place}" if error.strerror and place else error)))
            ctx.exit(1)
        except KeyboardInterrupt:
            raise _Interrupted from None


def _expand_wildcards(_ctx: click.Context, _argument: click.Parameter, words: tuple[str, ...]) -> tuple[str, ...]:
    """Expand wildcards in the arguments.

    Windows' shells leave `mirror *.tar` to the program.
    """
    return tuple(path for word in words for path in ({"*", "?"} & {*word} and sorted(glob.glob(word))) or [word])


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="wheelhouse")
def wheelhouse() -> None:
    pass


def run() -> None:
    try:
        # On Windows click would expand wildcards in options too, and turn a pattern of packages into file names.
        wheelhouse(prog_name="wheelhouse", windows_expand_args=False)
    except _Interrupted:
        raise KeyboardInterrupt from None
