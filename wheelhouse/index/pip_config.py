"""What pip on this host is set to, and which index it would use with no setting at all."""

import configparser
import os
import subprocess
import sys
from pathlib import Path

from wheelhouse.errors import UsageError

_ASK_DEFAULT = "from pip._internal.models.index import PyPI; print(PyPI.simple_url)"


def settings() -> dict[str, str]:
    """pip's settings by option name; a variable beats a file."""
    found: dict[str, str] = {}
    if os.environ.get("PIP_CONFIG_FILE") != os.devnull:
        parser = configparser.RawConfigParser()
        parser.read(_config_files(), encoding="utf-8-sig")
        for section in ("global", "install", "download"):
            if parser.has_section(section):
                found.update((key.replace("_", "-"), value) for key, value in parser.items(section))
    for key, value in os.environ.items():
        if key.startswith("PIP_") and value:
            found[key[4:].lower().replace("_", "-")] = value
    return found


def _config_files() -> list[Path]:
    import platformdirs

    name = "pip.ini" if os.name == "nt" else "pip.conf"
    site = platformdirs.site_config_dir("pip", appauthor=False, multipath=True).split(os.pathsep)
    folders: list[str | Path] = [*site, "/etc", Path.home() / ("pip" if os.name == "nt" else ".pip")]
    folders += [platformdirs.user_config_path("pip", appauthor=False, roaming=True), sys.prefix]
    chosen = os.environ.get("PIP_CONFIG_FILE")
    return [*(Path(folder, name) for folder in folders), *([Path(chosen)] if chosen else [])]


def host_pip_wheels() -> list[Path]:
    """The pip wheels that this host's Python keeps for ensurepip."""
    import sysconfig

    folders = [sysconfig.get_config_var("WHEEL_PKG_DIR"), Path(sysconfig.get_path("stdlib"), "ensurepip", "_bundled")]
    return [wheel for folder in folders if folder for wheel in sorted(Path(folder).glob("pip-*.whl"))]


def default_index() -> str:
    """Asked of the installed pip or, in an environment that has none, of the wheel that ensurepip keeps."""
    for wheel in ("", *map(str, host_pip_wheels())):
        program = f"import sys; sys.path[:0] = filter(None, sys.argv[1:]); {_ASK_DEFAULT}"
        asked = subprocess.run([sys.executable, "-P", "-c", program, wheel], capture_output=True, check=False)
        if asked.returncode == 0:
            return asked.stdout.decode().strip()
    raise UsageError("no index is set, and there is no pip to ask for its default", hint="Name one with -i URL.")
