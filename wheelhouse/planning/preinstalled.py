"""Decides what each target of a job has already: from --since, a probe, the job's base, and its assets."""

from collections.abc import Iterable, Mapping, Sequence

import msgspec

from wheelhouse.assets.kinds import promised_by
from wheelhouse.contents.forms import Contents
from wheelhouse.contents.history import earlier_targets, latest
from wheelhouse.errors import UsageError
from wheelhouse.inputs.markers import names
from wheelhouse.inputs.requirements.line import name_in
from wheelhouse.inputs.snapshots import InstalledSnapshot
from wheelhouse.job.options import LockOptions
from wheelhouse.model.records import Closure, Request
from wheelhouse.model.reliance import SeenPackage, ServerState
from wheelhouse.model.specifiers import same_version
from wheelhouse.planning.installed_facts import Preinstalled, seen
from wheelhouse.targets.installed import InstalledPackage
from wheelhouse.targets.target import Target

_PROBE_IT = "Run the script of `wheelhouse probe` with the server's Python, and pass -t server.json. Or pass --like."


def preinstalled_on(
    options: LockOptions,
    request: Request,
    targets: Sequence[Target],
    snapshots: Sequence[InstalledSnapshot],
    history: Sequence[Contents],
    locks: Sequence[Contents],
    stand_in: Target | None,
) -> dict[str, Preinstalled]:
    """Return what each target has already, by the target's name. `locks` are wheelhouse's own among the inputs."""
    promised = promised_by(options)
    has_own_python = bool(promised.python or promised.environments)
    if has_own_python and (snapshots or options.system_site_packages):
        option = f"--since {snapshots[0].path}" if snapshots else "--system-site-packages"
        raise UsageError(
            f"{option} builds on the packages of the server's Python, and the bundle would include another Python",
            hint="Remove one of these two options.",
        )
    for snapshot in snapshots:
        if not any(map(snapshot.describes, targets)):
            raise UsageError(
                f"--since {snapshot.path} describes a Python that does not match any target",
                [f"the targets are {', '.join(target.name for target in targets)}"],
                "Remove -t, or use it to specify that Python.",
            )
    preinstalled = {}
    for target in targets:
        bases = earlier_targets([*latest(history), *locks] if options.add else locks, target)
        base = bases[-1].closure if bases else Closure(target, (), ())
        probed = None if has_own_python else _probed(target, stand_in)
        described = [one for one in snapshots if one.describes(target)]
        server_state = _server_state(options, target, described, probed, base.server_state)
        replaced = {name_in(text) for text in options.upgrade_packages}
        if options.upgrade and server_state.kind == "environment":
            replaced |= {line.name for line in request.roots}
        for package in base.packages:  # the base's own copies stay
            installed = server_state.packages.get(package.name)
            if installed and not (
                server_state.kind == "environment" and same_version(installed.version, package.version)
            ):
                replaced.add(package.name)
        folder = next((one.path for one in described if one.path.is_dir()), None)
        preinstalled[target.name] = Preinstalled(server_state, replaced=frozenset(replaced), folder=folder)
    return preinstalled


def with_supplied(
    preinstalled: Mapping[str, Preinstalled], supplied: Mapping[str, Iterable[InstalledPackage]]
) -> dict[str, Preinstalled]:
    """Add the packages that the bundle's assets install, by the target's name. -P moves those in the assets."""
    found = {}
    for name, present in preinstalled.items():
        packages = {package.name: package for package in supplied[name]}
        found[name] = msgspec.structs.replace(present, supplied=packages, replaced=present.replaced - packages.keys())
    return found


def _probed(target: Target, stand_in: Target | None) -> Mapping[str, InstalledPackage] | None:
    if target.probe:
        return target.probe.python_packages
    if stand_in and stand_in.probe and stand_in.takes_packages_of(target):
        return stand_in.probe.python_packages
    return None


def _server_state(
    options: LockOptions,
    target: Target,
    snapshots: Sequence[InstalledSnapshot],
    probed: Mapping[str, InstalledPackage] | None,
    earlier: ServerState,
) -> ServerState:
    excluded = names(part.strip() for text in options.exclude for part in text.split(","))
    expected = tuple(sorted({*excluded, *earlier.expected}))
    if len(snapshots) > 1:
        raise UsageError(
            f"--since names two environments for {target.name}: {snapshots[0].path} and {snapshots[1].path}",
            hint="Make one bundle for each.",
        )
    if snapshots:
        expected = tuple(sorted({*expected, *snapshots[0].unversioned}))
        return ServerState("environment", _seen(snapshots[0].packages), expected)
    is_enough = earlier.kind or (earlier.packages and not options.system_site_packages)
    if earlier.kind == "environment" or (probed is None and is_enough):
        return ServerState(earlier.kind, earlier.packages, expected)
    if options.system_site_packages or earlier.kind == "system":
        if probed is None:
            summary = f"--system-site-packages needs to know what {target.name} has installed"
            raise UsageError(summary, hint=_PROBE_IT)
        return ServerState("system", _seen(probed), expected)
    if probed and not probed.keys().isdisjoint(expected):
        return ServerState("", _seen(probed), expected)
    return ServerState(expected=expected)


def _seen(packages: Mapping[str, InstalledPackage]) -> dict[str, SeenPackage]:
    return {name: seen(packages[name]) for name in sorted(packages)}
