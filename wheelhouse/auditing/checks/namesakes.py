"""Whether a package that a project takes from its own folder or repository is really that one."""

import contextlib
from collections.abc import Iterator

from wheelhouse.auditing.findings import Finding
from wheelhouse.auditing.subjects.subject import Component
from wheelhouse.errors import WheelhouseError
from wheelhouse.model.records import Source
from wheelhouse.model.specifiers import same_version
from wheelhouse.model.url import local_path


def namesakes(source: Source, components: list[Component]) -> Iterator[Finding]:
    path = local_path(source.url.partition("#")[0])
    if not source.url.startswith("git+") and not (path and path.is_dir()):  # an sdist may be an index's own
        return
    place = "a folder" if path else "a git repository"
    version = _version_of(source) if path else None
    for component in components:
        if component.from_index:
            text = (
                f"it came from an index, but the project gets it from {place}: it may be an unrelated package with "
                "the same name"
            )
            yield component.finding("unsatisfied", text, place=source.origin)
        elif version and component.version and not same_version(version, component.version):
            yield component.finding("unsatisfied", f"the project's own version is {version}", place=source.origin)


def _version_of(source: Source) -> str | None:
    """Return the project's version, if its pyproject.toml states one."""
    from wheelhouse.sources.declarations import read_pyproject

    if "#" not in source.url and (folder := local_path(source.url)):
        with contextlib.suppress(WheelhouseError, OSError):
            table = read_pyproject(folder, source.origin).get("project")
            if isinstance(table, dict) and isinstance(table.get("version"), str):
                return str(table["version"])
    return None
