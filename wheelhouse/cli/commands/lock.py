from typing import Any

import click

from wheelhouse.cli.options import given, options_from, reporting
from wheelhouse.cli.render.output import say, say_json
from wheelhouse.job.options import LockOptions


@click.command()
@click.argument("requirements", nargs=-1, metavar="[REQUIREMENT]...")
@options_from(LockOptions)
@reporting()
def lock(style: str, quiet: bool, verbose: bool, **options: Any) -> None:
    """Resolve dependencies and write a lock file for each target.

    \b
    Example:
      wheelhouse lock -r requirements.txt -t rhel9 -t windows-py3.12 -o locks
    """
    from wheelhouse.api.lock import lock
    from wheelhouse.cli.render.job import inherited_json, inherited_lines
    from wheelhouse.cli.render.progress import progress
    from wheelhouse.cli.render.summary import closure_json, summary_lines

    with progress(quiet=quiet, verbose=verbose) as observer:
        result = lock(observer=observer, **given(options))
    locks = list(zip(result.paths, result.closures, strict=True))
    if style == "json":
        targets = [{"lock": str(path), **closure_json(closure)} for path, closure in locks]
        say_json({"targets": targets, "inherited": inherited_json(result.inherited), "warnings": result.warnings})
    elif not quiet:
        for path, closure in locks:
            say("\n".join([*summary_lines(closure, verbose=verbose), f"  written to {path}"]))
        for line in inherited_lines(result.inherited, verbose=verbose):
            say(line)
