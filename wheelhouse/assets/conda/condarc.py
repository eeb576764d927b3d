"""Reads the user's .condarc files: which channels to use, and where each one is."""

import os
from collections.abc import Iterator
from pathlib import Path

import msgspec
import yaml

from wheelhouse.errors import InputError
from wheelhouse.host.text import decode


class Condarc(msgspec.Struct):
    channels: list[str] = []
    channel_alias: str = ""
    channel_priority: str = ""
    default_channels: list[str] = []
    custom_channels: dict[str, str] = {}  # a name, and the address above its folder
    custom_multichannels: dict[str, list[str]] = {}
    mirrored_channels: dict[str, list[str]] = {}  # mamba's: a name, and its own addresses


def read_condarc(*, isolated: bool = False) -> Condarc:
    """Merge conda's settings. As in conda, a later file goes before an earlier one, and variables go first."""
    merged = Condarc()
    for path in [] if isolated else dict.fromkeys(_paths()):
        if os.path.isfile(path):
            merged = _merged(merged, _read(path))
    channels = [name.strip() for name in os.environ.get("CONDA_CHANNELS", "").split(",") if name.strip()]
    alias = os.environ.get("CONDA_CHANNEL_ALIAS", "")
    return _merged(merged, Condarc(channels=[] if isolated else channels, channel_alias=alias))


def _paths() -> Iterator[Path]:
    """Yield the places that conda and mamba search, the weakest first."""
    home = Path(os.path.expanduser("~"))
    roots = [os.environ.get(name) for name in ("CONDA_ROOT", "MAMBA_ROOT_PREFIX")]
    if program := os.environ.get("CONDA_EXE"):
        roots.append(os.path.dirname(os.path.dirname(program)))
    folders = ["C:/ProgramData/conda"] if os.name == "nt" else ["/etc/conda", "/var/lib/conda"]
    folders += filter(None, roots)
    folders += [os.path.join(os.environ.get("XDG_CONFIG_HOME") or home / ".config", "conda"), str(home / ".conda")]
    for folder in map(Path, folders):
        yield from (folder / ".condarc", folder / "condarc", *sorted(folder.glob("condarc.d/*.y*ml")))
    yield from (home / ".condarc", home / ".mambarc")
    if prefix := os.environ.get("CONDA_PREFIX"):
        yield Path(prefix, ".condarc")
    yield from (Path(os.environ[name]) for name in ("CONDARC", "MAMBARC") if os.environ.get(name))


def _read(path: Path) -> Condarc:
    try:
        data = yaml.load(os.path.expandvars(decode(path.read_bytes())), yaml.BaseLoader) or {}
        if isinstance(data, dict):
            data = {key: value for key, value in data.items() if value not in ("", "null", "None")}
        return msgspec.convert(data, Condarc)
    except yaml.YAMLError as error:  # its own text quotes the line, which may have a token
        mark = getattr(error, "problem_mark", None)
        cause = "it is not valid YAML" + (f" at line {mark.line + 1}" if mark else "")
    except (OSError, msgspec.ValidationError) as error:
        cause = str(error)
    raise InputError(f"cannot read {path}: {cause}", hint="Correct it, or add --isolated to ignore it.")


def _merged(weak: Condarc, strong: Condarc) -> Condarc:
    return Condarc(
        [*dict.fromkeys(strong.channels + weak.channels)],
        strong.channel_alias or weak.channel_alias,
        strong.channel_priority or weak.channel_priority,
        strong.default_channels or weak.default_channels,
        weak.custom_channels | strong.custom_channels,
        weak.custom_multichannels | strong.custom_multichannels,
        weak.mirrored_channels | strong.mirrored_channels,
    )
