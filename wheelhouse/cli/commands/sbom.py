from typing import Any

import click

from wheelhouse.cli.options import given, options_from
from wheelhouse.cli.render.output import say_json
from wheelhouse.cli.saving import saving
from wheelhouse.job.options import SbomOptions


@click.command()
@click.argument("path", metavar="BUNDLE|LOCK|FOLDER")
@options_from(SbomOptions)
@saving
@click.option("--format", type=click.Choice(["json"]), default="json", expose_value=False)
@click.option("-q", "--quiet", is_flag=True, help="Do not show progress.")
@click.option("-v", "--verbose", is_flag=True, help="Show more detail.")
def sbom(path: str, quiet: bool, verbose: bool, **options: Any) -> None:
    """Print a CycloneDX bill of materials.

    \b
    Example:
      wheelhouse sbom bundle -o bundle.cdx.json
    """
    from wheelhouse.api.sbom import sbom
    from wheelhouse.cli.render.progress import progress

    with progress(quiet=quiet, verbose=verbose) as observer:
        document = sbom(path, observer=observer, **given(options))
    say_json(document)
