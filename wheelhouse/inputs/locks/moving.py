"""The command with which a lock's own tool moves one of its pins."""

_COMMANDS = {
    "uv.lock": "uv lock --upgrade-package {}",
    "poetry.lock": "poetry update --lock {}",
    "pdm.lock": "pdm update --no-sync {}",
    "Pipfile.lock": "pipenv upgrade {}",
}


def how_to_move(lock: str, project: str) -> str:
    """Tell the user how to update a pin. `lock` is the file's name."""
    if lock in _COMMANDS:
        return f"Run: {_COMMANDS[lock].format(project)}"
    if lock.startswith("pylock."):
        return (
            f"Update the lock file with the tool that wrote it. For wheelhouse and uv, add --upgrade-package {project}"
        )
    return f"Compile it again: add --upgrade-package {project} to its pip-compile or uv pip compile command"
