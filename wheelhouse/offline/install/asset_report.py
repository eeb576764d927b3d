"""What a run did to models, files and system packages, in words."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MOST_LINES = 20  # of one kind
_SIGNS = {"added": "+", "replaced": "*", "removed": "-"}
_LEFT = {
    "withdrawn": "These are not in this bundle, and were kept. --sync removes them:",
    "shared": "These are kept, because another install uses them or has changed them:",
    "edited": "These are kept, because you changed or added them:",
    "lost": "These cannot be rolled back, because their earlier versions have been deleted:",
    "blocked": "These cannot be restored, because other files now have their paths:",
}


def asset_lines(facts):
    # type: (dict[str, Any]) -> list[str]
    lines, packages, files, dry_run = [], facts.get("system_packages"), facts.get("files"), facts["dry_run"]
    if packages and packages["changed"]:
        verb, count = "Would install" if dry_run else "Installed", counted(len(packages["installed"]), "system package")
        lines.append("%s %s, for %s." % (verb, count, ", ".join(packages["wanted"])))
    elif packages:
        lines.append("Already installed: %s." % ", ".join(packages["wanted"]))
    if files and files["written"]:
        verb = "Would write" if dry_run else "Wrote"
        lines.append("%s %d of %d files in %s." % (verb, files["written"], files["files"], files["folder"]))
    elif files:
        lines.append("The files are already in %(folder)s." % files)
    if facts["assets"]:
        lines.append("%s: %s." % ("Would change" if dry_run else "Changed", asset_tally(facts)))
    for path in facts["kept"]:
        lines.append(
            "The existing file may contain your changes, so it %s kept as %s." % ("would be" if dry_run else "is", path)
        )
    for reason in sorted(_LEFT):
        names = sorted({"  %(kind)s %(name)s" % left for left in facts["left"] if left["reason"] == reason})
        lines += [_LEFT[reason]] + _some_of(names) if names else []
    return lines


def asset_tally(changes):
    # type: (dict[str, Any]) -> str
    """Count the changes in words, such as "2 files added, 1 model replaced"."""
    counts = {}  # type: dict[tuple[str, str], int]
    for change in changes["assets"]:
        counts[change["kind"], change["action"]] = counts.get((change["kind"], change["action"]), 0) + 1
    return ", ".join("%s %s" % (counted(counts[key], key[0]), key[1]) for key in sorted(counts))


def change_lines(assets, in_full):
    # type: (list[dict[str, str]], bool) -> list[str]
    lines = []
    for kind in sorted({change["kind"] for change in assets}):
        own = [
            "%s %s %s" % (_SIGNS.get(one["action"], "?"), kind, one["name"]) for one in assets if one["kind"] == kind
        ]
        lines += own if in_full else _some_of(own)
    return lines


def _some_of(lines):
    # type: (list[str]) -> list[str]
    more = len(lines) - _MOST_LINES
    return lines[:_MOST_LINES] + (["  and %d more; --format json lists all" % more] if more > 0 else [])


def counted(count, noun="package"):
    # type: (int, str) -> str
    return "%d %s%s" % (count, noun, "s" if count != 1 else "")
