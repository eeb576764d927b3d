"""Finds the other repositories whose code a model names."""

import json
from collections.abc import Iterator, Mapping

from wheelhouse.model.records import Fetched

_LARGEST_CONFIG = 2**24


def code_repositories(files: Mapping[str, Fetched]) -> Iterator[str]:
    """Yield each OWNER/NAME that a configuration file writes as OWNER/NAME--module.Class."""
    for name, fetched in files.items():
        if not name.endswith("config.json") or fetched.size > _LARGEST_CONFIG:
            continue
        try:
            config = json.loads(fetched.path.read_bytes())
        except (ValueError, RecursionError):
            continue  # transformers cannot read it either
        if isinstance(config, dict):
            references = _texts([config.get("auto_map"), config.get("custom_pipelines")])
            yield from (text.partition("--")[0] for text in references if "--" in text)


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _texts(list(value.values()))
    elif isinstance(value, list):
        for part in value:
            yield from _texts(part)
