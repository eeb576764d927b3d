import click

from wheelhouse.cli.install import HANDED_ON


@click.command(context_settings=HANDED_ON)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
@click.pass_context
def verify(context: click.Context, arguments: tuple[str, ...]) -> None:
    """Check a bundle's files against their hashes."""
    from wheelhouse.offline.command import main

    context.exit(main(None, list(arguments), "verify"))
