"""Every file of a bundle but its packages and assets."""

from collections.abc import Iterator, Sequence

from wheelhouse.assets.descriptions import asset_lines, install_arguments, installer_command
from wheelhouse.assets.kinds import by_kind
from wheelhouse.contents import texts
from wheelhouse.contents.assets import Assets
from wheelhouse.contents.layout import BundledTarget, wheel_member
from wheelhouse.contents.manifest import render_manifest
from wheelhouse.contents.pylock import lock_name, render_pylock
from wheelhouse.contents.texts import reliance_lines, server_builds, server_needs
from wheelhouse.contents.writer import installer_texts
from wheelhouse.host.text import counted, human_size
from wheelhouse.model.job_record import JobRecord
from wheelhouse.offline.bundle.manifest import MANIFEST


def render_readme(targets: Sequence[BundledTarget], assets: Assets) -> str:
    closures = [bundled.closure for bundled in targets]
    starts = [installer_command(closure.target, assets) for closure in closures]
    lines = ["This folder is a wheelhouse bundle: Python packages that install with no network.", ""]
    lines += ["Copy the whole folder to the server, then run this on the server:", ""]
    lines += dict.fromkeys(
        f"    {' '.join(start)} {install_arguments(closure, assets, 'DIR', 'FOLDER')}"
        for closure, start in zip(closures, starts, strict=True)
    )
    lines += ["", f"To check the files only:  sha256sum -c SHA256SUMS   (or: {starts[0][-1]} --verify)"]
    lines += [f"For every option:         {starts[0][-1]} --help"]
    for closure, bundled in zip(closures, targets, strict=True):
        lines += ["", f"For {closure.target.name} ({server_needs(closure)}),"]
        lines += [f"{counted(len(closure.packages), 'package')}, {human_size(closure.size)}, in install order:", ""]
        lines += [f"    {package.name} {package.version}" for package in closure.packages]
        lines += [f"\nNote: {line}." for line in (*server_builds(closure), *reliance_lines(closure))]
        if bundled.libraries:
            lines += ["", "The server must have these libraries:", ""]
            lines += [f"    {library.soname} (for {', '.join(library.needed_by)})" for library in bundled.libraries]
    if assets:
        lines += ["", *asset_lines(assets, "/path/to/bundle")]
    return "\n".join(lines) + "\n"


def bundle_texts(targets: Sequence[BundledTarget], assets: Assets, job: JobRecord) -> Iterator[tuple[str, str]]:
    """Yield each member with its text."""
    yield MANIFEST, render_manifest(targets, assets, job)
    yield "README.txt", render_readme(targets, assets)
    for closure in (bundled.closure for bundled in targets):
        yield lock_name(closure.target), render_pylock(closure, job, lambda package: {"path": wheel_member(package)})
        yield texts.requirements_name(closure.target), texts.render_requirements(closure)
    yield from installer_texts()
    for kind, own in by_kind(assets):
        yield from kind.texts(own, [bundled.closure.target for bundled in targets])
