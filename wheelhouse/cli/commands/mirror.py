from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from wheelhouse.cli.options import given, options_from, reporting
from wheelhouse.cli.render.output import say, say_json
from wheelhouse.cli.saving import saving
from wheelhouse.host.text import counted
from wheelhouse.job.mirror_options import MirrorOptions

if TYPE_CHECKING:
    from wheelhouse.mirroring.updating import MirrorResult


@click.command()
@click.argument("bundles", nargs=-1, metavar="[BUNDLE|FOLDER]...")
@options_from(MirrorOptions)
@click.option(
    "--list", "listing", is_flag=True, help="Print the list of files in the mirror, for --since on the online machine."
)
@click.option("--nginx", is_flag=True, help="Print the nginx configuration that serves DIR.")
@click.option(
    "--listen",
    default="8080",
    show_default=True,
    metavar="[HOST:]PORT",
    help="The address that the --nginx configuration listens on.",
)
@saving
@reporting()
def mirror(
    bundles: tuple[str, ...],
    listing: bool,
    nginx: bool,
    listen: str,
    style: str,
    quiet: bool,
    verbose: bool,
    **options: Any,
) -> None:
    """Create, update, prune or list a static package index.

    \b
    Examples:
      wheelhouse mirror week1.tar week2.tar --into /srv/python
      wheelhouse mirror --into /srv/python --remove 'urllib3<2' --keep 3 --dry-run
      wheelhouse mirror --into /srv/python --list -o inside.txt
    """
    from wheelhouse.api.mirror import mirror
    from wheelhouse.api.wanted import inventory
    from wheelhouse.cli.render.progress import progress
    from wheelhouse.mirroring.nginx import render_nginx

    into, prunes = options["into"], bool(options["remove"]) or options["keep"] is not None
    if not (bundles or prunes or nginx or listing or options["restore"]):
        raise click.UsageError("specify at least one bundle, or use --remove, --keep, --restore, --list or --nginx")
    if nginx and listing:
        raise click.UsageError("--list and --nginx cannot be used together")
    texts = {"nginx": render_nginx(Path(into), listen)} if nginx else {}
    facts: dict[str, object] = {"path": into}
    if bundles or prunes or options["restore"]:
        with progress(quiet=quiet, verbose=verbose) as observer:
            result = mirror(bundles, observer=observer, **given(options))
        facts |= {"changed": bool(result.added or result.removed or result.restored), "dry_run": options["dry_run"]}
        facts |= {key: getattr(result, key) for key in ("added", "present", "projects", "files", "bazel")}
        facts |= {
            "removed": result.removed,
            "needed": result.needed,
            "kept_out": result.kept_out,
            "restored": result.restored,
            "rpm_repositories": result.rpm_repositories,
            "warnings": result.warnings,
        }
    texts |= {"inventory": inventory(into)} if listing else {}
    if style == "json":
        say_json(facts | texts)
    elif texts:
        say("".join(texts.values()).rstrip())
    elif options["dry_run"] or not quiet:
        lines = [*_added(result, options, verbose=verbose)] if bundles else []
        lines += _removed(result, options) if prunes else ()
        if result.restored:
            lines.append(f"Allowed again: {', '.join(result.restored)}")
        say("\n".join([*lines, *_closing(result, options)]))


def _added(result: "MirrorResult", options: dict[str, Any], *, verbose: bool) -> Iterator[str]:
    verb = "Would add" if options["dry_run"] else "Added"
    yield f"{verb} {counted(len(result.added), 'file')} to {options['into']}; it had {result.present} already."
    yield from (f"  {place}" for place in result.added if verbose or options["dry_run"])


def _removed(result: "MirrorResult", options: dict[str, Any]) -> Iterator[str]:
    verb = "Would remove" if options["dry_run"] else "Removed"
    yield f"{verb} {counted(len(result.removed), 'file')} from {options['into']}."
    yield from (f"  {place}" for place in result.removed)
    if result.needed:
        yield f"Kept because other versions in the mirror depend on them: {', '.join(result.needed)}"


def _closing(result: "MirrorResult", options: dict[str, Any]) -> Iterator[str]:
    if options["dry_run"]:
        yield "Nothing was changed."
        return
    yield f"It lists {counted(result.projects, 'project')}. Serve it with `wheelhouse serve`, or see --nginx."
    yield from result.repository_lines
    if result.bazel:
        yield "\nFor Bazel" + (":" if options["url"] else " (use --url to put this server's address in it):")
        yield result.bazel.rstrip()
