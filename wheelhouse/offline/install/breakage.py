"""Finds the packages whose requirements an install or a rollback would break."""

import json
import re

from ..environment.inventory import distributions
from ..system.failure import Failure
from ..system.interpreter import answer_in, run, script_command
from ..system.packages import normalized

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Container, Iterable, Iterator

    from ..environment.destination import Destination
    from ..environment.inventory import Distribution
    from .pips import Pips

_DOING = "check the requirements of the installed packages"


def breakage(
    destination,  # type: Destination
    incoming,  # type: list[tuple[str, str]]
    outgoing,  # type: list[Distribution]
    pips,  # type: Pips
    proved=(),  # type: Container[str]
    returning=(),  # type: Iterable[Distribution]
    superseded=(),  # type: Iterable[Distribution]
):
    # type: (...) -> list[str]
    """List the requirements that a change would break.

    `proved` names those that are known to agree. `returning` last ran beside `superseded`, which do not return.
    """
    visible = {}  # type: dict[str, Distribution]
    # The Python that runs the installer does not use a --target folder, so its own packages cannot break.
    for dist in distributions(destination.sites if destination.is_flat else destination.path):
        visible.setdefault(dist.name, dist)
    after = {dist.name: None for dist in outgoing}  # type: dict[str, str | None]
    after.update(incoming)
    staying = [visible[name] for name in sorted(visible) if name not in proved and name not in after]
    cases, warnings = [], []  # type: list[list[str | None]], list[str]
    for need, line, name in needs_of(staying):
        before = visible[name].version if name in visible else None
        if name in after and after[name] != before:
            cases.append([line, before, after[name]])
            fate = "installs %s %s" % (name, after[name]) if after[name] else "removes " + name
            warnings.append("%s, and this %s" % (need, fate))
    replaced = {dist.name: dist.version for dist in superseded if dist.name in visible}
    for need, line, name in needs_of(returning):
        if name in replaced:
            cases.append([line, replaced[name], visible[name].version])
            warnings.append("%s, and %s %s stays" % (need, name, visible[name].version))
    broken = unmet(destination.python, pips, cases)
    if broken is None:
        return ["\n  ".join(["cannot %s. These may break:" % _DOING] + warnings)]
    return [warning for number, warning in enumerate(warnings) if broken[number]]


def unmet(python, pips, cases):
    # type: (str, Pips, list[list[str | None]]) -> list[bool] | None
    """Judge each [requirement, version before, version after]. None if that cannot be done."""
    if not cases:
        return []
    try:
        command = script_command(python, "scripts/requirements.py", pips.location())
        return list(answer_in(run(command, _DOING, json.dumps(cases).encode("ascii")), python, _DOING))
    except (Failure, UnicodeError):
        return None


def needs_of(dists):
    # type: (Iterable[Distribution]) -> Iterator[tuple[str, str, str]]
    """Yield each requirement in words, as it is written, and by the name that it asks for."""
    for dist in dists:
        for line in dist.requirements():
            name = normalized(re.split(r"[^A-Za-z0-9._-]", line)[0])
            yield "%s %s needs %s" % (dist.name, dist.version, line), line, name
