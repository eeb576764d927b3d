"""Files that two wheels both install."""

from collections.abc import Iterator, Mapping

from wheelhouse.model.records import Closure


def overlap_warnings(closure: Closure, files: Mapping[str, Mapping[str, int]]) -> Iterator[str]:
    """Warn of files that two wheels both install.

    `files` is keyed by project.
    """
    owners: dict[str, tuple[str, int]] = {}
    shared: dict[tuple[str, str], list[tuple[bool, str]]] = {}
    for name in sorted(files):
        for path, checksum in files[name].items():
            owner, first = owners.setdefault(path if closure.target.is_linux else path.lower(), (name, checksum))
            # The parts of an old-style namespace package each bring the same __init__.py.
            if owner != name and not (first == checksum and path.endswith("/__init__.py")):
                shared.setdefault((owner, name), []).append((first == checksum, path))
    for (one, other), paths in shared.items():
        is_same, path = min(paths)
        more = f" and {len(paths) - 1} more" if len(paths) > 1 else ""
        harm = "removing either breaks the other" if is_same else "one overwrites the other"
        yield f"{one} and {other} both install {path}{more}, so {harm}. If they are alternatives, keep only one"
