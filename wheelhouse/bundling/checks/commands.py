"""A command that two wheels declare.

Installers write a command's script themselves, so it is in neither wheel's list of files. The last one written stays.
"""

from collections.abc import Iterator, Mapping

from wheelhouse.host.text import some_of
from wheelhouse.targets.target import Target
from wheelhouse.wheels.scan import WheelScan

_SCRIPTS = "<scripts>/"


def command_warnings(
    target: Target, scans: Mapping[str, WheelScan], files: Mapping[str, Mapping[str, int]]
) -> Iterator[str]:
    """Warn of problems with the commands that wheels install.

    `scans` and `files` are keyed by project.
    """
    owners: dict[str, tuple[str, str]] = {}
    shared: dict[tuple[str, str], list[str]] = {}
    for project in sorted(scans):
        # Two files of one name are told by `overlap_warnings`, so all files count as alike here.
        scripts = {path.removeprefix(_SCRIPTS): "" for path in files[project] if path.startswith(_SCRIPTS)}
        for command, runs in (scripts | scans[project].commands).items():
            owner, first = owners.setdefault(command if target.is_linux else command.lower(), (project, runs))
            if owner != project and first != runs:
                shared.setdefault((owner, project), []).append(command)
    for (one, other), commands in shared.items():
        yield (
            f"{one} and {other} both install the command {some_of(commands)}, so one overwrites the other."
            " If you need both, install them in separate environments"
        )
