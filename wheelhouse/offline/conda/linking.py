"""Unpacks conda packages into a tree that mirrors the prefix, fitted to the prefix's own path."""

import json
import os
import re
import shlex
import shutil
import tarfile
import time

from ..bundle.names import place_in
from ..bundle.sums import sha256_of
from ..python.settle import append_code, code_to_follow_a_move, put_prefix
from ..system import trees
from ..system.failure import Failure
from ..system.filenames import from_bytes, is_within, native, portable, to_bytes, utf8
from .archives import tars_in
from .packages import META, OURS
from .scripts import entry_point, fit_first_line
from .shared_files import SharedFiles

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .prefix import Prefix

_OLD_PLACEHOLDER = "/opt/anaconda1anaconda2anaconda3"
_READ = ("info/index.json", "info/paths.json", "info/link.json", "info/has_prefix")
_LEADING_DOTS = re.compile(r"^(?:\./)+")


class Linker(object):
    def __init__(self, prefix, tree, staying):
        # type: (Prefix, str, list[dict[str, Any]]) -> None
        """`staying` has the records of the conda packages that stay in the prefix."""
        self._prefix, self._tree = prefix, tree
        self._shared = SharedFiles(tree, staying)
        self._site = os.path.relpath(prefix.sites[0], prefix.root)
        self._folders = set()  # type: set[str]
        self._began = "%.6f" % time.time()

    def link(self, item, archive, position):
        # type: (dict[str, Any], str, int) -> list[str]
        """Unpack one package of the manifest, and write its record. Return its modules that need bytecode."""
        is_noarch = item["conda"].get("noarch") == "python"
        try:
            info, files, links = self._unpack(archive, is_noarch)
        except tarfile.TarError as error:
            raise Failure("cannot unpack %s: %s; nothing was changed" % (item["path"], error))
        listed = {self._installed_name(row["_path"], is_noarch): row for row in _listed_paths(info)}
        for name in (name for name, row in listed.items() if row.get("path_type") == "directory"):
            self._make_folder(place_in(self._tree, name))
        files += [self._write_entry_point(text) for text in _entry_points(info) if is_noarch]
        rows = [dict(listed.get(name, {}), _path=name, path_type="hardlink") for name in sorted(set(files))]
        fitted = [row["_path"] for row in rows if row["_path"] not in links and self._fit(row, is_noarch)]
        rows = [row for row in rows if os.path.lexists(place_in(self._tree, row["_path"]))]  # less stale bytecode
        for row in rows:
            if row["_path"] in links:
                row["path_type"] = "softlink"
            elif "sha256_in_prefix" not in row:
                row["sha256_in_prefix"] = row.get("sha256") or sha256_of(place_in(self._tree, row["_path"]))
        prefix = self._prefix
        notes = {"links": links, "position": position, "linked": self._began, "is_fitted": bool(fitted)}
        notes.update(prefix=portable(prefix.root), relocatable=prefix.relocatable)
        if prefix.relocatable:
            notes["fixed"] = [name for name in fitted if self._names_the_prefix(name)]
        lost = self._shared.settle(self._write_record(item, _parsed(info, "info/index.json"), rows, notes))
        modules = [name for name in files if is_noarch and name.endswith(".py") and name.startswith(self._site + "/")]
        return [name for name in modules if name not in lost]

    def _unpack(self, archive, is_noarch):
        # type: (str, bool) -> tuple[dict[str, bytes], list[str], dict[str, str]]
        """Return the files of info/ that matter, the names of all that was written, and the ends of the links."""
        info, files, links = {}, {}, {}  # type: dict[str, bytes], dict[str, None], dict[str, str]
        for tar in tars_in(archive):
            for member in tar:
                own = _LEADING_DOTS.sub("", member.name)
                source = tar.extractfile(member) if member.isfile() else None
                if own in _READ and source:
                    info[own] = source.read()
                if own.startswith("info/") or not (source or member.issym() or member.islnk()):
                    continue
                name = self._installed_name(own, is_noarch)
                path = self._free_place(name)
                files[name] = None
                if member.issym():
                    links[name] = member.linkname
                    os.symlink(from_bytes(utf8(member.linkname)), path)
                    self._folders.clear()
                elif source:
                    mode = 0o777 if member.mode & 0o100 or own.startswith("python-scripts/") else 0o666
                    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as sink:
                        shutil.copyfileobj(source, sink, 2**16)
                    os.utime(path, (member.mtime, member.mtime))  # the package's bytecode is checked against it
                else:
                    original = self._installed_name(_LEADING_DOTS.sub("", member.linkname), is_noarch)
                    if original not in files or original in links:
                        raise tarfile.ReadError("%s is a link to a file that is not in the package" % own)
                    shutil.copy2(place_in(self._tree, original), path)
        return info, sorted(files), links

    def _installed_name(self, name, is_noarch):
        # type: (str, bool) -> str
        top, _, rest = name.partition("/")
        folders = {"site-packages": self._site, "python-scripts": "bin"}
        return folders[top] + "/" + rest if is_noarch and top in folders else name

    def _free_place(self, name):
        # type: (str) -> str
        """Return the path for a new file."""
        path = place_in(self._tree, name)
        self._make_folder(os.path.dirname(path))
        if os.path.lexists(path):
            if trees.is_folder(path):
                raise Failure("a conda package has a file where another has the folder %s" % name)
            self._shared.set_aside(name)
        return path

    def _make_folder(self, folder):
        # type: (str) -> None
        if folder not in self._folders:
            if not is_within(os.path.realpath(folder), os.path.realpath(self._tree)):
                raise Failure("a conda package would write outside the environment, through a link to " + folder)
            trees.make_folder(folder)
            self._folders.add(folder)

    def _fit(self, row, is_noarch):
        # type: (dict[str, Any], bool) -> bool
        """Fit a file to the prefix, and note its new hash. Return False if it is the same in every prefix."""
        name, prefix = row["_path"], self._prefix
        placeholder, is_binary = utf8(row.get("prefix_placeholder") or ""), row.get("file_mode") == "binary"
        is_script, addition = is_noarch and name.startswith("bin/"), code_to_follow_a_move(name)
        if not (placeholder or is_script or addition):
            return False
        path, root = place_in(self._tree, name), to_bytes(prefix.root)
        if is_binary and placeholder and len(root) > len(placeholder):
            summary = "the path of the environment is too long for %s, which has room for %d bytes"
            raise Failure(summary % (name, len(placeholder)), hint="Choose a shorter path for --venv.")
        if placeholder:
            put_prefix(path, placeholder, root, is_binary)
        if addition and prefix.relocatable:
            append_code(path, addition)
        if not is_binary:
            fit_first_line(path, name, prefix, is_script)
        row["sha256_in_prefix"] = sha256_of(path)
        return True

    def _names_the_prefix(self, name):
        # type: (str) -> bool
        with open(place_in(self._tree, name), "rb") as file:
            return to_bytes(self._prefix.root) in file.read() and not code_to_follow_a_move(name)

    def _write_entry_point(self, text):
        # type: (str) -> str
        command, _, reference = (part.strip() for part in text.partition("="))
        path = self._free_place("bin/" + command)
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o777), "wb") as sink:
            sink.write(entry_point(reference))
        return "bin/" + command

    def _write_record(self, item, index, rows, notes):
        # type: (dict[str, Any], dict[str, Any], list[dict[str, Any]], dict[str, Any]) -> dict[str, Any]
        """Write and return the package's record, with the channel's dependencies in place of its own."""
        facts, filename = item["conda"], item["path"].split("/")[-1]
        url = (item.get("sources") or ["file:///wheelhouse/%s/%s" % (item["architecture"], filename)])[0]
        record = dict(index, name=item["name"], version=item["version"], build=facts["build"], fn=filename, url=url)
        record.update(build_number=facts.get("build_number", 0), subdir=item["architecture"])
        record.update(depends=facts.get("depends", []), constrains=facts.get("constrains", []))
        record.update({"python_site_packages_path": facts["site_packages"]} if facts.get("site_packages") else {})
        record.update(channel=url.rsplit("/", 2)[0], sha256=item["sha256"], size=item["size"])
        record.update(files=[row["_path"] for row in rows], paths_data={"paths": rows, "paths_version": 1})
        record.update({OURS: notes, "requested_spec": "".join(facts.get("requested", [])[:1])})
        path = self._free_place("%s/%s-%s-%s.json" % (META, item["name"], item["version"], facts["build"]))
        with open(path, "wb") as file:
            file.write(json.dumps(record, sort_keys=True).encode("ascii"))
        return record


def _parsed(info, name):
    # type: (dict[str, bytes], str) -> dict[str, Any]
    return dict(native(json.loads(info.get(name, b"{}").decode("utf-8"))))


def _listed_paths(info):
    # type: (dict[str, bytes]) -> list[dict[str, Any]]
    """Return the rows of paths.json. An old package has only a list of the files that name their prefix."""
    if "info/paths.json" in info:
        return list(_parsed(info, "info/paths.json").get("paths", ()))
    rows = []
    for line in from_bytes(info.get("info/has_prefix", b"")).splitlines():
        words = shlex.split(line)
        if words:
            placeholder, mode, name = words if len(words) == 3 else (_OLD_PLACEHOLDER, "text", line.strip())
            rows.append({"_path": name, "prefix_placeholder": placeholder, "file_mode": mode})
    return rows


def _entry_points(info):
    # type: (dict[str, bytes]) -> list[str]
    return list(_parsed(info, "info/link.json").get("noarch", {}).get("entry_points") or ())
