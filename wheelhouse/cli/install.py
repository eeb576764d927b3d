"""`install` and `verify` hand their arguments to the bundle's own command line, so that each exists once."""

import click

HANDED_ON = {"ignore_unknown_options": True, "help_option_names": []}


@click.command(context_settings=HANDED_ON)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
@click.pass_context
def install(context: click.Context, arguments: tuple[str, ...]) -> None:
    """Install a bundle with no network."""
    from wheelhouse.offline.command import main

    context.exit(main(None, list(arguments), "install"))
