from typing import Any

import click

from wheelhouse.cli.options import options_from, reporting
from wheelhouse.cli.render.output import say, say_json
from wheelhouse.job.options import PackingOptions


@click.command()
@click.argument("bundles", nargs=-1, required=True, metavar="BASE [DELTA]...")
@options_from(PackingOptions)
@reporting()
def merge(bundles: tuple[str, ...], style: str, quiet: bool, verbose: bool, **options: Any) -> None:
    """Combine a base bundle and its deltas into a complete bundle.

    With one bundle, it packs, unpacks, splits, joins or signs that one.
    --sign adds a signature and keeps the others. --sign and --split also work on a delta alone.

    \b
    Example:
      wheelhouse merge week1.tar week2.tar week3.tar -o current
    """
    from wheelhouse.api.merge import merge
    from wheelhouse.cli.render.progress import progress
    from wheelhouse.host.text import human_size

    with progress(quiet=quiet, verbose=verbose) as observer:
        result = merge(bundles, observer=observer, **options)
    if style == "json":
        facts = {"path": str(result.path), "digest": result.digest, "size": result.size, "signed": result.signed}
        say_json({**facts, "files": [*map(str, result.files)], "delta": result.delta})
    elif not quiet:
        kind = "Delta" if result.delta else "Bundle"
        say(f"{kind}: {result.path} ({human_size(result.size)}{', signed' if result.signed else ''})")
        for path in result.files if len(result.files) > 1 else ():
            say(f"  {path.name}")
        say(f"Digest: sha256:{result.digest}")
