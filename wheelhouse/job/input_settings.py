"""The options that a job's input files set."""

import contextlib
import functools
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from wheelhouse.errors import UsageError
from wheelhouse.inputs import paths
from wheelhouse.inputs.logins import bare, with_login
from wheelhouse.inputs.reader import BadInputError, Reader, quoted
from wheelhouse.inputs.statements import PUBLIC, Setting
from wheelhouse.job import pip_config, values
from wheelhouse.job.declaring import BadValueError, Layer
from wheelhouse.job.network_options import IndexOptions
from wheelhouse.model.url import Url, scheme_of

_FLAGS = ("no_index", "pre")
_SINGLE = ("index_strategy", "exclude_newer")
_PLACES = ("extra_index_urls", "supplemental_index_urls", "find_links", "missing_if_403")


def options_set_by(settings: Iterable[Setting], stated: IndexOptions, reader: Reader) -> dict[str, Any]:
    """Return one layer of the job's options. `stated` has the stronger layers."""
    found: dict[str, Any] = {}
    settings, own = [*settings], stated.index_url

    def place(written: str, setting: Setting) -> str:
        if written == PUBLIC or (setting.key == "index_for" and is_default_index(written)):
            return own.revealed if own else _of_pip("index-url", stated) or pip_config.default_index()
        return _place(written, setting, reader)

    # Where nothing is asked before the public index, or with it, no package need be tied to it.
    is_alone = not any(s.key in ("index_url", "extra_index_urls") and s.value != PUBLIC for s in settings)
    for setting in settings:
        key, value = setting.key, setting.value
        with reader.at(setting.origin):
            if key in _FLAGS:
                found[key] = True
            elif (key, value) == ("index_strategy", "hashed"):  # a project that pools all its indexes does that too
                found.setdefault(key, value)
            elif key in _SINGLE:
                found[key] = value
            elif key == "index_url":
                if value != PUBLIC:
                    _set_main_index(setting, own.plain if own else None, found, reader)
            elif key == "tools_index":
                found[key] = value != PUBLIC
            elif key in ("last_index", "machine_index"):
                if own or (key == "machine_index" and _of_pip("index-url", stated)):
                    continue
                if not value:  # only the indexes that packages are tied to are left
                    found.setdefault("index_not_for", []).append(f"*={place(PUBLIC, setting)}")
                else:
                    found.setdefault("last_index", place(value, setting))
            elif key in ("index_for", "index_not_for"):
                name, _, written = value.partition("=")
                is_public = key == "index_for" and (written == PUBLIC or is_default_index(written))
                if canonicalize_name(name) not in dict(stated.index_for) and not (is_public and is_alone):
                    found.setdefault(key, []).append(f"{name}={place(written, setting)}")
            elif key in _PLACES:
                found.setdefault(key, []).append(place(value, setting))
            else:
                found.setdefault(key, []).append(reader.expand(value))
    if found.pop("tools_index", False) and "index_url" in found and _of_pip("extra-index-url", stated):
        found.setdefault("extra_index_urls", []).append(found["index_url"])
    if last := found.pop("last_index", None):
        found.setdefault("index_url", last)
    if "missing_if_403" in found:  # an index may have given way to another
        used = {found.get("index_url"), *found.get("extra_index_urls", ()), *found.get("supplemental_index_urls", ())}
        found["missing_if_403"] = [url for url in found["missing_if_403"] if url in used]
    return found


def build_cutoff(stated: IndexOptions) -> datetime | None:
    """Return pip's `uploaded-prior-to`, which also covers build requirements."""
    written = _of_pip("uploaded-prior-to", stated)
    with contextlib.suppress(BadValueError):  # it is told where the options are read
        return values.cutoff(written, Layer("pip's settings", all_text=True)) if written else None
    return None


def _of_pip(name: str, stated: IndexOptions) -> str | None:
    setting = None if stated.isolated else pip_config.settings().get(name)
    return setting.value if setting else None


def _set_main_index(setting: Setting, own: str | None, found: dict[str, Any], reader: Reader) -> None:
    if own:
        if bare(own) != bare(setting.value):
            reader.warn(
                setting.origin,
                f"its index {quoted(setting.value)} is ignored, because the command line or the settings specify "
                "another",
            )
        return
    url = _place(setting.value, setting, reader)
    if bare(found.get("index_url", url)) != bare(url):
        reader.warn(setting.origin, "this index replaces an earlier one, as in pip; to use both, use --extra-index-url")
    found["index_url"] = url


def _place(written: str, setting: Setting, reader: Reader) -> str:
    """Return a URL, or a path that exists beside the file or else in the working folder."""
    login, given = reader.logins.get(bare(written)), Url(written).login
    if login:  # as in uv, a password in the URL itself goes first
        is_whole = given and given[1] and "${" not in "".join(given)
        written = written if is_whole else with_login(written, (login[0] or (given or login)[0], login[1]))
    text = reader.expand(written)
    if scheme_of(text) and not text.lower().startswith("file:"):
        return text
    spelt = paths.path_in(text) if scheme_of(text) else text
    if (path := paths.find(spelt, [setting.folder, Path()])) is None:
        raise BadInputError(f"{quoted(written)} is not a URL, and {paths.absence(spelt)}")
    if paths.is_respelt(spelt, path):
        reader.repaired(
            setting.origin,
            "a Windows path",
            f"found {quoted(written)} after adjusting the path for this operating system",
        )
    return str(path)


def is_default_index(url: str) -> bool:
    """Return whether this is the index that pip uses with no setting at all."""
    return url.startswith("https:") and bare(url) == _default_index()


@functools.cache
def _default_index() -> str:
    try:
        return bare(pip_config.default_index())
    except UsageError:
        return ""
