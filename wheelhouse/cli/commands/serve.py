import contextlib
from typing import Any

import click

from wheelhouse.cli.options import given, options_from, reporting
from wheelhouse.cli.render.output import say, say_json
from wheelhouse.job.mirror_options import ServeOptions


@click.command()
@click.argument("path", metavar="DIR|BUNDLE")
@options_from(ServeOptions)
@reporting()
def serve(path: str, style: str, quiet: bool, verbose: bool, **options: Any) -> None:
    """Serve a mirror or a bundle as a package index.

    \b
    Example:
      wheelhouse serve /srv/python --host 0.0.0.0
    """
    from wheelhouse.api.serve import serve
    from wheelhouse.cli.render.progress import progress
    from wheelhouse.mirroring.pages import pip_conf

    def ready(url: str) -> None:
        if style == "json":
            say_json({"url": url, "index_url": f"{url}simple/"})
        else:
            say(f"Serving {path} at {url}")
            if not quiet:
                say(f"For pip.conf:\n\n{pip_conf(f'{url}simple/')}")

    with contextlib.suppress(KeyboardInterrupt), progress(quiet=quiet, verbose=verbose) as observer:
        serve(path, ready=ready, observer=observer, **given(options))
