from typing import Any

import click

from wheelhouse.cli.options import given, options_from
from wheelhouse.cli.render.output import say, say_json
from wheelhouse.cli.saving import saving
from wheelhouse.job.report_options import SbomOptions


@click.command()
@click.argument("path", metavar="BUNDLE|LOCK|FOLDER|ENVIRONMENT")
@options_from(SbomOptions)
@saving
@click.option(
    "--format",
    "style",
    type=click.Choice(["json", "notices"]),
    default="json",
    help='The output format. "notices" writes all the licence texts.',
)
@click.option("-q", "--quiet", is_flag=True, help="Do not show progress.")
@click.option("-v", "--verbose", is_flag=True, help="Show more detail.")
def sbom(path: str, style: str, quiet: bool, verbose: bool, **options: Any) -> None:
    """Print a CycloneDX bill of materials.

    \b
    Examples:
      wheelhouse sbom bundle -o bundle.cdx.json
      wheelhouse sbom bundle --format notices -o NOTICES.txt
    """
    from wheelhouse.api.sbom import notices, sbom
    from wheelhouse.cli.render.progress import progress

    with progress(quiet=quiet, verbose=verbose) as observer:
        document = (notices if style == "notices" else sbom)(path, observer=observer, **given(options))
    if isinstance(document, str):
        say(document.rstrip())
    else:
        say_json(document)
