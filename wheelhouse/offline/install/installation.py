"""The order of an install: match, lock, plan, verify, stage, apply, check."""

import contextlib
import os
import sys

from ..assets.python import Move, carries_python, is_carried
from ..bundle.assets import for_target
from ..bundle.manifest import ASSETS, files_in
from ..bundle.names import place_in
from ..environment.access import Access
from ..environment.creation import make_venv, python_in
from ..environment.destination import Destination, PlannedVenv, TargetFolder
from ..environment.history import HISTORY
from ..environment.pythons import locate, target_for
from ..environment.venv_folder import VenvFolder
from ..system import trees
from ..system.failure import Failure
from ..system.filenames import is_within, real_path, shell_word
from ..system.interpreter import ask
from ..transaction.applying import INSTALL, ROLLBACK, recover
from ..transaction.change import Change
from ..transaction.journal import JOURNAL
from ..transaction.previous import HELD, NOTE, PREVIOUS
from ..transaction.salvage import SAVED
from ..transaction.workspace import Workspace, is_bare
from .breakage import breakage
from .building import Builder, require_toolchain
from .cautions import conda_warnings, noexec_warnings
from .early_pip import EarlyPip
from .libraries import library_warning, missing_libraries
from .omitted import TOOLS, keep_pips, refuse_absent, stand_ins
from .outcome import check_imports, check_visible, pythonpath_warnings
from .overlaps import settle_overlaps
from .pips import Pips, seed_for
from .plan import Plan
from .reliance import Reliance
from .relocatable import is_relocatable, make_relocatable
from .relocation import relocate
from .rollback import roll_back
from .staging import stage
from .target_folder import refuse_to_replace_own_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    import argparse
    from typing import Any, Callable, Iterator

    from ..bundle.opening import Bundle
    from .asset_install import AssetInstall
    from .placements import Placements
    from .report import Report


class Installation(object):
    def __init__(self, bundle, options, report, absent, assets, placements):
        # type: (Bundle, argparse.Namespace, Report, frozenset[str], AssetInstall, Placements) -> None
        """Prepare an install.

        `absent` has the members that a delta left out.
        """
        self._absent, self._assets, self._placements = absent, assets, placements
        self._bundle, self._options, self._report = bundle, options, report
        self._base = locate(options.python) if options.python else sys.executable  # type: str
        self._venv = VenvFolder(os.path.abspath(options.venv)) if options.venv else None
        self._early_pip = EarlyPip()
        self._has_python = carries_python(bundle.manifest.get(ASSETS, {}).get("items", []))

    def run(self):
        # type: () -> None
        destination = None  # type: Destination | None
        if self._venv:
            self._revive(self._venv)
            self._venv.refuse_if_foreign(is_bare)
            state = self._venv.state
        elif self._options.target:
            destination = TargetFolder(self._options.target, self._base)
            state = destination.state
        else:
            destination = Destination(self._base, self._options.user)
            state = destination.state
        if self._options.rollback:
            self._report.facts["rollback"] = True
        else:
            self._match()
        if destination and not self._options.break_system_packages:
            destination.refuse_if_managed()
        if self._options.dry_run:
            if os.path.exists(os.path.join(state, JOURNAL)):
                self._report.warn(
                    "another install is running or was interrupted; a run without --dry-run handles that first"
                )
            self._proceed(destination, None)
        else:
            with Workspace(state, self._report.say) as workspace, contextlib.closing(self._early_pip):
                self._proceed(destination, workspace)

    def _proceed(self, destination, workspace):
        # type: (Destination | None, Workspace | None) -> None
        """Carry out the install. With no workspace, only report."""
        if not self._options.rollback and self._matched_new != self._is_new():
            self._match()  # another install made the environment while this one waited
        if self._venv and self._venv.is_new():
            if self._options.rollback:
                raise Failure("there is no environment in %s to roll back" % self._venv.path)
            return self._create(self._venv, workspace)
        destination = self._venv.open() if self._venv else destination
        assert destination
        self._report.facts["python"] = destination.python
        if destination.is_flat:
            self._report.facts["folder"] = destination.root
            if workspace and not os.path.isdir(destination.root):  # it was deleted, so there is nothing to go back to
                for name in (PREVIOUS, JOURNAL):
                    trees.remove(os.path.join(destination.state, name))
        with self._joining(destination, workspace) as access:
            resumed = recover(destination, self._report.warn) if workspace else None
            self._report.resumed(resumed)
            if not self._options.rollback:
                self._update(destination, workspace, access, resumed == (INSTALL, True))
            # An interrupted install that was undone, or a rollback that was finished, is the way back already.
            elif resumed not in ((INSTALL, False), (ROLLBACK, True)):
                self._roll_back(destination, workspace, lambda: self._check_imports(destination))
            if destination.virtual:
                self._settle_scripts(destination, dry_run=not workspace)
            if workspace:
                self._assets.tell_of_restored_python(destination)
        return None

    def _update(self, destination, workspace, access, is_unchecked):
        # type: (Destination, Workspace | None, Access, bool) -> None
        """Update the environment.

        `is_unchecked`: the last install was cut short before its own check.
        """
        self._check_reliance(destination)
        self._plan_assets(destination, workspace)
        plan = self._plan(destination.sites, destination.state, [], workspace)
        if plan.is_empty() and not self._assets.has_changes():
            try:
                return self._check_imports(destination)
            except Failure as failure:
                if is_unchecked:
                    self._roll_back(destination, workspace, lambda: None)
                    failure.summary += "; the change was undone"
                raise
        bundled = {package["name"] for package in self._target["packages"]}
        broken = breakage(destination, plan.incoming(), plan.removed, self._pips(destination), proved=bundled)
        for warning in conda_warnings(destination.root, plan.outgoing) + broken:
            self._report.warn(warning)
        return self._apply(destination, plan, [], workspace, access) if workspace else None

    def _roll_back(self, destination, workspace, check):
        # type: (Destination, Workspace | None, Callable[[], None]) -> None
        roll_back(
            destination, workspace, self._report, self._placements, Pips({}, [destination.python, self._base]), check
        )

    @contextlib.contextmanager
    def _joining(self, destination, workspace):
        # type: (Destination, Workspace | None) -> Iterator[Access]
        """Give new files the permissions of the environment.

        Whatever is written meanwhile is as open as site-packages is, and the same user's.
        """
        state = destination.state
        with Access(trees.nearest_existing(destination.sites[0])) as access:
            yield access
            if workspace and self._report.facts["changed"]:
                access.extend_to([state, os.path.join(state, "lock"), os.path.join(state, HISTORY)])
                for name in [PREVIOUS, SAVED, TOOLS] + [name for name in os.listdir(state) if name.startswith(HELD)]:
                    access.hand_over(os.path.join(state, name), with_files=name == TOOLS)
                access.hand_over(os.path.join(state, PREVIOUS, NOTE))

    def _match(self):
        # type: () -> None
        self._matched_new = self._is_new()
        existing = self._venv.path if self._venv and not self._matched_new else None
        # An environment that moves to the carried Python is matched, and its sources are built, with that.
        moves = existing and self._has_python and Move(existing).is_possible()
        self._python = sys.executable if moves else python_in(existing) if existing else self._base
        running = self._python == sys.executable and not self._options.python
        try:
            self._target, self._machine = target_for(
                None if running else self._python, self._bundle.manifest["targets"], existing
            )
        except Failure as failure:
            if self._has_python and not (self._options.python or is_carried(sys.prefix)):
                start = "install.cmd" if os.name == "nt" else "sh install.sh"
                failure.hint = (
                    "The bundle includes its own Python. Run `%s` instead of install.py, with the same options." % start
                )
            raise
        self._tools = {role: place_in(self._bundle.path, tool["path"]) for role, tool in self._target["tools"].items()}
        self._report.facts.update(target=self._target["name"], packages=len(self._target["packages"]))

    def _check_reliance(self, destination):
        # type: (Destination) -> None
        base, asked = self._base if destination.virtual else None, self._options.system_site_packages
        relies = bool(self._target.get("relies_on"))
        if base and not self._is_new() and (asked or relies):
            is_itself = is_within(real_path(os.path.dirname(base)), destination.root)
            if is_itself or ask(base, "system/machine.py", "run " + base)["abi"] != self._machine["abi"]:
                base = os.path.realpath(destination.python)
        self._reliance = Reliance(self._target, destination, base, asked, self._is_new())
        if relies:
            tools = stand_ins(self._target, self._tools, self._absent, destination.sites, destination.state)[0]
            self._bundle.insist_intact({tool["path"] for tool in self._target["tools"].values()} - self._absent)
            self._reliance.check(self._python, Pips(tools, [self._python, self._base]), self._report.warn)

    def _settle_scripts(self, destination, dry_run):
        # type: (Destination, bool) -> None
        relocate(destination, self._report, dry_run)
        if self._options.relocatable or is_relocatable(destination.state):
            make_relocatable(destination, self._report, dry_run)

    def _plan_assets(self, destination, workspace):
        # type: (Destination, Workspace | None) -> None
        items = for_target(self._bundle.manifest, lambda: str(self._target["name"]))
        self._assets.plan(items, destination, destination if workspace else None, self._reliance)

    def _plan(self, sites, state, seed, workspace):
        # type: (list[str], str, list[dict[str, Any]], Workspace | None) -> Plan
        """Return the plan, and all that can be checked before anything is written."""
        plan = self._new_plan(self._target, sites, self._options.sync)
        if self._absent:
            self._tools, needed = stand_ins(self._target, self._tools, self._absent, sites, state)
            refuse_absent(seed + plan.install + (needed if plan.install else []), self._absent, sites)
        self._report.facts["unchanged"] = plan.unchanged
        self._report.changes(plan.incoming(), plan.outgoing)
        used = {} if plan.is_empty() else files_in(self._target)
        if used:
            self._report.say("Checking the bundle for " + self._target["name"])
        pip = self._target["tools"].get("pip")
        if workspace and plan.install and pip and "uv" not in self._tools and self._bundle.is_intact(pip["path"]):
            self._early_pip.start(self._python, self._tools["pip"], workspace)
        # Assets are checked when they are asked for; they may be gigabytes.
        skipped = set(files_in(self._bundle.manifest)).difference(used).union(self._absent)
        self._bundle.insist_intact(set(self._bundle.sums) - skipped)
        carried = [place_in(self._bundle.path, package["path"]) for package in seed + plan.install]
        wheels = [path for path in carried if path.endswith(".whl") and os.path.isfile(path)]
        self._assets.require_room(state, sorted(set(wheels).union(self._tools.values())) if plan.install else [])
        self._assets.install_system_packages()  # only now, as they cannot be taken back; the wheels may need them
        if not (self._options.dry_run and self._options.system_packages):  # a real run has them by now
            self._check_server(plan)
        for warning in plan.warnings + (noexec_warnings(sites[0] if sites else state) if plan.install else []):
            self._report.warn(warning)
        return plan

    def _new_plan(self, target, sites, sync):
        # type: (dict[str, Any], list[str], bool) -> Plan
        return Plan(target, sites, sync, self._absent, self._bundle.path)

    def _check_server(self, plan):
        # type: (Plan) -> None
        require_toolchain(self._python, plan.install)
        for library in missing_libraries(self._python, self._target):
            self._report.facts["missing_libraries"].append(library)
            self._report.warn(library_warning(library))

    def _seed(self):
        # type: () -> list[dict[str, Any]]
        return seed_for(self._target)

    def _make(self, venv, plan, workspace):
        # type: (VenvFolder, Plan, Workspace) -> None
        make_venv(self._base, self._machine, venv.path, self._tools, workspace.scratch())

    def _stage(self, destination, plan, wheels, work):
        # type: (Destination, Plan, list[tuple[dict[str, Any], str]], str) -> str
        """Return a tree with all that the plan brings."""
        pips, compiled = self._pips(destination), not self._options.no_compile
        return stage(destination, wheels, pips, self._tools.get("uv"), work, self._report, compiled)

    def _create(self, venv, workspace):
        # type: (VenvFolder, Workspace | None) -> None
        seed = self._seed()
        self._report.facts.update(python=venv.python, changed=True)
        planned = PlannedVenv(venv.path, venv.python, self._machine["python"])
        self._check_reliance(planned)
        self._plan_assets(planned, None)
        plan = self._plan([], venv.path, seed, workspace)
        if not workspace:
            return
        with venv.making() as was_empty:
            self._report.say("Making " + venv.path)
            self._make(venv, plan, workspace)
            destination = venv.open()
            with self._joining(destination, workspace) as access:
                if not was_empty:  # an earlier run was cut short, or the environment lost its Python
                    recover(destination, self._report.warn)
                    whole = dict(self._target, packages=seed + self._target["packages"])
                    plan = self._new_plan(whole, destination.sites, False)
                    seed = []
                self._plan_assets(destination, workspace)  # now with its real folders, and under the locks
                self._assets.install_system_packages()  # which only reports them again
                if seed or not plan.is_empty() or self._assets.has_changes():
                    self._apply(destination, plan, seed, workspace, access)
                else:
                    self._check_imports(destination)
                self._settle_scripts(destination, dry_run=False)
                self._assets.tell_of_restored_python(destination)

    def _apply(self, destination, plan, seed, workspace, access):
        # type: (Destination, Plan, list[dict[str, Any]], Workspace, Access) -> None
        def check():
            # type: () -> None
            if plan.install:
                check_visible(destination, plan.install)
            self._check_imports(destination)

        report, work = self._report, workspace.scratch()
        access.extend_to([work])
        pips = self._pips(destination)
        builder = Builder(self._bundle.path, self._python, self._machine, self._tools, pips, work, report.say)
        wheels = [(package, builder.wheel(package)) for package in seed + plan.install]
        if plan.install:
            report.say("Installing %d of %d packages" % (len(plan.install), len(self._target["packages"])))
        tree = self._stage(destination, plan, wheels, work)
        if destination.is_flat:
            refuse_to_replace_own_files(destination, tree)
            trees.make_folder(destination.root)
        for warning in settle_overlaps(destination, plan, tree):
            report.warn(warning)
        self._assets.skip_paths_of_packages(destination, tree)
        files = self._assets.stage(destination, work)
        report.follow(lambda: "moving the files into place")
        if not access.hand_over(tree):
            group, place = access.group_name(), destination.root if destination.virtual else destination.sites[0]
            text = "could not set the group of the new files to %s, so that group cannot read them. Run as root: "
            report.warn(text % group + "chgrp -R %s %s" % (group, shell_word(place)))
        is_first = not os.path.exists(os.path.join(destination.state, HISTORY))
        # One rename can bring a whole new site-packages, unless a variable's file goes there too.
        is_empty = self._is_new() and not any(is_within(path, destination.sites[0]) for path, _ in files.coming)
        change = Change(destination, plan.outgoing, plan.staying, tree, is_empty)
        seeds = {package["name"] for package in plan.install if package.get("seed")}
        names = [name for name, _ in plan.incoming() if name not in seeds]
        self._assets.apply(destination, change, files, work, names, plan.only_repairs(), check)
        for warning in change.warnings():
            report.warn(warning)
        for path in sorted(change.settings):
            report.say("Kept your edited " + path)
        if is_first and access.shuts_out_others() and not destination.user:
            report.warn(
                "because of your umask, only %s can use %s. To allow other users, run `chmod -R go+rX` on it, and on "
                "any parent folder that was just created. Later installs keep those permissions."
                % (access.users(), destination.root if destination.virtual else destination.sites[0])
            )
        keep_pips(self._tools, destination.sites, destination.state)

    def _revive(self, venv):
        # type: (VenvFolder) -> None
        move = Move(venv.path)
        if self._has_python and not self._options.dry_run and move.is_possible() and move.has_lost_its_python():
            move.revive()
            self._report.also("%s now runs on %s." % (venv.path, sys.prefix))

    def _check_imports(self, destination):
        # type: (Destination) -> None
        for warning in pythonpath_warnings(destination, self._options.check_import):
            self._report.warn(warning)
        if self._options.check_import:
            self._report.say("Importing " + ", ".join(self._options.check_import))
        check_imports(destination, self._options.check_import)

    def _pips(self, destination):
        # type: (Destination) -> Pips
        return Pips(self._tools, [destination.python, self._base], self._early_pip)

    def _is_new(self):
        # type: () -> bool
        return bool(self._venv and self._venv.is_new())
