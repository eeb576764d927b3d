from typing import Any

import click

from wheelhouse.cli.options import given, options_from, reporting
from wheelhouse.cli.render.output import say, say_json
from wheelhouse.job.options import BundleOptions


@click.command()
@click.argument("requirements", nargs=-1, metavar="[REQUIREMENT]...")
@options_from(BundleOptions)
@reporting()
def bundle(style: str, quiet: bool, verbose: bool, **options: Any) -> None:
    """Download packages and their dependencies, with an installer.

    \b
    Example:
      wheelhouse bundle flask pandas -t centos7-py3.6 -o bundle
    """
    from wheelhouse.api.bundle import bundle
    from wheelhouse.assets.descriptions import asset_lines
    from wheelhouse.cli.render.job import inherited_json, inherited_lines
    from wheelhouse.cli.render.progress import progress
    from wheelhouse.cli.render.shipment import server_commands, shipment_json, shipment_lines
    from wheelhouse.cli.render.summary import closure_json, degree_lines, rehearsal_json, summary_lines

    with progress(quiet=quiet, verbose=verbose) as observer:
        result = bundle(observer=observer, **given(options))
    is_estimate = not result.shipment.files
    commands = server_commands(result)
    if style == "json":
        facts = {"path": str(result.path), "digest": result.digest, "size": result.size, "commands": commands}
        targets = [
            closure_json(closure, libraries=result.libraries.get(closure.target.name))
            | {"degree": result.degrees.get(closure.target.name)}
            for closure in result.closures
        ]
        say_json(
            {
                **facts,
                **shipment_json(result),
                "targets": targets,
                "cargo": result.cargo.record(),
                "bazel_downloads": result.bazel_downloads,
                "rehearsals": [*map(rehearsal_json, result.rehearsals)],
                "inherited": inherited_json(result.inherited),
                "warnings": result.warnings,
            }
        )
    elif not quiet or is_estimate:
        say("\n".join([*shipment_lines(result), ""]))
        for closure in (closure for closure in result.closures if closure.packages or not result.cargo):
            say("\n".join(summary_lines(closure, verbose=verbose)))
            if degree := result.degrees.get(closure.target.name):
                say("\n".join(degree_lines(closure, degree, result.rehearsals)))
        for line in asset_lines(result.cargo, "/path/to/bundle", gaps=False):  # the gaps were in a warning
            say(line)
        for line in inherited_lines(result.inherited, verbose=verbose):
            say(line)
        if result.bazel_downloads:
            say("\n  ".join(["For Bazel, the bundle would include:", *result.bazel_downloads]))
        if not is_estimate:
            say("\n  ".join(["\nCopy it to the server, and run there:", *commands]))
