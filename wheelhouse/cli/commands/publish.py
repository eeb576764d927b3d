import dataclasses
from typing import Any

import click

from wheelhouse.cli.options import given, options_from, reporting
from wheelhouse.cli.render.output import say, say_json
from wheelhouse.cli.saving import saving
from wheelhouse.host.text import counted
from wheelhouse.job.mirror_options import PublishOptions


@click.command()
@click.argument("bundles", nargs=-1, required=True, metavar="BUNDLE|FOLDER...")
@options_from(PublishOptions)
@saving
@reporting()
def publish(bundles: tuple[str, ...], style: str, quiet: bool, verbose: bool, **options: Any) -> None:
    """Upload to Nexus, Artifactory, devpi or pypiserver, with twine's credentials.

    \b
    Example:
      wheelhouse publish week1.tar week2.tar --to https://nexus.example.com/repository/python/
    """
    from wheelhouse.api.publish import publish
    from wheelhouse.cli.render.progress import progress

    with progress(quiet=quiet, verbose=verbose) as observer:
        result = publish(bundles, observer=observer, **given(options))
    dry_run = options["dry_run"]
    if style == "json":
        say_json({**dataclasses.asdict(result), "changed": bool(result.uploaded), "dry_run": dry_run})
    elif dry_run or not quiet:
        verb, files = "Would upload" if dry_run else "Uploaded", counted(len(result.uploaded), "file")
        say(f"{verb} {files} to {result.url}; it had {len(result.present)} already.")
        for name in result.uploaded if verbose or dry_run else ():
            say(f"  {name}")
