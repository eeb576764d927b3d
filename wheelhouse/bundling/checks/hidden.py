"""A module of one wheel that another wheel hides.

file-magic installs magic.py and python-magic installs magic/. No file is overwritten, but Python finds only one.
"""

from collections.abc import Iterator, Mapping

from wheelhouse.wheels.imports import is_compiled, module_name


def hidden_warnings(files: Mapping[str, Mapping[str, int]]) -> Iterator[str]:
    """Warn of modules that hide each other.

    `files` is keyed by project.
    """
    owners = {path: project for project in sorted(files) for path in files[project]}
    hidden: dict[tuple[str, str], tuple[str, str]] = {}
    for path in owners:
        if path.endswith(("/__init__.py", ".so", ".pyd")) and not path.startswith("<"):
            for found, lost in _pairs(path):
                if found in owners and lost in owners and owners[found] != owners[lost]:
                    hidden.setdefault((owners[found], owners[lost]), (found, lost))
    # A folder with no __init__.py comes last, so a module of its name hides all that is in it.
    for folder, path in {path.rpartition("/")[0]: path for path in owners if path.endswith(".py")}.items():
        for found in (f"{folder}.py", f"{folder.partition('/')[0]}.py"):
            is_namespace = f"{found.removesuffix('.py')}/__init__.py" not in owners
            if found in owners and is_namespace and owners[found] != owners[path]:
                hidden.setdefault((owners[found], owners[path]), (found, path))
    for (project, victim), (found, lost) in hidden.items():
        yield (
            f"{project} and {victim} both install the module {module_name(found)}. Python finds {found} of {project}, "
            f"and never {lost} of {victim}. If they are alternatives, keep only one"
        )


def _pairs(path: str) -> list[tuple[str, str]]:
    """Return each form of a module with one that it hides. Python tries a package, a compiled file, then a source."""
    stem = module_name(path).replace(".", "/")
    if path.endswith(".py"):
        return [(path, f"{stem}.py")]
    if is_compiled(path):
        return [(f"{stem}/__init__.py", path), (path, f"{stem}.py")]
    return []
