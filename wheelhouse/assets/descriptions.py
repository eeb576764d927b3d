"""Says what a bundle carries besides wheels, and how to install it."""

from wheelhouse.assets.kinds import by_kind, label_of, provided_by
from wheelhouse.contents.assets import Assets
from wheelhouse.contents.layout import launcher_name
from wheelhouse.contents.texts import python_command
from wheelhouse.host.text import human_size
from wheelhouse.model.records import Closure
from wheelhouse.offline.bundle.assets import for_files_to
from wheelhouse.targets.target import Target


def asset_lines(assets: Assets, bundle: str, *, gaps: bool = True) -> list[str]:
    """Describe the assets for the summary.

    `bundle` stands for the bundle's folder on the server.
    """
    lines = [line for kind, own in by_kind(assets) for line in kind.summary(own, bundle)]
    return lines if gaps else [line for line in lines if line.strip() not in assets.gaps]


def asset_rows(assets: Assets) -> list[tuple[str, str, str, str, str]]:
    """List each member's kind, name, size, sha256 and path in the bundle."""
    rows = (
        (item.kind, f"{label_of(item)} {item.version}".strip(), human_size(item.size), item.sha256, item.path)
        for item in assets.items
    )
    return list(dict.fromkeys(rows))


def installer_command(target: Target, assets: Assets) -> list[str]:
    """Return the words that start the installer. The last is its path in the bundle."""
    if not provided_by(assets, target.name).python:
        return [*python_command(target).split(), "install.py"]
    return [launcher_name(target)] if target.system == "windows" else ["sh", launcher_name(target)]


def install_arguments(closure: Closure, assets: Assets, venv: str, folder: str) -> str:
    """Return what makes install.py install all that is carried for this target."""
    own, flags = assets.for_target(closure.target.name), []
    if own.systems:
        flags.append("--system-packages")
    if closure.packages or not own or any(kind.needs_environment(records) for kind, records in by_kind(own)):
        flags.append(f"--venv {venv}")
    if for_files_to(own.record()["items"]):
        flags.append(f"--files-to {folder}")
    return " ".join(flags) or "--verify"
