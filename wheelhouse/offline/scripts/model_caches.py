"""Runs from a .pth file, and lets huggingface_hub load from both the bundle's cache and the user's.

The client knows one cache. So the functions that take a `cache_dir` are wrapped when they are imported, and each
call gets the cache that has its model. Nothing is written, so this needs no home folder.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

WRAPPED = {
    "huggingface_hub": [],
    "huggingface_hub.file_download": ["hf_hub_download", "try_to_load_from_cache"],
    "huggingface_hub._snapshot_download": ["snapshot_download"],
}


def read(*parts):
    # type: (*str) -> str
    try:
        with open(os.path.join(*parts)) as file:
            return file.read().strip()
    except (EnvironmentError, ValueError):
        return ""


def look_up(cache, call):
    # type: (str, dict[str, Any]) -> tuple[str, bool, bool]
    """Return the commit that a cache has for a call, whether it only serves as main, and whether the file is there."""
    folder = os.path.join(cache, "%ss--%s" % (call.get("repo_type") or "model", call["repo_id"].replace("/", "--")))
    revision = str(call.get("revision") or "main")
    commit = read(folder, "refs", revision) or revision
    snapshot = os.path.join(folder, "snapshots", commit)
    if not os.path.isdir(snapshot):
        return "", False, False
    path = os.path.join(snapshot, call.get("subfolder") or "", call.get("filename") or "")
    return commit, revision == "main" and read(folder, "borrowed-main") == commit, os.path.exists(path)


def choose_cache(bundled, call):
    # type: (str, dict[str, Any]) -> Any
    constants = sys.modules["huggingface_hub.constants"]
    configured = getattr(constants, "HF_HUB_CACHE", None) or constants.HUGGINGFACE_HUB_CACHE
    given = str(call.get("cache_dir") or configured)
    if os.path.realpath(given) == os.path.realpath(bundled):
        own = constants.default_cache_path
        caches = [bundled, own]
    elif given in (configured, os.environ.get("TRANSFORMERS_CACHE")):
        own = given
        caches = [own, bundled]
    else:
        return call["cache_dir"]  # the code has a folder of its own
    found = [(cache,) + look_up(cache, call) for cache in caches]
    found = sorted((row for row in found if row[1]), key=lambda row: row[2])
    for cache, commit, _, has_file in found:
        if has_file and commit == found[0][1]:  # never mix the files of two commits
            return cache
    return found[0][0] if found else own


def wrap(function, bundled):
    # type: (Any, str) -> Any
    import functools
    import inspect

    names = list(inspect.signature(function).parameters)  # type: ignore[attr-defined,unused-ignore]

    @functools.wraps(function)
    def wrapper(*arguments, **keywords):
        # type: (*Any, **Any) -> Any
        call = dict(zip(names, arguments), **keywords)  # noqa: B905
        if not isinstance(call.get("repo_id"), str):
            return function(*arguments, **keywords)
        call["cache_dir"] = choose_cache(bundled, call)
        return function(**call)

    return wrapper


class Finder(object):
    def __init__(self, bundled, yields_to):
        # type: (str, dict[str, list[str]]) -> None
        self._bundled, self._yields_to = bundled, yields_to

    def find_spec(self, name, path=None, target=None):
        # type: (str, Any, Any) -> Any
        if name not in WRAPPED:
            return None
        from importlib.machinery import PathFinder, SourceFileLoader

        self._withdraw_defaults()
        spec = PathFinder.find_spec(name, path)  # type: Any
        if not (spec and isinstance(spec.loader, SourceFileLoader) and WRAPPED[name]):
            return None
        execute = spec.loader.exec_module

        def exec_module(module):
            # type: (Any) -> None
            execute(module)
            for function in WRAPPED[name]:
                if hasattr(module, function):
                    setattr(module, function, wrap(getattr(module, function), self._bundled))

        spec.loader.exec_module = exec_module  # type: ignore[method-assign,unused-ignore]
        return spec

    def _withdraw_defaults(self):
        # type: () -> None
        """Withdraw our defaults if the script has set its own variables.

        The client reads its variables when it is imported, which is about to happen.
        """
        env = os.environ
        for name, others in self._yields_to.items():
            if name in env and env[name] == env.get("WHEELHOUSE_SET_" + name) and any(key in env for key in others):
                del env[name]


def add_cache(bundled, yields_to):
    # type: (str, dict[str, list[str]]) -> None
    if sys.version_info[0] > 2:
        sys.meta_path.insert(0, Finder(bundled, yields_to))
