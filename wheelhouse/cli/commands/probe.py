import sys
from pathlib import Path

import click

from wheelhouse.cli.render.output import remark
from wheelhouse.errors import UsageError


@click.command()
@click.option("-o", "--output", metavar="FILE", help="Write the script to this file instead of standard output.")
@click.option("-q", "--quiet", is_flag=True, help="Do not print the next step.")
def probe(output: str | None, quiet: bool) -> None:
    """Write a script that collects facts about a server, for -t.

    \b
    Example:
      wheelhouse probe -o probe.py
      python3 probe.py                                    (on the server)
      wheelhouse bundle flask -t server.json -o bundle
    """
    from wheelhouse.api.probe import probe

    script, name = probe(), "probe.py"
    if output is None or output == "-":
        click.echo(script.encode(), nl=False)
        quiet = quiet or not sys.stderr.isatty()
    else:
        path = Path(output, name) if Path(output).is_dir() else Path(output)
        if path.is_file() and path.stat().st_size and b"def examine(" not in path.read_bytes():
            raise UsageError(
                f"will not overwrite {path}, which is not a probe script", hint="Use -o with a different name."
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(script.encode())
        name = path.name
    if not quiet:
        remark(f"Copy the script to the server, and run it with the Python that the packages are for:  python3 {name}")
