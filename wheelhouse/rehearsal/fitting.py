"""Which of a bundle's targets fit a test system, and with which of its Pythons."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wheelhouse.assets.kinds import provided_by
from wheelhouse.cache.store import Cache
from wheelhouse.contents.forms import BundleContents
from wheelhouse.contents.layout import BundledTarget
from wheelhouse.contents.texts import python_command, server_needs
from wheelhouse.offline.system.matching import differences, pick_target
from wheelhouse.rehearsal.bases import distance, host_environments
from wheelhouse.sandbox.host import Host
from wheelhouse.sandbox.probing import Python, environments_in, probe_target, probed, pythons_in
from wheelhouse.sandbox.shell import Sandbox, SandboxError
from wheelhouse.sandbox.stand_in import StandIn
from wheelhouse.targets.described import running_target
from wheelhouse.targets.target import Target

_WHERE = """import sys
print(getattr(sys, "_base_executable", sys.executable))
print(getattr(sys, "base_prefix", sys.prefix))"""


@dataclass(frozen=True, slots=True)
class Fit:
    bundled: BundledTarget
    system: Target  # what the test system is
    python: str | None  # None: the bundle carries it


def host_for(contents: BundleContents, cache: Cache, environments: Iterable[Path] = ()) -> Host:
    """Use this machine as the test system.

    With its Pythons of the bundle's versions. A launcher or a shim is asked which one it stands for.
    An environment that has the server's packages comes first. `environments` are those that the user has named.
    """
    found = host_environments([bundled.closure for bundled in contents.targets], environments)
    for command in _host_commands([bundled.closure.target for bundled in contents.targets]):
        if shutil.which(command[0]):
            asked = subprocess.run([*command, "-c", _WHERE], capture_output=True, text=True, errors="replace")
            if asked.returncode == 0 and len(lines := asked.stdout.splitlines()) == 2:
                found.setdefault(lines[0], Path(lines[1]))
    return Host("this host", cache, found)


def fits(contents: BundleContents, stand_in: StandIn) -> list[Fit]:
    """Return the target that the installer would choose for each Python there."""
    by_name = {bundled.closure.target.name: bundled for bundled in contents.targets}
    carried = [bundled for name, bundled in by_name.items() if provided_by(contents.assets, name).python]
    records = [record for record in contents.bundle.manifest["targets"] if by_name[record["name"]] not in carried]
    found = {fit.bundled.closure.target.name: fit for fit in _with_carried_python(carried, stand_in)}
    seen: list[Python] = []
    with stand_in.enter() as sandbox:
        pythons = probed(sandbox, stand_in.pythons) if isinstance(stand_in, Host) else pythons_in(sandbox)
        for python in pythons if records else ():
            seen.append(python)
            if any(not differences(record["needs"], python.machine) for record in records):
                name = pick_target(records, python.machine)["name"]
                found.setdefault(name, Fit(by_name[name], python.target, python.path))
            if all(record["name"] in found for record in records):
                break
        for record in records:
            if record["name"] in found and not isinstance(stand_in, Host):
                found[record["name"]] = _on_best_base(found[record["name"]], record["needs"], sandbox)
    if not found:
        raise _nothing_fits(by_name.values(), seen, stand_in)
    return [found[name] for name in by_name if name in found]


def _on_best_base(fit: Fit, needs: dict[str, Any], sandbox: Sandbox) -> Fit:
    """Choose the Python whose packages are most like the server's. An image often has them in an environment."""
    closure, best = fit.bundled.closure, fit
    if distance(closure, fit.system) == (0, 0):
        return fit
    for python in (*pythons_in(sandbox), *environments_in(sandbox)):
        is_closer = distance(closure, python.target) < distance(closure, best.system)
        if is_closer and not differences(needs, python.machine):
            best = Fit(fit.bundled, python.target, python.path)
    return best


def _with_carried_python(carried: Sequence[BundledTarget], stand_in: StandIn) -> Iterator[Fit]:
    if not carried:
        return
    version = carried[0].closure.target.minor_version
    system = running_target() if isinstance(stand_in, Host) else probe_target(stand_in, version)
    targets = {bundled.closure.target: bundled for bundled in carried}
    if fitting := [target for target in targets if (target.system, target.cpu) == (system.system, system.cpu)]:
        old_enough = [target for target in fitting if (target.system_version or ()) <= (system.system_version or ())]
        best = max(old_enough or fitting[:1], key=lambda target: target.system_version or ())
        yield Fit(targets[best], system, None)


def _host_commands(targets: Sequence[Target]) -> Iterator[list[str]]:
    pyenv = Path(os.environ.get("PYENV_ROOT") or os.path.expanduser("~/.pyenv"))
    yield [sys.executable]
    for target in targets:
        yield python_command(target).split()
        yield from ([str(path)] for path in sorted(pyenv.glob(f"versions/{target.minor_version}.*/bin/python")))


def _nothing_fits(targets: Iterable[BundledTarget], pythons: Sequence[Python], stand_in: StandIn) -> SandboxError:
    problems = [f"{bundled.closure.target.name} needs {server_needs(bundled.closure)}" for bundled in targets]
    problems += [f"{python.path} is {python.target.name}" for python in pythons]
    hint = "Use --like with an image or root file system that has the server's system and Python version."
    return SandboxError(
        f"{stand_in.name} has no Python that matches the bundle, so nothing was rehearsed", problems, hint
    )
