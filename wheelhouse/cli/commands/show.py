import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

from wheelhouse.cli.options import options_from, reporting
from wheelhouse.cli.render.output import say, say_json, table
from wheelhouse.cli.saving import saving
from wheelhouse.errors import BundleError, UsageError
from wheelhouse.job.report_options import ShowOptions

if TYPE_CHECKING:
    from wheelhouse.api.show import Overview
    from wheelhouse.model.records import Library, Package

_DEEPEST_INDENT = 40


@click.command()
@click.argument("path", metavar="BUNDLE|LOCK|FOLDER")
@options_from(ShowOptions)
@click.option("--tree", is_flag=True, help="Show the dependency tree.")
@saving
@reporting("paths", "packages")
def show(path: str, target: str | None, tree: bool, style: str, quiet: bool, verbose: bool) -> None:
    """List packages, sizes, the install order and system libraries.

    \b
    Examples:
      wheelhouse show bundle --tree
      wheelhouse show old-downloads -t rhel9
    """
    from wheelhouse.api.show import show
    from wheelhouse.assets.descriptions import asset_lines
    from wheelhouse.cli.render.assets import asset_table
    from wheelhouse.cli.render.job import job_json, job_lines
    from wheelhouse.cli.render.licences import licence_table
    from wheelhouse.cli.render.progress import progress
    from wheelhouse.cli.render.summary import closure_json, package_json, summary_lines
    from wheelhouse.contents.listing import with_relied
    from wheelhouse.host.text import counted

    with progress(quiet=True, verbose=verbose) as observer:
        overview = show(path, target=target, observer=observer)
    if style in ("paths", "packages"):
        if overview.delta:
            raise UsageError(
                f"{path} is a delta, so some of its files are in earlier bundles",
                hint="Run `wheelhouse merge` to make a complete bundle.",
            )
        say(("\n" if style == "paths" else ",").join(_paths(path, overview)))
        return
    records, blocks = [], []
    for closure in overview.closures:
        required, optional = (
            libraries.get(closure.target.name) for libraries in (overview.libraries, overview.optional_libraries)
        )
        records.append(closure_json(closure, libraries=required, optional_libraries=optional))
        lines = [
            *summary_lines(closure, verbose=verbose),
            "",
            *(_tree(with_relied(closure)) if tree else [_order(closure.packages)]),
        ]
        lines += [*_libraries("System library", required), *_libraries("Optional library", optional)]
        blocks.append("\n".join(lines).rstrip())
    if (packages := overview.packages) or overview.target:
        heading = f"{counted(len(packages), 'package')}, for {overview.target or 'no one target'}"
        blocks.append("\n".join([heading, "", *(_tree(packages) if tree else [_order(packages)])]).rstrip())
    if overview.target:
        lacks = [f"For {overview.target}, the folder is missing:", *overview.lacks]
        blocks.append("\n  ".join(lacks) if overview.lacks else f"Nothing is missing for {overview.target}.")
    if style == "json":
        say_json(
            {
                "path": path,
                "digest": overview.digest,
                "delta": overview.delta,
                "targets": records,
                "packages": [*map(package_json, overview.packages)],
                "target": overview.target,
                "lacks": overview.lacks,
                "job": job_json(overview.job),
                "cargo": overview.cargo.record(),
            }
        )
        return
    if cargo := overview.cargo:
        blocks.append("\n".join([*asset_lines(cargo, "/path/to/bundle"), "", *asset_table(cargo, verbose=verbose)]))
        blocks += filter(None, [licence_table(cargo)])
    if overview.job:
        blocks.append("\n".join(job_lines(overview.job, verbose=verbose)))
    if overview.delta:
        blocks.append("This is a delta: some of these files are in earlier bundles.")
    say("\n\n".join([*blocks, *([f"Digest: sha256:{overview.digest}"] if overview.digest else [])]))


def _paths(path: str, overview: "Overview") -> list[str]:
    from wheelhouse.contents.layout import wheel_member
    from wheelhouse.model.url import local_path

    if overview.lacks:
        raise BundleError(f"{path} would not install on {overview.target}", overview.lacks)
    if overview.target:
        return [os.path.relpath(local_path(package.file.url) or "") for package in overview.packages]
    closures = overview.closures
    if overview.digest is None or not os.path.isdir(path):
        hint = "For a plain folder of wheels, specify the target with -t."
        raise UsageError(f"{path} is not a bundle folder, so it has no files to list", hint=hint)
    if len(closures) > 1:
        raise UsageError(
            f"{path} has several targets", [closure.target.name for closure in closures], "Choose one with -t."
        )
    return [
        os.path.join(path, *wheel_member(package).split("/")) for closure in closures for package in closure.packages
    ]


def _order(packages: "Sequence[Package]") -> str:
    from wheelhouse.host.text import human_size

    rows = [
        (
            str(n),
            package.name,
            package.version,
            human_size(package.file.size) if package.file.size else "",
            package.file.filename,
        )
        for n, package in enumerate(packages, 1)
    ]
    return table([("#", "Package", "Version", "Size", "File"), *rows], right=(0, 3), indent="  ") if rows else ""


def _libraries(title: str, libraries: "Sequence[Library] | None") -> list[str]:
    rows = [
        (library.soname, ", ".join(library.needed_by), library.debian or "", library.rhel or "")
        for library in libraries or ()
    ]
    return ["", table([(title, "Needed by", "Debian", "RHEL"), *rows], indent="  ")] if rows else []


def _tree(listed: "Sequence[Package]") -> Iterator[str]:
    from wheelhouse.contents.linking import Links

    links = Links(listed)
    roots = sorted((package for package in listed if package.requested), key=lambda package: package.name)
    stack = [(1, package, ", ".join(package.requested)) for package in reversed(roots)]
    shown: set[tuple[str, str]] = set()
    while stack:
        depth, package, asked = stack.pop()
        release = package.name, package.version
        notes = [f"({asked})"] if asked != package.name else []
        if not package.file.filename:
            notes.append("(installed)")
        if release in shown and package.requires:
            notes.append("(see above)")
        yield "  " * min(depth, _DEEPEST_INDENT) + " ".join([*release, *notes])
        if release not in shown:
            shown.add(release)
            stack += [(depth + 1, one, package.requires[one.name]) for one in reversed(links.dependencies(package))]
