"""The options that say what is wanted."""

import click

from wheelhouse.cli.output import options

input_options = options(
    click.argument("requirements", nargs=-1, metavar="[REQUIREMENT]..."),
    click.option("-r", "--requirement", "requirement_files", multiple=True, metavar="FILE", help="Read requirements."),
    click.option("-c", "--constraint", "constraint_files", multiple=True, metavar="FILE", help="Limit versions."),
    click.option("--exclude", multiple=True, metavar="NAME", help="Leave a package out, whoever asks for it."),
    click.option(
        "--override", "overrides", multiple=True, metavar="REQUIREMENT", help="Replace every requirement on a package."
    ),
    click.option("--no-deps", is_flag=True, help="Take only what is named."),
)
