"""The way in on the server to what a bundle carries besides wheels."""

import os

from .cargo_files import place_files
from .failure import Failure
from .system_packages import install_system_packages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

KEY = "cargo"  # in the manifest


def cargo_members(manifest):
    # type: (dict[str, Any]) -> dict[str, str]
    return {item["path"]: item["sha256"] for item in manifest.get(KEY, {}).get("items", [])}


def deliver(bundle, manifest, files_to, system_packages, target_name, say, dry_run=False):
    # type: (str, dict[str, Any], str | None, bool, Callable[[], str], Callable[[str], None], bool) -> dict[str, Any]
    """Do what was asked, and say what was done. `target_name` is called only where the files differ by target."""
    cargo = manifest.get(KEY, {"items": [], "systems": [], "gaps": []})
    items = [item for item in cargo["items"] if "destination" in item]
    if files_to and not items:
        raise Failure("this bundle carries no files for --files-to")
    if system_packages and not cargo["systems"]:
        raise Failure("this bundle carries no system packages", hint="Bundle again with --apt PACKAGE.")
    names = {target["name"] for target in manifest["targets"]}
    if files_to and any(set(item.get("targets", names)) != names for item in items):
        name = target_name()
        items = [item for item in items if name in item.get("targets", names)]
    done = {}
    if system_packages:
        if files_to and not dry_run:  # a folder that will not do shows before any package is installed
            place_files(bundle, items, os.path.abspath(files_to), dry_run=True)
        done["system_packages"] = install_system_packages(bundle, cargo, say, dry_run)
    if files_to:
        say("Checking the files in " + files_to if dry_run else "Putting files in " + files_to)
        done["files"] = place_files(bundle, items, os.path.abspath(files_to), dry_run)
    return done


def report_lines(done, dry_run=False):
    # type: (dict[str, Any], bool) -> list[str]
    lines, packages, files = [], done.get("system_packages"), done.get("files")
    if packages and packages["changed"]:
        counts = (
            "Would install" if dry_run else "Installed",
            len(packages["installed"]),
            ", ".join(packages["wanted"]),
        )
        lines.append("%s %d system packages, for %s." % counts)
    elif packages:
        lines.append("Already installed: %s." % ", ".join(packages["wanted"]))
    if files and files["written"]:
        verb = "Would write" if dry_run else "Wrote"
        lines.append("%s %d of %d files in %s." % (verb, files["written"], files["files"], files["folder"]))
    elif files:
        lines.append("All %(files)d files are in %(folder)s already." % files)
    if files and files["bazelrc"]:
        lines.append("Add this line to .bazelrc:\n  " + files["bazelrc"])
    return lines


def reminders(manifest, files_to, system_packages):
    # type: (dict[str, Any], str | None, bool) -> list[str]
    """What the bundle carries and nobody has asked for."""
    cargo, found = manifest.get(KEY, {}), []
    if not system_packages and cargo.get("systems"):
        found.append("This bundle also has system packages. Install them, as root, with --system-packages.")
    if not files_to and any("destination" in item for item in cargo.get("items", [])):
        found.append("This bundle also has files. Put them in place with --files-to DIR.")
    return found
