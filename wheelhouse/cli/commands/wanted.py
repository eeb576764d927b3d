import click

from wheelhouse.cli.options import reporting
from wheelhouse.cli.render.output import say, say_json
from wheelhouse.cli.saving import saving


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="MIRROR|LOG...")
@saving
@reporting()
def wanted(paths: tuple[str, ...], style: str, quiet: bool, verbose: bool) -> None:
    """List the packages that were requested but not in a mirror, as a requirements file.

    \b
    Examples:
      wheelhouse wanted /srv/python -o wanted.txt
      wheelhouse wanted /srv/python /var/log/nginx/access.log*
    """
    from wheelhouse.api.wanted import wanted

    names = wanted(paths)
    if style == "json":
        say_json({"projects": names})
    else:
        caution = (
            "# Requested from the mirror, but not found. Check each name: a typo may be the name of a malicious "
            "package."
        )
        say("\n".join([caution, *names]))
