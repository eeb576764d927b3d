"""Turns packages that go and a tree of files that come into a list of renames."""

import os

from ..environment.record import has_hash, hash_of
from ..system.failure import Failure
from ..system.filenames import folded, is_within, rebased
from ..system.mounts import Mounts
from ..system.trees import is_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..environment.destination import Destination
    from ..environment.inventory import Distribution


class Change(object):
    """`leaving` and `arriving` name whole folders where they can. `tree` is laid out as the destination's anchor.

    `settings` are edited files that stay in place. `withheld` are the files of `tree` that therefore do not arrive.
    """

    def __init__(self, destination, outgoing, staying, tree, is_new=False):
        # type: (Destination, list[Distribution], list[Distribution], str, bool) -> None
        self._destination = destination
        self._tree = tree
        self._mounts = Mounts(destination.root, *destination.sites)
        self._gone = {}  # type: dict[str, str]
        self._blocked = set()  # type: set[str]
        self._mounted = set()  # type: set[str]
        self.arriving = []  # type: list[str]
        self.withheld = []  # type: list[str]
        self.settings = self._settings_that_stay(outgoing, staying)
        self._take_out(outgoing, staying)
        site = destination.sites[0] if is_new else ""
        if (
            is_new
            and is_folder(site)
            and site not in self._mounts
            and not os.listdir(site)
            and os.path.isdir(self._staged(site))
        ):
            self._gone[folded(site)] = site  # one rename then brings all the packages
        self._bring_in(destination.anchor)
        if self._blocked:
            raise Failure(
                "a package would replace files on these mounts; nothing was changed",
                sorted(self._blocked),
                "Unmount them for the install, or mount them where no package has files.",
            )
        self.leaving = sorted(path for path in self._gone.values() if not self._goes_with_a_folder(path))

    def displaces_files(self):
        # type: () -> bool
        return any(path not in self._destination.sites for path in self.leaving)

    def warnings(self):
        # type: () -> list[str]
        """Warn of mounts that keep files of the outgoing packages."""
        mounts = sorted(set(map(self._mount_of, self._mounted.difference(self.withheld))))
        text = "%s is a mount point, so the old package's files in it stay, and Python may still find them"
        return [text % mount for mount in mounts]

    def _settings_that_stay(self, outgoing, staying):
        # type: (list[Distribution], list[Distribution]) -> set[str]
        """List the edited files that are neither modules nor scripts, and that nothing will replace."""
        code, found = self._destination.sites + [self._destination.scripts], set()
        for dist in outgoing:
            for path, digest in dist.hashes().items():
                if digest and not is_within(path, dist.site) and not any(is_within(path, place) for place in code):
                    is_same = not os.path.lexists(self._staged(path)) or has_hash(self._staged(path), digest)
                    if is_same and os.path.isfile(path) and not has_hash(path, digest):
                        found.add(path)
        # Another package's copy of a shared file is not an edit.
        for hashes in (dist.hashes() for dist in (outgoing + staying if found else [])):
            found -= {path for path in found if hashes.get(path) and has_hash(path, hashes[path])}
        return found

    def _take_out(self, outgoing, staying):
        # type: (list[Distribution], list[Distribution]) -> None
        canonical = self._destination.canonical
        shared = {canonical(path) for dist in staying for path in dist.files()} if outgoing else set()
        by_folder = {}  # type: dict[str, set[str]]
        for dist in outgoing:
            self._gone[folded(dist.info)] = dist.info
            for path in set(map(canonical, dist.files())) - shared - self.settings:
                by_folder.setdefault(os.path.dirname(path), set()).add(os.path.basename(path))
        folders = set()  # type: set[str]
        for folder, names in by_folder.items():
            if not self._destination.holds(folder) or self._is_behind_a_link(folder):
                continue
            paths = [os.path.join(folder, name) for name in names] + bytecode_of(folder, names)
            mounted = {path for path in paths if self._mount_of(path)}
            self._mounted.update(path for path in mounted if os.path.isfile(path) and not path.endswith(".pyc"))
            paths = [path for path in paths if path not in mounted]
            self._gone.update((folded(path), path) for path in paths if os.path.lexists(path) and not is_folder(path))
            folder = os.path.join(folder, "__pycache__")
            while folder not in folders and not self._is_fixture(folder):
                folders.add(folder)
                folder = os.path.dirname(folder)
        for folder in sorted(filter(is_folder, folders), key=len, reverse=True):
            is_emptied = all(folded(os.path.join(folder, name)) in self._gone for name in os.listdir(folder))
            if is_emptied and not self._mount_of(folder):
                self._gone[folded(folder)] = folder

    def _bring_in(self, folder):
        # type: (str) -> None
        staged = self._staged(folder)
        for name in sorted(os.listdir(staged)):
            path, comes_as_folder = os.path.join(folder, name), is_folder(os.path.join(staged, name))
            if folded(path) not in self._gone and os.path.lexists(path):
                if comes_as_folder and os.path.isdir(path) and not self._is_behind_a_link(path):
                    self._bring_in(path)
                    continue
                if is_folder(path):
                    raise Failure(
                        "a package needs to write a file in place of this folder: " + path, hint="Move the folder away."
                    )
                if path in self.settings or self._mount_of(path):
                    self._withhold(path)
                    continue
                self._gone[folded(path)] = path
            self.arriving.append(path)

    def _withhold(self, path):
        # type: (str) -> None
        staged = self._staged(path)
        if path in self.settings or (os.path.isfile(staged) and has_hash(path, hash_of(staged))):
            self.withheld.append(path)
        elif not path.endswith(".pyc"):
            self._blocked.add(self._mount_of(path))

    def _staged(self, path):
        # type: (str) -> str
        return rebased(path, self._destination.anchor, self._tree)

    def _mount_of(self, path):
        # type: (str) -> str
        """Return the mount that it is or lies on, unless site-packages lies there too."""
        while self._mounts.may_exist() and path != os.path.dirname(path):
            if any(is_within(site, path) for site in self._destination.sites):
                break
            if path in self._mounts:
                return path
            path = os.path.dirname(path)
        return ""

    def _is_fixture(self, folder):
        # type: (str) -> bool
        """Return whether the folder belongs to Python itself, so that it stays even when empty."""
        root = self._destination.root
        if not self._destination.holds(folder) or any(is_within(site, folder) for site in self._destination.sites):
            return True
        return root in (folder, os.path.dirname(folder)) and not self._destination.is_flat

    def _is_behind_a_link(self, folder):
        # type: (str) -> bool
        """Return whether a package is linked in from elsewhere, such as a checkout, so that we must not change it."""
        for site in self._destination.sites:
            while folder != site and is_within(folder, site):
                if os.path.islink(folder):
                    return True
                folder = os.path.dirname(folder)
        return False

    def _goes_with_a_folder(self, path):
        # type: (str) -> bool
        parent = os.path.dirname(path)
        return parent != path and (folded(parent) in self._gone or self._goes_with_a_folder(parent))


def bytecode_of(folder, names):
    # type: (str, set[str]) -> list[str]
    """List the bytecode files of a module.

    Python 2 would go on importing what is left of a module.
    """
    stems = {name[:-3] for name in names if name.endswith(".py")}
    cache = os.path.join(folder, "__pycache__")
    cached = os.listdir(cache) if is_folder(cache) else []
    found = [name for name in cached if any(name.rsplit(".", dots)[0] in stems for dots in (2, 3))]
    beside = [os.path.join(folder, stem + suffix) for stem in stems for suffix in (".pyc", ".pyo")]
    return [os.path.join(cache, name) for name in found] + beside
