"""An install into a conda prefix: the usual steps, with conda packages beside the wheels."""

import os
import py_compile
import shutil
import sys
import warnings

from ..bundle.manifest import ASSETS
from ..bundle.names import place_in
from ..install.installation import Installation
from ..install.omitted import TOOLS, refuse_absent
from ..install.relocatable import is_relocatable
from ..system import trees
from ..system.failure import Failure
from ..system.filenames import shell_word, utf8
from ..system.machine import describe
from ..system.matching import pick_target
from ..system.space import require_room
from .finishing import finishing
from .linking import Linker
from .packages import CondaPackage, conda_packages, label_of
from .plan import PrefixPlan
from .prefix import PrefixFolder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..environment.destination import Destination
    from ..environment.venv_folder import VenvFolder
    from ..install.plan import Plan
    from ..transaction.workspace import Workspace

FIXED = "fixed-paths.txt"  # in the state folder of a relocatable prefix: the files that still name its path
_COMPILE_THEMSELVES = ("pip", "setuptools", "wheel")  # most environments never use them
_STARTERS_KEPT = 2  # one more for after a rollback
_MOST_NAMES = 10


class PrefixInstallation(Installation):
    def run(self):
        # type: () -> None
        options = self._options
        if not self._venv or options.python or options.system_site_packages:
            raise Failure(
                "this bundle has conda packages, which need an environment of their own; nothing was changed",
                hint="Run `sh install.sh --venv DIR`, without --python, --user, --target or --system-site-packages.",
            )
        relocatable = options.relocatable or is_relocatable(self._venv.state)
        self._venv = self._folder = PrefixFolder(self._venv.path, relocatable)
        self._choose_target()
        self._linked = False
        Installation.run(self)
        if self._linked:
            self._report.also(
                "To activate it, run: . " + shell_word(os.path.join(self._folder.path, "bin", "activate"))
            )

    def _choose_target(self):
        # type: () -> None
        """Choose by the system alone, since Python is one of the packages."""
        machine, manifest = describe(), self._bundle.manifest
        python = {"implementation": machine["implementation"], "python": machine["python"][:2], "abi": None}
        targets = [dict(one, needs=dict(one["needs"], patches=[[0, 99]], **python)) for one in manifest["targets"]]
        name = pick_target(targets, machine)["name"]
        target = next(one for one in manifest["targets"] if one["name"] == name)
        own = [item for item in manifest[ASSETS]["items"] if name in item.get("targets", ())]
        self._items = [item for item in own if item["kind"] == "conda"]
        self._starters = [item for item in own if item["kind"] == "starter"]
        brought = {library for item in self._items for library in item.get("libraries", ())}
        libraries = [one for one in target.get("libraries") or () if one["soname"] not in brought]
        self._target = dict(target, libraries=libraries)
        version = target["needs"]["python"] + [target["machine"]["patch"] or 0]
        self._machine = dict(machine, python=version, abi=target["machine"]["abi"])
        self._site = "lib/python%d.%d/site-packages" % tuple(version[:2])
        for item in (item for item in self._items if item["name"] == "python"):
            self._site = item["conda"].get("site_packages") or self._site
        self._folder.site = self._installed_site() or self._site

    def _installed_site(self):
        # type: () -> str
        for package in conda_packages(self._folder.path, "python"):
            usual = "lib/python%s/site-packages" % ".".join(package.version.split(".")[:2])
            return str(package.record.get("python_site_packages_path") or usual)
        return ""

    def _match(self):
        # type: () -> None
        self._matched_new, self._python = self._is_new(), self._folder.python
        if self._matched_new:
            self._folder.site = self._site
        has_python = any(item["name"] == "python" for item in self._items)
        lacks_python = self._target["packages"] and not (self._matched_new or self._installed_site())
        if (has_python and self._folder.site != self._site) or lacks_python:
            version = ".".join(map(str, self._machine["python"][:2]))
            raise Failure(
                "this bundle is for Python %s, and %s was not made with that; nothing was changed"
                % (version, self._folder.path),
                hint="Choose a new folder. For a delta, also pass the earlier bundles to --base.",
            )
        self._tools = {role: place_in(self._bundle.path, tool["path"]) for role, tool in self._target["tools"].items()}
        self._report.facts.update(target=self._target["name"], packages=len(self._target["packages"] + self._items))

    def _new_plan(self, target, sites, sync):
        # type: (dict[str, Any], list[str], bool) -> Plan
        prefix = self._folder.open()
        plan = PrefixPlan(target, self._items, prefix, sync, self._absent, self._bundle.path)
        if self._linked:
            return plan
        if self._is_new():  # a run that was cut short may have left any part of a package
            plan.linking = self._items
            plan.outgoing = [dist for dist in plan.outgoing if not dist.name.startswith(label_of(""))]
        refuse_absent([dict(item, name=label_of(item["name"])) for item in plan.linking], self._absent, [])
        self._bundle.insist_intact({item["path"] for item in plan.linking})
        require_room(prefix.state, [], [(prefix.root, item["conda"].get("unpacked_size", 0)) for item in plan.linking])
        return plan

    def _check_server(self, plan):
        # type: (Plan) -> None
        """A new prefix is checked once it has its Python."""
        if self._target["packages"] and os.path.exists(self._python):
            Installation._check_server(self, plan)

    def _seed(self):
        # type: () -> list[dict[str, Any]]
        return []

    def _make(self, venv, plan, workspace):
        # type: (VenvFolder, Plan, Workspace) -> None
        """Link the conda packages at once, since pip needs their Python. A failure empties the folder again."""
        trees.move(self._link(self._items, [], workspace.scratch()), venv.path)
        self._linked = True
        self._check_server(plan)

    def _stage(self, destination, plan, wheels, work):
        # type: (Destination, Plan, list[tuple[dict[str, Any], str]], str) -> str
        assert isinstance(plan, PrefixPlan)
        tree = Installation._stage(self, destination, plan, wheels, work)
        if plan.linking and not self._linked:
            staying = [dist.record for dist in plan.staying if isinstance(dist, CondaPackage)]
            linked = self._link(plan.linking, staying, work)
            trees.move(tree, linked)
            trees.move(linked, tree)
        return tree

    def _link(self, items, staying, work):
        # type: (list[dict[str, Any]], list[dict[str, Any]], str) -> str
        """Return a tree with these packages."""
        tree, prefix = os.path.join(work, "conda"), self._folder.open()
        os.mkdir(tree)
        linker = Linker(prefix, tree, staying)
        self._report.say("Unpacking %d of %d conda packages" % (len(items), len(self._items)))
        # Bytecode is for one version of Python, which is the starter's.
        compiles = not self._options.no_compile and list(sys.version_info[:2]) == self._machine["python"][:2]
        for item in items:
            modules = linker.link(item, place_in(self._bundle.path, item["path"]), self._items.index(item))
            if compiles and item["name"] not in _COMPILE_THEMSELVES:
                _compile(modules, tree, prefix.root)
        return tree

    def _check_imports(self, destination):
        # type: (Destination) -> None
        if self._options.dry_run:
            Installation._check_imports(self, destination)
            return
        with finishing(self._folder.open(), self._report.say):
            Installation._check_imports(self, destination)

    def _settle_scripts(self, destination, dry_run):
        # type: (Destination, bool) -> None
        if os.path.isdir(destination.scripts):
            Installation._settle_scripts(self, destination, dry_run)
        if not dry_run:
            self._keep_starter(os.path.join(destination.state, TOOLS))
            if is_relocatable(destination.state) and self._report.facts["changed"]:
                self._name_fixed_files(destination)

    def _keep_starter(self, folder):
        # type: (str) -> None
        """Keep the starter where install.sh looks for it, because the next delta will leave it out."""
        for starter in (one for one in self._starters if one["path"] not in self._absent):
            kept = os.path.join(folder, starter["path"].split("/")[-1])
            if not os.path.isfile(kept) or os.path.getsize(kept) != starter["size"]:
                trees.make_folder(folder)
                shutil.copyfile(place_in(self._bundle.path, starter["path"]), kept)
                paths = [os.path.join(folder, name) for name in os.listdir(folder) if name.startswith("starter-")]
                for path in sorted(paths, key=os.path.getmtime)[:-_STARTERS_KEPT]:
                    trees.remove(path)

    def _name_fixed_files(self, destination):
        # type: (Destination) -> None
        names = sorted(name for one in conda_packages(destination.root) for name in one.notes.get("fixed", ()))
        path = os.path.join(destination.state, FIXED)
        trees.write_whole(path, b"".join(utf8(name + "\n") for name in names), flushed=False)
        self._report.facts["fixed_paths"] = names
        if names:
            text = "%d files of conda packages still have the path %s inside, and may need it. %s lists all of them:"
            self._report.warn("\n  ".join([text % (len(names), destination.root, path)] + names[:_MOST_NAMES]))


def _compile(modules, tree, root):
    # type: (list[str], str, str) -> None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name in modules:
            try:
                py_compile.compile(place_in(tree, name), dfile=place_in(root, name), doraise=True)
            except py_compile.PyCompileError:
                continue  # packages hold templates, and files for other Pythons
