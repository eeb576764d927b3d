"""Ties each package to the index that its project or lock names for it."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from packaging.markers import UndefinedComparison, UndefinedEnvironmentName

from wheelhouse.inputs.markers import holds
from wheelhouse.inputs.reader import Reader
from wheelhouse.inputs.requirements.line import name_in
from wheelhouse.inputs.statements import Setting, Statement
from wheelhouse.targets.target import Target


def home_settings(
    locked: Iterable[Statement],
    wanted: Iterable[Statement],
    placements: Iterable[Statement],
    targets: Sequence[Target],
    reader: Reader,
) -> Iterator[Setting]:
    """Yield an `index_for` for each package that must come from one index on some target.

    A lock's word goes first. `placements` count only for a package of which nothing else has any.
    """
    by_name, pinned = _by_name(wanted), _by_name(locked)
    for name, statements in pinned.items():
        is_tied = any(statement.index for statement in statements)
        by_name[name] = statements if is_tied else [*statements, *by_name.get(name, ())]
    for name, statements in _by_name(placements).items():
        if name not in pinned and not any(statement.index for statement in by_name.get(name, ())):
            tied = [statement for statement in statements if statement.index]
            if len({statement.index for statement in tied}) == 1 or all(s.index_marker or ";" in s.text for s in tied):
                by_name[name] = [*by_name.get(name, ()), *tied]
    for name, statements in by_name.items():
        if first := next((statement for statement in statements if statement.index), None):
            homes = {home for target in targets for home in _homes(statements, target)}
            said = [("index_for", f"{name}={home}") for home in homes if home]
            if len(homes) > 1:  # with hashes, each target can only get the file that was locked for it
                said = [("extra_index_urls", home) for home in sorted(filter(None, homes))]
                said.append(("index_strategy", "hashed"))
                if not all(statement.hashes for statement in statements):
                    cure = "use the project's lock, or bundle for one target at a time"
                    reader.fault(first.origin, f"{name} is assigned to two different indexes; {cure}")
            yield from (Setting(key, value, first.origin, Path(*first.folders[-1:])) for key, value in said)


def _by_name(statements: Iterable[Statement]) -> dict[str, list[Statement]]:
    found: dict[str, list[Statement]] = {}
    for statement in statements:
        if " @ " not in statement.text and not statement.file:
            found.setdefault(name_in(statement.text), []).append(statement)
    return found


def _homes(statements: list[Statement], target: Target) -> set[str | None]:
    """Return the indexes that these requirements on one package name on the target; None stands for the job's own."""
    markers = target.markers()
    try:
        wanted = [statement for statement in statements if holds(statement.text.partition(";")[2].strip(), markers)]
        named: set[str | None] = {
            statement.index for statement in wanted if statement.index and holds(statement.index_marker, markers)
        }
    except (ValueError, UndefinedComparison, UndefinedEnvironmentName):  # told where the requirement is parsed
        return set()
    return named or ({None} if wanted else set())
