"""`wheelhouse.rehearse`."""

import shlex
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from wheelhouse.cache.store import Cache
from wheelhouse.contents.paths import open_bundle
from wheelhouse.job.network_options import CacheOptions
from wheelhouse.job.options import RehearsalOptions, RehearseOptions
from wheelhouse.job.precedence import read_options
from wheelhouse.model.records import StrPath
from wheelhouse.observer import Observer, Recorder
from wheelhouse.rehearsal.fitting import host_for
from wheelhouse.rehearsal.report import Rehearsal
from wheelhouse.rehearsal.trip import Checks, rehearse_folder
from wheelhouse.rehearsal.whole_folder import whole_folder
from wheelhouse.sandbox.stand_in import StandIn, open_stand_in


@dataclass(frozen=True, slots=True)
class RehearseResult:
    ok: bool
    rehearsals: tuple[Rehearsal, ...]
    not_rehearsed: tuple[str, ...]  # the targets that the test system does not fit
    warnings: tuple[str, ...]


def rehearse(
    bundle: StrPath,
    *,
    command: Sequence[str] | str = (),
    on_line: Callable[[str], None] | None = None,
    observer: Observer | None = None,
    **options: object,
) -> RehearseResult:
    """Install a bundle on a test system like the server, with no network, and import its packages or run `command`.

    `on_line` hears each line that the command prints.
    A failure there is a result; having no way to rehearse is an error. The options are those of `RehearseOptions`.
    """
    recorder = Recorder(observer)
    settled = read_options(RehearseOptions, options, recorder, CacheOptions, RehearsalOptions)
    checks = Checks(
        settled.check_imports, shlex.split(command) if isinstance(command, str) else [*map(str, command)], on_line
    )
    cache = Cache(settled.cache_folder)
    with cache.in_use(), ExitStack() as stack:
        contents = stack.enter_context(open_bundle(Path(bundle)))
        folder = stack.enter_context(whole_folder(contents, settled.base, cache))
        stand_in: StandIn
        if settled.like:
            targets = [bundled.closure.target for bundled in contents.targets]
            stand_in = stack.enter_context(open_stand_in(settled.like, cache, recorder, targets=targets))
        else:
            stand_in = host_for(contents, cache)
        rehearsals = rehearse_folder(folder, stand_in, checks, recorder)
    for warning in (warning for rehearsal in rehearsals for warning in rehearsal.warnings):
        recorder.warn(warning)
    rehearsed = {rehearsal.target for rehearsal in rehearsals}
    others = tuple(name for bundled in contents.targets if (name := bundled.closure.target.name) not in rehearsed)
    return RehearseResult(all(rehearsal.ok for rehearsal in rehearsals), rehearsals, others, recorder.warnings)
