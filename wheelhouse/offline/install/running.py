"""The way from the options to an install or a rollback, with or without an environment."""

import os

from ..assets.system_packages import SystemPackages
from ..bundle.assets import for_target, has_conda_packages
from ..environment.access import Access
from ..environment.destination import PlainFolder
from ..environment.pythons import locate, target_for
from ..placing.entry import folder_area
from ..system.failure import Failure, failure_from
from ..transaction.applying import INSTALL, ROLLBACK, recover
from ..transaction.workspace import Workspace
from .asset_install import AssetInstall, reminders
from .installation import Installation
from .placements import Placements, refuse_if_claimed
from .rollback import roll_back

TYPE_CHECKING = False
if TYPE_CHECKING:
    import argparse

    from ..bundle.opening import Bundle
    from .report import Report


def install_all(bundle, options, report, absent=frozenset()):
    # type: (Bundle, argparse.Namespace, Report, frozenset[str]) -> list[str]
    """Do what the options ask, add that to the report's facts, and give it in words."""
    system = SystemPackages(bundle, report.say, options.dry_run) if options.system_packages else None
    try:
        with Placements(report) as placements:
            assets = AssetInstall(bundle, options, report, placements, system)
            if options.venv or options.target or options.python or options.user:
                if options.python and not _is_there(options.python):  # it may be one of the system packages
                    assets.install_system_packages()
                _installation_for(bundle)(bundle, options, report, absent, assets, placements).run()
            elif options.files_to:
                _install_in_folder(bundle, options, report, assets, placements)
            else:
                assets.install_system_packages()
    except EnvironmentError as error:
        raise _with_lasting_changes(failure_from(error), report)
    except Failure as failure:
        raise _with_lasting_changes(failure, report)
    return report.lines(options.verbose, [] if options.rollback else reminders(bundle.manifest, options))


def _installation_for(bundle):
    # type: (Bundle) -> type[Installation]
    if not has_conda_packages(bundle.manifest):
        return Installation
    from ..conda.installation import PrefixInstallation  # it needs ctypes, which some Pythons lack

    return PrefixInstallation


def _with_lasting_changes(failure, report):
    # type: (Failure, Report) -> Failure
    if not report.facts["dry_run"] and report.facts.get("system_packages", {}).get("changed"):
        failure.hint = (
            failure.hint + "\nThe system packages were installed before this, and remain installed."
        ).strip()
        failure.changed = True
    failure.changed |= report.has_lasting_changes
    return failure


def _is_there(python):
    # type: (str) -> bool
    try:
        return os.path.exists(locate(python))
    except Failure:
        return False


def _install_in_folder(bundle, options, report, assets, placements):
    # type: (Bundle, argparse.Namespace, Report, AssetInstall, Placements) -> None
    area = folder_area(options.files_to, "")
    folder = PlainFolder(area.root, area.state)
    report.facts["folder"] = options.files_to

    def proceed(workspace):
        # type: (Workspace | None) -> None
        resumed = recover(folder, report.warn) if workspace else None
        report.resumed(resumed)
        if options.rollback:
            report.facts["rollback"] = True
            if resumed not in ((INSTALL, False), (ROLLBACK, True)):
                roll_back(folder, workspace, report, placements, None, lambda: None)
            return
        items = for_target(bundle.manifest, lambda: str(target_for(None, bundle.manifest["targets"])[0]["name"]))
        assets.plan(items, None, None)
        assets.require_room(folder.state, [])
        assets.install_system_packages()
        if workspace and assets.has_changes():
            work = workspace.scratch()
            assets.apply(folder, None, assets.stage(folder, work), work, [], True, lambda: None)

    if options.dry_run:
        return proceed(None)
    if os.path.isdir(folder.root) and not os.access(folder.root, os.W_OK) and not options.rollback:
        return proceed(None)  # which refuses any change
    with Workspace(folder.state, report.say) as workspace, Access(folder.root) as access:
        refuse_if_claimed(workspace, folder)
        proceed(workspace)
        if report.facts["changed"]:
            access.extend_to([folder.state, os.path.join(folder.state, "lock")])
            access.hand_over(folder.state, with_files=False)
    return None
