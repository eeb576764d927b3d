import itertools
import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from wheelhouse.cli.options import options_from, reporting
from wheelhouse.cli.render.output import say, say_json
from wheelhouse.cli.saving import saving
from wheelhouse.job.report_options import ShowOptions

if TYPE_CHECKING:
    from wheelhouse.model.records import Package


@click.command()
@click.argument("name")
@click.argument("path", metavar="[BUNDLE|LOCK|FOLDER]", default=".")
@options_from(ShowOptions)
@saving
@reporting()
def why(name: str, path: str, target: str | None, style: str, quiet: bool, verbose: bool) -> None:
    """Show why a package is included.

    \b
    Example:
      wheelhouse why funcsigs bundle
    """
    from wheelhouse.api.show import why
    from wheelhouse.contents.paths import kind_of

    if os.path.exists(name) and (not os.path.exists(path) or kind_of(Path(name)) == "bundle"):
        name, path = path, name  # the other commands take the bundle first, so people will here too
    found = why(name, path, target=target)
    if style == "json":
        targets = [
            {"name": reasons.target, "version": reasons.package.version, "chains": [*map(_steps, reasons.chains)]}
            for reasons in found
        ]
        say_json({"name": found[0].package.name, "targets": targets})
        return
    for reasons in found:
        say(
            f"{reasons.package.name} {reasons.package.version}"
            + (f", for {reasons.target}:" if reasons.target else ":")
        )
        for chain in reasons.chains:
            steps = "".join(f"; {asker.name} {asker.version} needs {need}" for asker, need in _links(chain))
            say(f"  you asked for {', '.join(chain[0].requested)}{steps}")


def _links(chain: "tuple[Package, ...]") -> "list[tuple[Package, str]]":
    return [(asker, asker.requires[needed.name]) for asker, needed in itertools.pairwise(chain)]


def _steps(chain: "tuple[Package, ...]") -> list[dict[str, str]]:
    asked = [", ".join(chain[0].requested), *(need for _, need in _links(chain))]
    return [
        {"name": package.name, "version": package.version, "requirement": asked[n]} for n, package in enumerate(chain)
    ]
