from typing import TYPE_CHECKING, Any

import click

from wheelhouse.cli.options import given, options_from, reporting
from wheelhouse.cli.render.output import say, say_json, warn
from wheelhouse.cli.saving import saving
from wheelhouse.job.declaring import options_of
from wheelhouse.job.network_options import CacheOptions, NetworkOptions
from wheelhouse.job.report_options import UpdateOptions

if TYPE_CHECKING:
    from wheelhouse.auditing.advisories.database import Database


@click.group()
def advisories() -> None:
    """Download the vulnerability database that `audit` uses.

    \b
    Example:
      wheelhouse advisories update -o advisories.zip
    """


@advisories.command()
@click.argument("subjects", nargs=-1, metavar="[SUBJECT]...")
@options_from(UpdateOptions, only=["url", "output", *options_of(NetworkOptions)])
@reporting()
def update(subjects: tuple[str, ...], style: str, quiet: bool, verbose: bool, **options: Any) -> None:
    """Download the database, or import one from a file.

    Name a bundle, mirror or environment to get the advisories for its system packages and its Python too.

    \b
    Examples:
      wheelhouse advisories update -o advisories.zip
      wheelhouse advisories update bundle
      wheelhouse advisories update --url /media/usb/advisories.zip
    """
    from wheelhouse.api.advisories import update_advisories
    from wheelhouse.cli.render.progress import progress

    with progress(quiet=quiet, verbose=verbose) as observer:
        database = update_advisories(subjects, observer=observer, **given(options))
    if style == "json" or not quiet:
        _describe(database, style)


@advisories.command()
@click.argument("path", required=False, metavar="[ZIP|DIR]")
@options_from(CacheOptions)
@saving
@reporting()
def show(path: str | None, style: str, quiet: bool, verbose: bool, **options: Any) -> None:
    """Show a database's size and age.

    \b
    Example:
      wheelhouse advisories show advisories.zip
    """
    from wheelhouse.api.advisories import show_advisories

    database = show_advisories(path, **given(options))
    for problem in database.unreadable:
        warn(f"cannot read {problem}")
    _describe(database, style)


def _describe(database: "Database", style: str) -> None:
    if style == "json":
        say_json(database.as_json())
    else:
        say(f"{database}\nEcosystems: {', '.join(database.families)}")
