"""The `wheelhouse` command."""

import gc
import importlib
import sys
from typing import Any

import click

from wheelhouse.cli.output import complain
from wheelhouse.errors import WheelhouseError
from wheelhouse.version import __version__

# Each is the function of that name in the module of that name. In the order of the job.
_COMMANDS = (
    *("bundle", "lock", "install", "verify", "merge", "audit", "show", "why", "diff", "sbom"),
    *("targets", "probe", "advisories", "mirror", "serve", "cache"),
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"wheelhouse.cli.{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except WheelhouseError as error:
            complain(str(error))
            ctx.exit(error.exit_status)
        except BrokenPipeError:
            raise
        except OSError as error:
            complain(f"{error.strerror}: {error.filename}" if error.strerror and error.filename else str(error))
            ctx.exit(1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="wheelhouse")
def wheelhouse() -> None:
    """Carry Python packages to a server with no internet, in one trip.

    \b
    Online:   wheelhouse bundle -r requirements.txt -t rhel9 -o bundle
    Offline:  python3 bundle/install.py --venv env
    """


def main() -> None:
    # A run makes many small objects and little garbage; collecting at the usual rate costs a tenth of its time.
    gc.set_threshold(100_000, 50, 100)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        wheelhouse(prog_name="wheelhouse")
    finally:
        gc.freeze()  # spares the exit a last collection
