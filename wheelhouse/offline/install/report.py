"""What a run did, as JSON and in words."""

import re

from .asset_report import asset_lines, asset_tally, change_lines, counted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from ..assets.places import Places, Wanted
    from ..environment.inventory import Distribution
    from ..placing.plan import AreaPlan
    from .progress import Progress

_MOST_NAMES = 5
_VERSION = re.compile(
    r"v?(?:(?P<epoch>\d+)!)?(?P<release>[\d.]*\d)(?:[-_.]?(?P<stage>a|b|c|rc|pre)[a-z]*[-_.]?(?P<pre>\d*))?"
    r"(?:(?:-|[-_.]?(?:post|rev|r)[-_.]?)(?P<post>\d+))?(?:[-_.]?dev[-_.]?(?P<dev>\d*))?"
)


class Report(object):
    def __init__(self, dry_run, progress, warn):
        # type: (bool, Progress, Callable[[str], None]) -> None
        self.say, self.follow, self._warn = progress.begin, progress.follow, warn
        self._also = []  # type: list[str]
        self._notes = []  # type: list[str]
        self._plans = []  # type: list[AreaPlan]
        self.has_lasting_changes = False  # even if the install now fails
        self.facts = {"changed": False, "dry_run": dry_run, "warnings": []}  # type: dict[str, Any]
        self.facts.update(installed=[], removed=[], unchanged=0, missing_libraries=[], installer=None)
        self.facts.update(assets=[], kept=[], left=[])

    def warn(self, text):
        # type: (str) -> None
        if text not in self.facts["warnings"]:
            self.facts["warnings"].append(text)
            self._warn(text)

    def also(self, line):
        # type: (str) -> None
        """Record a change that is not to a package."""
        self._also.append(line)
        self.facts["changed"] = True
        self.has_lasting_changes = not self.facts["dry_run"]

    def resumed(self, outcome):
        # type: (tuple[str, bool] | None) -> None
        """Record what became of an interrupted run, if there was one."""
        if outcome:
            self.say("%s an interrupted %s" % ("Finished" if outcome[1] else "Undid", outcome[0]))
            self.facts["changed"] = self.has_lasting_changes = True

    def placements(self, plans):
        # type: (list[AreaPlan]) -> None
        """Record what happens to the files that belong to no package."""
        steps = [step for plan in plans for step in plan.steps]
        actions = {}  # type: dict[tuple[str, str], set[str]]
        for step in (step for step in steps if step.action()):
            actions.setdefault((step.kind, step.name), set()).add(step.action())
        self.facts["assets"] = [
            {"kind": kind, "name": name, "action": "replaced" if len(found) > 1 else min(found)}
            for (kind, name), found in sorted(actions.items())
        ]
        self.facts["changed"] |= bool(actions)
        self.facts["kept"] = sorted(step.kept_as for step in steps if step.kept_as)
        keys = "kind", "name", "path", "reason"
        self.facts["left"] = [dict(zip(keys, left)) for plan in plans for left in plan.left]  # noqa: B905
        for plan in plans:
            for warning in plan.warnings[:_MOST_NAMES]:
                self.warn(warning)
        self._plans = plans

    def wanted(self, wanted, places):
        # type: (Wanted, Places) -> None
        """Record what the bundle's assets provide, whether or not they change."""
        self._notes = wanted.notes
        for warning in wanted.warnings:
            self.warn(warning)
        steps = [(plan.area, step) for plan in self._plans for step in plan.steps if step.action()]
        if places.folder:
            own = [step for area, step in steps if area is places.folder]
            self.facts["files"] = {
                "folder": places.files_to,
                "files": sum(entry.area is places.folder and bool(entry.member) for entry in wanted.entries),
                "written": sum(bool(step.entry and step.entry.member) for step in own),
                "changed": bool(own),
                "kept": sorted(step.kept_as for step in own if step.kept_as),
                "bazelrc": wanted.facts["bazelrc"],
            }
        if places.environment and wanted.variables:
            changed = any(area is not places.folder for area, _ in steps)
            self.facts["runtime_data"] = {
                "changed": changed,
                "models": wanted.facts["models"],
                "variables": wanted.variables,
            }

    def system_packages(self, facts):
        # type: (dict[str, Any]) -> None
        self.facts["system_packages"] = facts
        self.facts["changed"] |= facts["changed"]
        added = ({"kind": "system package", "name": name, "action": "added"} for name in facts["installed"])
        self.facts["assets"] += [one for one in added if facts["changed"] and one not in self.facts["assets"]]

    def changes(self, incoming, outgoing):
        # type: (list[tuple[str, str]], list[Distribution]) -> None
        before = {dist.name: dist.version for dist in outgoing}
        self.facts["installed"] = [
            {"name": name, "version": version, "previous": before.pop(name, None)} for name, version in incoming
        ]
        self.facts["removed"] = [{"name": name, "version": before[name]} for name in sorted(before)]
        self.facts["changed"] |= bool(incoming or outgoing)

    def lines(self, verbose, reminders):
        # type: (bool, list[str]) -> list[str]
        facts = self.facts
        lines = asset_lines(facts) + self._notes + reminders + self._also
        lines += listing(facts, verbose or facts["dry_run"] or bool(facts.get("rollback")), verbose)
        installed, tally = counted(len(facts["installed"])), _tally(facts)
        if facts.get("rollback"):
            verb, place = "Would return" if facts["dry_run"] else "Returned", facts.get("folder") or facts["python"]
            return lines + ["%s %s to its previous state%s." % (verb, place, tally and ": " + tally)]
        if "python" not in facts:
            return lines
        if "folder" in facts and facts["changed"]:
            verb = "Would install" if facts["dry_run"] else "Installed"
            return lines + ["%s %s into %s%s." % (verb, installed, facts["folder"], tally and ": " + tally)]
        if "folder" in facts:
            return lines + ["Nothing changed: %s already has the bundle's packages." % facts["folder"]]
        if not (tally or facts["packages"] or facts["changed"]):
            return lines + ["Nothing changed: %s already has everything in the bundle." % facts["python"]]
        if not (tally or facts["packages"]):
            return lines + ["%s %s." % ("Would set up" if facts["dry_run"] else "Use it with", facts["python"])]
        if not tally:
            start = "Finished the interrupted install" if facts["changed"] else "Nothing changed"
            start = "No package changed" if self._also or facts["assets"] else start
            return lines + [
                "%s: %s already has the bundle's %s." % (start, facts["python"], counted(facts["packages"]))
            ]
        tally += ", %d unchanged" % facts["unchanged"] if facts["unchanged"] else ""
        if facts["dry_run"]:
            return lines + ["Would install %s for %s: %s." % (installed, facts["target"], tally)]
        return lines + [
            "Installed %s for %s: %s. Use them with %s" % (installed, facts["target"], tally, facts["python"])
        ]


def listing(changes, with_installed=True, in_full=False):
    # type: (dict[str, Any], bool, bool) -> list[str]
    """Return a line for each package and asset of a report's facts, or of an event in the history."""
    lines = []
    for change in changes["installed"] if with_installed else []:
        was = " (was %s)" % change["previous"] if change["previous"] else ""
        lines.append("+ %s %s%s" % (change["name"], change["version"], was))
    lines += ["- %(name)s %(version)s" % change for change in changes["removed"]]
    assets = [change for change in changes["assets"] if with_installed or change["action"] == "removed"]
    return lines + change_lines(assets, in_full)


def history_lines(events):
    # type: (list[dict[str, Any]]) -> list[str]
    lines = []
    for event in events:
        lines.append(
            "%s %s: %s"
            % (
                event["time"],
                event["action"],
                ", ".join(filter(None, [_tally(event), asset_tally(event)])) or "no package",
            )
        )
        lines += ["  bundle sha256:" + event["digest"]] if event["digest"] else []
        lines += ["  signed by " + event["signer"]] if event["signer"] else []
        lines += ["  " + line for line in listing(event)]
    return lines


def _tally(changes):
    # type: (dict[str, Any]) -> str
    """Count the changes in words, such as "1 added (six), 12 upgraded"."""
    kinds = [(_kind(change["previous"], change["version"]), change["name"]) for change in changes["installed"]]
    kinds += [("removed", change["name"]) for change in changes["removed"]]
    parts = []
    for wanted in ("added", "upgraded", "downgraded", "reinstalled", "removed"):
        names = sorted(name for kind, name in kinds if kind == wanted)
        if names:
            parts.append("%d %s%s" % (len(names), wanted, "" if names[_MOST_NAMES:] else " (%s)" % ", ".join(names)))
    return ", ".join(parts)


def _kind(before, after):
    # type: (str | None, str) -> str
    if before is None:
        return "added"
    old, new = version_order(before), version_order(after)
    return "reinstalled" if old == new else "upgraded" if old < new else "downgraded"


def version_order(version):
    # type: (str) -> tuple[Any, ...]
    """Return a sort key for a version.

    PEP 440's order, but for local parts. It only chooses a word: no install rests on it.
    """
    match = _VERSION.match(version.lower()[:200])
    if not match:
        return ()
    part = match.groupdict()
    release = [int(number or 0) for number in re.sub(r"(\.0+)+$", "", part["release"]).split(".")]
    is_dev = part["dev"] is not None
    final = -1 if is_dev and not part["post"] else 3
    stage = {"a": 0, "b": 1, None: final}.get(part["stage"], 2)
    numbers = [int(part["pre"] or 0), int(part["post"] or -1), not is_dev, int(part["dev"] or 0)]
    return int(part["epoch"] or 0), release, stage, numbers
