import dataclasses
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from wheelhouse.cli.options import given, options_from, reporting
from wheelhouse.cli.render.output import complain, say, say_json
from wheelhouse.host.text import counted, human_size
from wheelhouse.job.options import STOCK_KEYS, StockOptions

if TYPE_CHECKING:
    from wheelhouse.stocking.pipeline import StockResult


@click.command()
@click.argument("requirements", nargs=-1, metavar="[REQUIREMENT]...")
@options_from(StockOptions, STOCK_KEYS)
@reporting()
def stock(style: str, quiet: bool, verbose: bool, **options: Any) -> None:
    """Download packages for a mirror that many teams share.

    Each requirement and each lock is resolved by itself, so they may conflict.

    \b
    Examples:
      wheelhouse stock 'django<5' django -r team/uv.lock -t rhel9 -o week1.tar
      wheelhouse stock -r wanted.txt --since inside.txt --fix -o week2.tar
    """
    from wheelhouse.api.stock import stock
    from wheelhouse.cli.render.progress import progress
    from wheelhouse.cli.render.summary import closure_json
    from wheelhouse.stocking.pipeline import refusal_lines

    with progress(quiet=quiet, verbose=verbose) as observer:
        result = stock(observer=observer, **given(options))
    commands = _commands(result)
    if style == "json":
        say_json(
            {
                "path": str(result.path),
                "digest": result.digest,
                "size": result.size,
                "written": [*map(str, result.shipment.files)],
                "signed": result.shipment.signed,
                "omitted": result.shipment.omitted,
                "targets": [closure_json(closure) for closure in result.closures],
                "refused": [*map(dataclasses.asdict, result.refused)],
                "fixes": result.fixes and [*map(dataclasses.asdict, result.fixes)],
                "removable": result.removable,
                "commands": commands,
                "warnings": result.warnings,
            }
        )
    elif not quiet or result.removable:
        say("\n".join(_summary(result, verbose=verbose)))
        place = "" if result.mirror else ", with the mirror's folder in place of DIR"
        say("\n  ".join([f"On the offline network, run{place}:", *commands]))
    if result.refused:
        count = counted(len({refusal.root for refusal in result.refused}), "root")
        complain("\n  ".join([f"{count} could not be stocked; the rest was written", *refusal_lines(result.refused)]))
        click.get_current_context().exit(1)


def _summary(result: "StockResult", *, verbose: bool) -> Iterator[str]:
    for closure in result.closures:
        projects = counted(len({package.name for package in closure.packages}), "project")
        yield f"{closure.target.name}: {counted(len(closure.packages), 'version')} of {projects}"
        if verbose:
            yield from sorted(f"  {package.name} {package.version}" for package in closure.packages)
    for fix in result.fixes or ():
        remaining = f"; still has {', '.join(fix.remaining)}" if fix.remaining else ""
        yield f"Fixed: {fix.name} {fix.old} -> {fix.new} ({', '.join(fix.fixed)}{remaining})"
    if result.fixes == ():
        yield "--fix did not replace any version in the mirror."
    shipment = result.shipment
    yield f"Stock: {result.path} ({human_size(result.size)}{', signed' if shipment.signed else ''})"
    if shipment.volumes:
        yield f"  in {counted(shipment.volumes, 'volume')}"
    if shipment.omitted is not None:
        yield f"  leaves out {counted(len(shipment.omitted), 'file')} that the mirror has already"
    yield f"Digest: sha256:{result.digest}"


def _commands(result: "StockResult") -> list[str]:
    from wheelhouse.auditing.reports.fix_command import typed

    into = ["--into", str(result.mirror or "DIR")]
    commands = [typed(["mirror", str(result.path), *into])]
    if result.removable:
        removals = (word for pin in result.removable for word in ("--remove", pin))
        commands.append(typed(["mirror", *into, *removals]))
    return commands
