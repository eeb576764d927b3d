"""The facts that wheelhouse keeps as data, in TOML files beside the modules that use them."""

import functools
from pathlib import Path
from typing import Any

from wheelhouse.host.text import parse_toml


@functools.cache
def table(module_file: str, name: str) -> dict[str, Any]:
    return parse_toml(Path(module_file).with_name(f"{name}.toml").read_text(encoding="utf-8"))
