"""A module of one wheel that another wheel hides.

file-magic installs magic.py and python-magic installs magic/. No file is overwritten, but Python finds only one.
"""

from collections.abc import Iterator, Mapping

from wheelhouse.wheels.imports import is_compiled, module_name


def hidden_warnings(files: Mapping[str, Mapping[str, int]]) -> Iterator[str]:
    """Warn of modules that hide each other.

    `files` is keyed by project.
    """
    first: dict[str, tuple[int, str, str]] = {}
    hidden: dict[tuple[str, str], tuple[str, str]] = {}
    for project in sorted(files):
        for path in files[project]:
            if (rank := _rank(path)) is None:
                continue
            one = rank, project, path
            other = first.setdefault(module_name(path), one)
            if other[0] != rank and other[1] != project:
                winner, loser = sorted([one, other])
                hidden.setdefault((winner[1], loser[1]), (winner[2], loser[2]))
    for (project, victim), (found, lost) in hidden.items():
        yield (
            f"{project} and {victim} both install the module {module_name(lost)}. Python finds {found} of {project},"
            f" and never {lost} of {victim}. If they are alternatives, keep one"
        )


def _rank(path: str) -> int | None:
    """Return its place in the order in which Python tries the forms of a module."""
    if path.startswith("<"):  # outside site-packages
        return None
    if path.endswith(".py"):
        return 0 if path.endswith("/__init__.py") else 2
    return 1 if is_compiled(path) else None
