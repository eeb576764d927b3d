"""Says what a bundle carries besides wheels."""

from collections.abc import Sequence

from wheelhouse.contents.assets import Asset, Assets
from wheelhouse.host.text import counted, human_size
from wheelhouse.offline.bundle.bazelrc import bazelrc_lines


def asset_lines(assets: Assets, bundle: str, *, gaps: bool = True) -> list[str]:
    """`bundle` stands for the bundle's folder on the server."""
    lines = []
    for python in assets.of("python"):
        made_of = f", from {counted(len(python.parts), 'conda package')}" if python.parts[1:] else ""
        lines.append(f"Python {python.version} for {', '.join(python.targets)}: {human_size(python.size)}{made_of}")
    for model in assets.models:
        facts = (
            f"{counted(len(model.files), 'file')}, {human_size(model.size)}, licence {model.licence or 'not stated'}"
        )
        lines.append(f"Model {model.name} at {model.commit[:12]}: {facts}")
    if files := assets.of("file"):
        variables = ", ".join(dict.fromkeys(file.variable for file in files if file.variable))
        lines.append(f"Files: {len(files)}, {_size(files)}{variables and f'; the install sets {variables}'}")
    for system in assets.systems:
        own = assets.for_target(system.target).of("deb", "rpm")
        lines.append(f"System packages for {system.target}: {len(own)}, {_size(own)} ({', '.join(system.wanted)})")
    archives, repositories = assets.of("archive"), assets.of("repository")
    if archives or repositories or assets.gaps:
        parts = [counted(len({(asset.origin, asset.name, asset.sha256) for asset in archives}), "archive")]
        if repositories:
            parts.append(f"{len(repositories)} from git")
        verdict = "all that the workspace declares"
        if assets.gaps:
            verdict = f"Bazel may need more: {counted(len(assets.gaps), 'place')} to check"
        lines.append(f"Bazel: {' and '.join(parts)}, {_size([*archives, *repositories])}; {verdict}")
        lines += [f"  {gap}" for gap in assets.gaps if gaps]
    if archives or repositories:
        where = "--files-to DIR writes these lines for .bazelrc" if repositories else "In .bazelrc"
        written = bazelrc_lines(assets.record()["items"], "DIR" if repositories else bundle)
        lines += [f"  {where}:", *(f"    {line}" for line in written)]
    return lines


def readme_part(assets: Assets) -> str:
    return "".join(f"{line}\n" for line in ["", *asset_lines(assets, "/path/to/bundle")]) if assets else ""


def _size(items: Sequence[Asset]) -> str:
    return human_size(Assets(tuple(items)).size)


def asset_rows(assets: Assets) -> list[tuple[str, str, str, str, str]]:
    """An inventory: each member's kind, name, size, sha256 and place in the bundle."""
    return list(
        dict.fromkeys(
            (asset.kind, f"{asset.label} {asset.version}".strip(), human_size(asset.size), asset.sha256, asset.path)
            for asset in assets.items
        )
    )
