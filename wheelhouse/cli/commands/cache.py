from typing import TYPE_CHECKING, Any

import click

from wheelhouse.cli.options import given, options_from, reporting
from wheelhouse.cli.render.output import say, say_json, table
from wheelhouse.job.network_options import CacheOptions
from wheelhouse.job.report_options import PruneOptions

if TYPE_CHECKING:
    from wheelhouse.api.cache import CacheContents


@click.group()
def cache() -> None:
    """Show or prune the download cache.

    \b
    Example:
      wheelhouse cache info
    """


@cache.command()
@options_from(CacheOptions)
@reporting()
def info(style: str, quiet: bool, verbose: bool, **options: Any) -> None:
    """Show the location and contents of the cache.

    \b
    Example:
      wheelhouse cache info --format json
    """
    from wheelhouse.api.cache import cache_info

    _report(cache_info(**given(options)), "{size} in {path}", style, by_kind=not quiet)


@cache.command()
@options_from(PruneOptions)
@click.option("--all", "everything", is_flag=True, help="Remove everything from the cache.")
@reporting()
def prune(everything: bool, style: str, quiet: bool, verbose: bool, **options: Any) -> None:
    """Remove files that have not been used recently.

    \b
    Example:
      wheelhouse cache prune --unused-days 7
    """
    from wheelhouse.api.cache import prune_cache

    if everything and options["unused_days"] is not None:
        raise click.UsageError("--all and --unused-days cannot be used together")
    removed = prune_cache(**given({**options, "unused_days": 0} if everything else options))
    if style == "json" or not quiet:
        _report(removed, "Removed {size} from {path}", style, by_kind=verbose)


def _report(contents: "CacheContents", heading: str, style: str, *, by_kind: bool) -> None:
    from wheelhouse.host.text import human_size

    if style == "json":
        kinds = {kind: {"count": count, "size": contents.sizes[kind]} for kind, count in contents.counts.items()}
        say_json({"path": str(contents.path), "size": contents.size, "kinds": kinds})
        return
    say(heading.format(size=human_size(contents.size), path=contents.path))
    if by_kind and contents.counts:
        rows = [(kind, str(count), human_size(contents.sizes[kind])) for kind, count in contents.counts.items()]
        say(table(rows, right=(1, 2), indent="  "))
