"""Finds the downloads of a workspace by following its files, and lists what it cannot follow."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wheelhouse.assets.bazel.evaluator import Evaluator
from wheelhouse.assets.bazel.gaps import Gap, by_place
from wheelhouse.assets.bazel.rules import (
    ArchiveRule,
    Checkout,
    UnreadableError,
    downloads_in,
    names_a_file,
    read_archive,
)
from wheelhouse.assets.bazel.syntax import parse
from wheelhouse.assets.bazel.values import UNKNOWN, Builtin, Namespace, Struct, Unknown, is_plain
from wheelhouse.errors import InputError

_ARCHIVE_RULES = {"http_archive", "new_http_archive", "http_file", "http_jar", "archive_override"}
_MAVEN_RULES = {"maven_jar", "maven_install", "jvm_maven_import_external"}
_OWN_RULES = "@bazel_tools//tools/build_defs/repo:"  # part of Bazel itself, and all known here by name
_FETCHERS = re.compile(r"curl|wget|pip3?|npm|yarn|mvn|gsutil|git (clone|fetch)")
_EMPTY = {"string": "", "bool": False, "int": 0, "label": None, "string_list": [], "label_list": [], "string_dict": {}}


@dataclass(frozen=True, slots=True)
class BazelWorkspace:
    archives: tuple[ArchiveRule, ...]
    checkouts: tuple[Checkout, ...]
    unread: tuple[Gap, ...]

    @property
    def gaps(self) -> tuple[str, ...]:
        return tuple(by_place(self.unread))


def read_workspace(place: Path) -> BazelWorkspace:
    folder = place.parent if place.is_file() else place
    # Bazel reads WORKSPACE only where there is no WORKSPACE.bazel.
    names = [
        "MODULE.bazel",
        "WORKSPACE.bzlmod",
        "WORKSPACE.bazel" if (folder / "WORKSPACE.bazel").is_file() else "WORKSPACE",
    ]
    if not (present := [name for name in names if (folder / name).is_file()]):
        raise InputError(
            f"{place} has no WORKSPACE, WORKSPACE.bazel or MODULE.bazel",
            hint="Use --bazel with the root folder of the workspace.",
        )
    reader = _Reader(folder)
    try:
        for name in present:
            reader.module(name)
    except RecursionError:
        raise InputError(f"the workspace in {folder} is nested too deeply to be read") from None
    return BazelWorkspace(tuple(reader.archives), tuple(reader.checkouts), tuple(reader.gaps))


def _with_no_variables() -> dict[str, Any]:
    """Return the parts of a rule's context that tell of the environment."""
    getenv = Builtin(lambda given, named: given[1] if given[1:] else named.get("default"))
    return {"os": Struct({"environ": {}}), "getenv": getenv}


class _Reader(Evaluator):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.archives: list[ArchiveRule] = []
        self.checkouts: list[Checkout] = []
        self.gaps: list[Gap] = []
        self._folder = folder
        self._modules: dict[str, Namespace] = {}
        self._own_names = {""}
        self._declared: dict[str, dict[str, Any]] = {}
        self._top = ""
        self.builtins["repository_rule"] = Builtin(self._define_rule)
        self.builtins["attr"] = Struct(
            {kind: Builtin(lambda _, named, empty=empty: named.get("default", empty)) for kind, empty in _EMPTY.items()}  # type: ignore[misc]
        )

    def module(self, file: str) -> Namespace:
        if file not in self._modules:
            self._top = self._top if file.endswith(".bzl") else file
            self._modules[file] = scope = Namespace(file)
            self.block(parse(self._folder / file, file).body, scope)
        return self._modules[file]

    def load(self, label: str, names: Sequence[str], file: str, line: int) -> list[Any]:
        found: dict[str, Any] = {}
        if (path := self._path(label, file)) is None:
            if not label.startswith(_OWN_RULES):
                self.gaps.append(
                    Gap(f"{file}:{line}", "", f"loads {label} from another repository, which may download more")
                )
        elif not (self._folder / path).is_file():
            self.gaps.append(Gap(f"{file}:{line}", "", f"loads {label}, but there is no {path}"))
        else:
            found = self.module(path).names
        return [found.get(name, Unknown(name)) for name in names]

    def _path(self, label: str, file: str) -> str | None:
        """Return the file that a label names, from the top; None if it is in another repository."""
        repository, slashes, rest = label.partition("//")
        if slashes and repository.lstrip("@") in self._own_names:
            path = rest.replace(":", "/").lstrip("/")
        elif slashes or label.startswith("@"):
            return None
        elif label.startswith("/"):  # before 2016: load("/tensorflow/workspace", ...)
            path = f"{label[1:]}.bzl"
        else:
            folders = [path.as_posix() for path in Path(file).parents]
            packages = (
                folder
                for folder in folders
                if any((self._folder / folder / name).is_file() for name in ("BUILD", "BUILD.bazel"))
            )
            places = [posixpath.join(folder, label.lstrip(":")) for folder in (next(packages, folders[0]), folders[0])]
            path = next((place for place in places if (self._folder / place).is_file()), places[0])
        path = posixpath.normpath(path)
        return None if path.startswith(("../", "/")) or re.search(r"[\\:\0]", path) else path

    def call_unknown(self, name: str, given: list[Any], named: dict[str, Any]) -> Any:
        first = given[0] if given else None
        match name:
            case "workspace" | "module":
                self._own_names.update(word for word in map(named.get, ("name", "repo_name")) if isinstance(word, str))
            case "existing_rules":
                return dict(self._declared)
            case "existing_rule":
                return self._declared.get(first) if isinstance(first, str) else UNKNOWN
            case "maybe" if given or "repo_rule" in named:
                named = {**dict(zip(("repo_rule", "name"), given, strict=False)), **named}
                if not (isinstance(named.get("name"), str) and named["name"] in self._declared):
                    self.call(named.pop("repo_rule"), [], named)
            case "tf_mirror_urls":
                return [first]
            case "use_repo_rule" if len(given) == 2 and all(isinstance(argument, str) for argument in given):
                return self.load(given[0], given[1:], *self._line())[0]
            case "include" if isinstance(first, str) and (path := self._path(first, self._top)):
                self.module(path)
            case "bazel_dep":
                self._gap(named, "is a module, whose registry entry and dependencies are not read")
            case "use_extension":
                self.gaps.append(Gap(self.calls[-1][0], "", "uses a module extension, which may download more"))
            case _:
                self._rule(name, named)
        return UNKNOWN

    def _line(self) -> tuple[str, int]:
        file, _, line = self.calls[-1][0].rpartition(":")
        return file, int(line)

    def _rule(self, kind: str, named: dict[Any, Any]) -> None:
        self._declare(named)
        if kind.endswith(("git_repository", "git_override")):
            try:
                self.checkouts.append(self._checkout(kind, named))
            except UnreadableError as reason:
                self._gap(named, f"is not included: {reason}")
        elif downloads := list(downloads_in(named)):
            for download in downloads:
                if kind in _ARCHIVE_RULES or names_a_file(*download):
                    self._download(named, *download)
                else:
                    self._gap(named, f"is not included: only {kind or 'its rule'} knows what it does with its URL")
        elif kind in _ARCHIVE_RULES or ("name" in named and UNKNOWN in named):
            self._download(named, UNKNOWN, None, None)
        elif kind in _MAVEN_RULES:
            self._gap(named, "is not included: it names a Maven artifact, not a URL")
        elif "name" in named and (not kind or "remote" in named):
            self._gap(named, "is not included: its rule cannot be followed")

    def _declare(self, named: dict[str, Any]) -> None:
        if isinstance(named.get("name"), str) and not self.doubts:
            self._declared.setdefault(named["name"], named)

    def _identity(self, named: dict[str, Any]) -> tuple[str, str]:
        """Return the rule's name, and the outermost call that gives that name: the line that a person would edit."""
        name = named.get("name", named.get("module_name"))
        places = [place for place, keywords in self.calls if isinstance(name, str) and keywords.get("name") == name]
        return name if isinstance(name, str) else "a rule", places[0] if places else self.calls[-1][0]

    def _gap(self, named: dict[str, Any], text: str) -> None:
        name, origin = self._identity(named)
        self.gaps.append(Gap(origin, name, text))

    def _download(self, named: dict[str, Any], urls: Any, sha256: Any, integrity: Any) -> None:
        name, origin = self._identity(named)
        try:
            archive = read_archive(name, origin, urls, sha256, integrity)
        except UnreadableError as reason:
            self._gap(named, f"is not included: {reason}")
        else:
            if archive not in self.archives:
                self.archives.append(archive)

    def _define_rule(self, given: list[Any], definition: dict[str, Any]) -> Builtin:
        """Define a rule, so that its implementation is evaluated when it is used."""
        implementation, defaults = given[0] if given else definition.get("implementation"), definition.get("attrs")

        def declare(_: list[Any], named: dict[Any, Any]) -> None:
            attributes = {**(defaults if isinstance(defaults, dict) and UNKNOWN not in named else {}), **named}
            context = {"attr": Struct(attributes), "name": named.get("name", UNKNOWN)}
            downloads = self._follow(implementation, context, named)
            if not is_plain(downloads):  # a variable may override what the rule fetches by default
                usual = self._follow(implementation, context | _with_no_variables(), named)
                if usual and is_plain(usual) and all("://" in str(urls) for urls, _, _ in usual):
                    downloads = [*usual, *filter(is_plain, downloads)]
            self._declare(named)
            if not any(is_plain(urls) for urls, _, _ in downloads):  # its keywords may say what its code does not
                downloads = list(downloads_in(named)) or downloads
            for declared in downloads:
                if declared[0]:
                    self._download(named, *declared)

        return Builtin(declare)

    def _follow(
        self, implementation: Any, context: dict[str, Any], named: dict[Any, Any]
    ) -> list[tuple[Any, Any, Any]]:
        """Return the URLs, sha256 and integrity of each download, from a context that only takes notes."""
        downloads: list[tuple[Any, Any, Any]] = []

        def download(given: list[Any], keywords: dict[str, Any]) -> Unknown:
            bound = {**dict(zip(("url", "output", "sha256"), given, strict=False)), **keywords}
            downloads.append((bound.get("url"), bound.get("sha256"), bound.get("integrity")))
            return UNKNOWN

        def execute(given: list[Any], _: dict[str, Any]) -> Unknown:
            command = given[0][:2] if given and isinstance(given[0], list) else []
            words = [str(word) for word in command if is_plain(word)]
            for fetcher in filter(_FETCHERS.fullmatch, [*words[:1], " ".join(words)]):
                self._gap(named, f"runs {fetcher}, which may download more")
            return UNKNOWN

        actions = {
            "execute": Builtin(execute),
            "download": Builtin(download),
            "download_and_extract": Builtin(download),
        }
        if not self.call_briefly(implementation, [Struct(context | actions)]):
            self._gap(named, "is too long to read completely, and may download more")
        return downloads

    def _checkout(self, kind: str, named: dict[Any, Any]) -> Checkout:
        name, origin = self._identity(named)
        if not is_plain(named) or not isinstance(named.get("remote"), str):
            raise UnreadableError("its arguments are only known when Bazel runs")
        if named.get("patch_cmds"):
            raise UnreadableError("its patch_cmds would have to be run")
        refs = {"commit": "", "tag": "refs/tags/", "branch": "refs/heads/"}
        revision = next((f"{prefix}{named[key]}".strip() for key, prefix in refs.items() if named.get(key)), "HEAD")
        added = {}
        for key, file in (("build_file", "BUILD.bazel"), ("workspace_file", "WORKSPACE")):
            if named.get(key):
                added[file] = self._content(named[key])
            elif named.get(f"{key}_content"):
                added[file] = str(named[f"{key}_content"]).encode()
        strip = re.search(r"-p(\d+)", str(named.get("patch_args")))
        if self._top.endswith("MODULE.bazel") and kind != "git_override":
            self._gap(
                named, "needs its canonical name in the override line; `bazel mod dump_repo_mapping ''` prints it"
            )
        return Checkout(
            name,
            origin,
            named["remote"].strip(),
            revision,
            "override_module" if kind == "git_override" else "override_repository",
            bool(named.get("init_submodules") or named.get("recursive_init_submodules")),
            str(named.get("strip_prefix") or "").strip("/"),
            tuple(map(self._content, named["patches"] if isinstance(named.get("patches"), list) else ())),
            int(strip[1]) if strip else named["patch_strip"] if isinstance(named.get("patch_strip"), int) else 0,
            added,
        )

    def _content(self, label: Any) -> bytes:
        path = self._path(str(label), "WORKSPACE")
        if path is None or not (self._folder / path).is_file():
            raise UnreadableError(f"it needs {label}, which is not in this workspace")
        return (self._folder / path).read_bytes()
