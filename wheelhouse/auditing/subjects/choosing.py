"""From whatever a path holds to a subject."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from wheelhouse.auditing.findings import AuditError
from wheelhouse.auditing.subjects.bundles import bundle_subject, manifest_subject
from wheelhouse.auditing.subjects.environments import has_installed_packages, installed_subject
from wheelhouse.auditing.subjects.folders import folder_subject, inventory_subject
from wheelhouse.auditing.subjects.locks import lock_subject
from wheelhouse.auditing.subjects.projects import is_project, project_subject
from wheelhouse.auditing.subjects.subject import Subject
from wheelhouse.contents.forms import BundleContents, FolderContents, InventoryContents, LockContents, MirrorContents
from wheelhouse.contents.history import read_history
from wheelhouse.contents.paths import open_contents
from wheelhouse.errors import UsageError
from wheelhouse.job.network_options import LinkOptions
from wheelhouse.model.url import local_path
from wheelhouse.observer import Observer


def wheel_folders(options: LinkOptions) -> list[Path]:
    folders = [path for url in options.find_links if (path := local_path(url.plain))]
    if absent := [f"{folder} does not exist" for folder in folders if not folder.exists()]:
        raise UsageError("--find-links cannot be read", absent)
    return folders


@contextmanager
def opened(
    path: Path,
    observer: Observer,
    *,
    deep: bool,
    folders: Sequence[Path] = (),
    bases: Sequence[Path] = (),
    signers: str | None = None,
    also: Callable[[str], bool] | None = None,
) -> Iterator[Subject]:
    """The subject's files may be read only inside the block. `folders` and `bases` may hold those that it lacks."""
    lenders = [*(FolderContents(folder, observer) for folder in folders), *read_history(bases, "--base")]
    with open_contents(path, observer, thorough=True, reports_damage=True) as contents:
        if isinstance(contents, BundleContents):
            with bundle_subject(contents, lenders, signers, deep=deep, also=also) as subject:
                yield subject
        elif signers is not None:
            raise AuditError(f"{path} is not a bundle, so it has no signature", hint="Remove --signers.")
        elif isinstance(contents, MirrorContents):
            yield folder_subject(contents, deep=deep)
        elif has_installed_packages(path):
            yield installed_subject(path, deep=deep)
        elif is_project(path):
            yield project_subject(path, folders, observer)
        elif isinstance(contents, FolderContents):
            yield folder_subject(contents, deep=deep)
        elif isinstance(contents, LockContents):
            yield lock_subject(contents, folders)
        elif isinstance(contents, InventoryContents):
            yield inventory_subject(contents)
        else:
            with manifest_subject(contents, lenders) as subject:
                yield subject
