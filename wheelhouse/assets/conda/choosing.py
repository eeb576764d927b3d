"""Chooses and fetches the conda packages of one target."""

import dataclasses
import re
from collections.abc import Mapping, Sequence

import rattler
from packaging.utils import canonicalize_name

from wheelhouse.assets.conda.channels import Channel, Listings
from wheelhouse.assets.conda.cutoffs import Cutoffs
from wheelhouse.assets.conda.options import is_channel_name
from wheelhouse.assets.conda.records import Chosen, fetch_locked, fetch_solved, solver_record, with_request
from wheelhouse.assets.conda.request import CondaRequest
from wheelhouse.assets.conda.solving import Problem, Record, meets, solve, virtual_packages
from wheelhouse.assets.conda.upgrades import upgrades_of
from wheelhouse.assets.fetching import Fetcher, pin_of
from wheelhouse.assets.kind import AssetJob
from wheelhouse.contents.assets import Asset
from wheelhouse.errors import ResolutionError, UsageError
from wheelhouse.host.text import some_of
from wheelhouse.host.workers import fetch_all
from wheelhouse.inputs.conda.environment import LockedPackage, Spec, spec_name, subdir_of
from wheelhouse.targets.target import Target

_BASE, _JOB = "the base bundle", "the job"
_EXPORTED = "If the file was exported on another system, export it again with `conda env export --from-history`."


class Chooser:
    def __init__(self, job: AssetJob, request: CondaRequest, target: Target, fetcher: Fetcher, listings: Listings):
        self._job, self._request, self._target = job, request, target
        self._fetcher, self._listings = fetcher, listings
        self._subdir = subdir_of(target)
        self._moving = upgrades_of(job.options, [*job.kept.items, *fetcher.all_earlier()])
        self._kept = {item.name: item for item in job.kept.for_target(target.name).of("conda")}

    def environment(self, python: str | None) -> list[Chosen]:
        """Return the target's packages. `python` is a spec that the job adds for Python."""
        locked, specs = self._locked(), self._specs()
        asked = [spec.name for spec in specs]
        wanted = [*specs]
        if python and not any(self._is_met(python, one.asset) for one in locked.values()):
            wanted.append(Spec(python, _JOB))
        if wanted:
            chosen = self.solved(wanted, locked, adds_pip=not locked and not self._is_exact(specs))
        else:
            chosen = [*locked.values()]
        self._check_locked(chosen, locked)
        found = []
        for one in chosen:
            name = one.asset.name
            texts = [_recordable(spec.text) for spec in specs if spec.name == name] if name in asked else []
            asset = with_request(one.asset, texts, is_locked=name in locked)
            found.append(Chosen(dataclasses.replace(asset, pin=self._pin(name)), one.fetched))
        return found

    def solved(self, specs: Sequence[Spec], locked: Mapping[str, Chosen], *, adds_pip: bool = False) -> list[Chosen]:
        """Solve the specs beside the locked packages, and fetch what is new."""
        problem = self.problem(specs, locked)
        records = self.solve(problem, specs)
        present = {record.name.normalized for record in records}
        # conda gives every Python a pip.
        if adds_pip and "python" in present and "pip" not in present and self._listed("pip", problem):
            with_pip = dataclasses.replace(problem, specs=[*problem.specs, "pip"])
            records = self.solve(with_pip, specs)
        return self.fetch(records, locked)

    def problem(self, specs: Sequence[Spec], locked: Mapping[str, Chosen]) -> Problem:
        request = self._request
        if request.channels_are_lost:
            summary = "the base bundle got its conda packages from a channel whose location is not recorded"
            raise UsageError(summary, hint="Specify that channel again with --channel.")
        listings = [listing for channel in request.channels for listing in self._listings.of(channel, self._subdir)]
        problem = Problem(
            [*(request.for_solver(spec.text) for spec in specs if spec.name not in locked), *locked],
            listings,
            self._target,
            Cutoffs(self._job.options),
            pinned=[solver_record(one.asset, with_depends=False) for one in locked.values()],
            ranges=self._ranges(listings),
            priority=request.condarc.channel_priority,
        )
        for spec in specs:
            if spec.name in locked and not self._is_met(spec.text, locked[spec.name].asset):
                have = f"{spec.name} {locked[spec.name].asset.version}"
                hint = f"Update the lock file, or add -P {spec.name} to allow another version."
                raise ResolutionError(f"{spec.origin} asks for {spec.text}, and the lock has {have}", hint=hint)
        favoured = [
            record for item in self._earlier() if item.name not in locked for record in self._again(item, problem)
        ]
        return dataclasses.replace(problem, favoured=favoured)

    def solve(self, problem: Problem, specs: Sequence[Spec]) -> list[Record]:
        try:
            return solve(problem)
        except ResolutionError as error:
            raise self._explained(error, problem, specs) from None

    def fetch(self, records: Sequence[Record], known: Mapping[str, Chosen]) -> list[Chosen]:
        def one(record: Record) -> Chosen:
            name = record.name.normalized
            if name in known:
                return known[name]
            if name in self._kept and self._kept[name].sha256 == (record.sha256 or b"").hex():
                return Chosen(self._kept[name], None)
            places = self._channel_of(record).places(f"{record.subdir}/{record.file_name}")
            return fetch_solved(record, places, self._fetcher)

        return fetch_all(sorted(records, key=lambda record: record.name.normalized), one)

    def _locked(self) -> dict[str, Chosen]:
        """Fetch the locked packages. -P frees one, and a new lock replaces that of the base."""
        packages: dict[str, LockedPackage] = {}
        for package in self._request.locked_for(self._subdir):
            if packages.setdefault(package.name, package).url != package.url:
                hint = "Pass only one lock file, or make the lock files agree."
                raise UsageError(
                    f"{package.name} is locked twice", [packages[package.name].origin, package.origin], hint
                )
        held = [package for package in packages.values() if not self._moves(package.name)]
        fetched = fetch_all(held, lambda one: fetch_locked(one, self._request.places_of(one), self._fetcher))
        locked = {one.asset.name: one for one in fetched}
        if self._has_new_lock():
            return locked
        renewed = {spec.name for spec in self._request.specs_for(self._subdir)}
        for name, item in self._kept.items():
            if item.conda and item.conda.is_locked and name not in renewed and not self._moves(name):
                locked.setdefault(name, Chosen(item, None))
        return locked

    def _has_new_lock(self) -> bool:
        return any(one.locked and one.name != "--conda" for one in self._request.environments)

    def _specs(self) -> list[Spec]:
        """Return this run's specs, and those of the base that they do not replace."""
        specs = self._request.specs_for(self._subdir)
        renewed = {spec.name for spec in specs}
        locked = self._request.locked_for(self._subdir)
        specs += [Spec(package.name, package.origin) for package in locked if self._moves(package.name)]
        renewed |= {package.name for package in locked}
        is_new_target = not self._kept
        for item in self._job.kept.of("conda") if is_new_target else self._kept.values():
            if not item.conda or item.name in renewed:
                continue
            texts = item.conda.requested
            if item.conda.is_locked and not texts and not self._has_new_lock():
                if is_new_target:
                    hint = "Pass the lock file to --conda again."
                    raise UsageError(f"the base bundle has no locked conda packages for {self._target.name}", hint=hint)
                texts = (item.name,) if self._moves(item.name) else ()
            specs += [Spec(_recordable(text), _BASE) for text in texts]
        return [*dict.fromkeys(specs)]

    def _moves(self, name: str) -> bool:
        return canonicalize_name(name) in self._moving

    def _ranges(self, listings: Sequence[rattler.SparseRepoData]) -> list[str]:
        """Return the ranges that -P gives, under the names as the channels spell them."""
        if not any(self._moving.values()):
            return []
        listed = sorted({name for listing in listings for name in listing.package_names() if self._moves(name)})
        return [f"{name} {self._moving[canonicalize_name(name)].replace('===', '==') or '*'}" for name in listed]

    def _pin(self, name: str) -> str:
        return pin_of(f"conda {self._subdir} {self._target.system_version} {name}")

    def _earlier(self) -> list[Asset]:
        """Return what the base, or the bundle that is being replaced, has for a server like this one."""
        found = [item for item in self._fetcher.all_earlier() if item.pin == self._pin(item.name)]
        return [item for item in found if not self._moves(item.name)]

    def _again(self, item: Asset, problem: Problem) -> list[Record]:
        """Return an earlier package as the channel lists it now. Only --add keeps one that is no longer listed."""
        for record in self._listed(item.name, problem):
            if (record.sha256 or b"").hex() == item.sha256:
                return [] if problem.cutoffs.is_too_new(record) else [problem.cutoffs.redated(record)]
        return [solver_record(item)] if item in self._kept.values() else []

    @staticmethod
    def _listed(name: str, problem: Problem) -> list[Record]:
        return [record for listing in problem.listings for record in listing.load_records(name)]

    def _channel_of(self, record: Record) -> Channel:
        return next(one for one in self._request.channels if one.identity.base_url == record.channel)

    @staticmethod
    def _is_met(spec: str, item: Asset) -> bool:
        build = item.conda.build if item.conda else ""
        return spec_name(spec) == item.name and meets(spec.rpartition("::")[2], item.name, item.version, build)

    @staticmethod
    def _is_exact(specs: Sequence[Spec]) -> bool:
        """Whether they are a whole exported environment, to which nothing should be added."""
        own = [spec.text for spec in specs if spec.origin != _JOB]
        return len(own) > 1 and all(re.fullmatch(r"[^=<>]+==?[^=<>]+=[^=]+", text) for text in own)

    def _check_locked(self, chosen: Sequence[Chosen], locked: Mapping[str, Chosen]) -> None:
        """No solver has seen the dependencies of a lock, so compare them with the server and with each other."""
        target, present = self._target, {one.asset.name: one.asset for one in chosen}
        virtual = virtual_packages(target)
        unfit, unmet = [], []
        for item in (one.asset for one in locked.values()):
            if item.architecture not in (self._subdir, "noarch"):
                unfit.append(f"{item.name} {item.version} is for {item.architecture}")
            for need in item.conda.depends if item.conda else ():
                name, text = spec_name(need), f"{item.name} {item.version} needs {need}"
                if name in ("__glibc", "__osx", "__cuda") and name in virtual:
                    if not meets(need, name, *virtual[name]):
                        unfit.append(f"{text}, and the server has {virtual[name][0]}")
                elif name == "__cuda":
                    unmet.append(f"{text}, and no NVIDIA driver is known there")
                elif name.startswith("__") or name == "pip" or "[" in need:
                    continue
                elif name not in present:
                    unmet.append(text)
                elif name not in locked and not self._is_met(need, present[name]):
                    unfit.append(f"{text}, and {present[name].version} was chosen")
        if unfit:
            hint = "Update the lock file for this server, or pass an environment.yml so that wheelhouse resolves it."
            raise ResolutionError(f"the locked conda packages are not compatible with {target.name}", unfit[:20], hint)
        if unmet:
            self._job.observer.warn(f"{target.name}: the lock file is missing these dependencies: {some_of(unmet)}")

    def _explained(self, error: ResolutionError, problem: Problem, specs: Sequence[Spec]) -> ResolutionError:
        """Add who asked for what, what the server has, and what to change."""
        reasons, target = "\n".join(error.problems), self._target
        unknown = [spec for spec in specs if not self._listed(spec.name, problem) and spec.name not in self._kept]
        channels = ", ".join(channel.name for channel in self._request.channels)
        if unknown:
            problems = [f"{spec.name} (from {spec.origin})" for spec in unknown]
            hint = "Check the names, or add the channel that has them with --channel. A pip package goes under pip:."
            if self._is_exact(specs):
                hint = _EXPORTED
            return ResolutionError(f"{channels} has no such conda packages for {self._subdir}", problems, hint)
        asked = [f"{spec.origin} asks for {_recordable(spec.text)}" for spec in specs if f"{spec.name} " in reasons]
        asked += [f"-P asks for {text}" for text in problem.ranges if f"{spec_name(text)} " in reasons]
        virtual = virtual_packages(target)
        facts = [f"{target.name} has {name} {version}" for name, (version, _) in virtual.items() if name in reasons]
        hints = [f"Loosen one of these requirements, or add a channel. The channels are: {channels}."]
        if "__cuda" in reasons and "__cuda" not in virtual:
            hints.append("For a GPU server, give its probe to -t, or set CONDA_OVERRIDE_CUDA to its CUDA version.")
        if self._is_exact(specs):
            hints.append(_EXPORTED)
        hints += problem.cutoffs.hints()
        if problem.pinned:
            hints.append("Locked packages keep their versions, unless you pass them to -P.")
        summary = f"no set of conda packages meets the requirements for {target.name}"
        return ResolutionError(summary, [*asked, *facts, *error.problems], "\n".join(hints))


def _recordable(spec: str) -> str:
    """Return a spec without its channel, if that is an address or a folder."""
    channel, _, rest = spec.rpartition("::")
    return spec if is_channel_name(channel) else rest
