"""What pip on this host is set to, and which index it would use with no setting at all."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from wheelhouse.errors import InputError, UsageError
from wheelhouse.host.pip import pip_file
from wheelhouse.host.text import decode

_SECTIONS = ("global", "install", "download")  # a later one wins, whichever file it is in
_ALIASES = {"default-timeout": "timeout", "pypi-url": "index-url"}


class PipSetting(NamedTuple):
    value: str
    source: str


def settings() -> dict[str, PipSetting]:
    """Return pip's settings by option name. A variable overrides a file."""
    sections: dict[str, dict[str, PipSetting]] = {section: {} for section in _SECTIONS}
    for path in _config_files():
        for section, key, value in _read(path):
            sections[section][_option(key)] = PipSetting(value, f"{path} [{section}]")
    variables = {
        _option(key[4:]): PipSetting(value, key) for key, value in os.environ.items() if key.startswith("PIP_")
    }
    layers = (*sections.values(), variables)
    found = {key: setting for layer in layers for key, setting in layer.items() if setting.value}
    for name in filter(os.environ.get, ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")):
        found.setdefault("cert", PipSetting(os.environ[name], name))
    return found


def constraint_files() -> list[str]:
    found = settings().get("constraint")
    return found.value.split() if found else []


def _option(key: str) -> str:
    name = key.lower().replace("_", "-").removeprefix("--")
    return _ALIASES.get(name, name)


def _read(path: Path) -> Iterator[tuple[str, str, str]]:
    try:
        raw = path.read_bytes()
    except OSError:  # pip skips a file that it may not read, too
        return
    import configparser

    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read_string(decode(raw))
    except configparser.Error as error:  # its message quotes the line, which may hold a password
        line = getattr(error, "lineno", None) or getattr(error, "errors", [("?",)])[0][0]
        hint = "Correct it, or pass --isolated to ignore pip's settings."
        raise InputError(f"{path}:{line}: pip's configuration cannot be read", hint=hint) from None
    for section in filter(parser.has_section, _SECTIONS):
        yield from ((section, key, value) for key, value in parser.items(section))


def _config_files() -> list[Path]:
    """List pip's configuration files, from the lowest priority to the highest."""
    chosen = os.environ.get("PIP_CONFIG_FILE")
    if chosen == os.devnull:
        return []
    system, user = _config_folders()
    # Installed as a tool, wheelhouse has an environment of its own; the user's pip is in the active one.
    environments = dict.fromkeys(filter(None, [sys.prefix, os.environ.get("VIRTUAL_ENV")]))
    folders = [*system, *([] if chosen and os.path.exists(chosen) else user), *environments]
    name = "pip.ini" if os.name == "nt" else "pip.conf"
    return [*(Path(os.path.expanduser(folder), name) for folder in folders), *([Path(chosen)] if chosen else [])]


def _config_folders() -> tuple[list[str], list[str]]:
    """Return the system's and the user's."""
    if sys.platform in ("win32", "darwin"):
        import platformdirs

        system = platformdirs.site_config_dir("pip", appauthor=False, multipath=True).split(os.pathsep)
        own = platformdirs.user_config_dir("pip", appauthor=False, roaming=True)
        if os.name == "nt":
            return system, ["~/pip", own]
        return system, ["~/.pip", own if os.path.isdir(own) else "~/.config/pip"]
    shared = (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(os.pathsep)
    home = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
    return [*(f"{folder}/pip" for folder in shared), "/etc"], ["~/.pip", f"{home}/pip"]


def default_index() -> str:
    """Return pip's default index, by running the small module that defines it."""
    names: dict[str, Any] = {"__name__": __name__}
    with contextlib.suppress(ImportError):
        exec(pip_file("_internal/models/index.py") or b"", names)
    if url := getattr(names.get("PyPI"), "simple_url", None):
        return str(url)
    raise UsageError(
        "no index is configured, and pip is not installed to provide the default", hint="Specify one with -i URL."
    )
