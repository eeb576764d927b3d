"""`--model`: a Hugging Face model, at one commit."""

import fnmatch
import re
from collections.abc import Sequence
from dataclasses import dataclass

from wheelhouse.assets.asset_set import AssetSet
from wheelhouse.assets.fetching import Fetcher
from wheelhouse.assets.hub import Repo, Snapshot
from wheelhouse.assets.models.options import ModelEntry
from wheelhouse.assets.models.weights import chosen_files, is_weights
from wheelhouse.contents.assets import Asset
from wheelhouse.errors import UsageError
from wheelhouse.host.text import some_of
from wheelhouse.host.workers import fetch_all
from wheelhouse.model.url import Url
from wheelhouse.observer import Observer
from wheelhouse.offline.bundle.names import is_plain

_MODEL = re.compile(r"(?!.*(--|\.\.))(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)


@dataclass(frozen=True, slots=True)
class WantedModel:
    name: str
    revision: str
    include: tuple[str, ...]
    exclude: tuple[str, ...]


def read_models(entries: Sequence[ModelEntry]) -> list[WantedModel]:
    models, problems = [], []
    for entry in entries:
        name, _, revision = entry.name.partition("@")
        if _MODEL.fullmatch(name) and is_plain(revision or "main"):
            models.append(WantedModel(name, revision or "main", entry.include, entry.exclude))
        else:
            problems.append(f"--model {Url(entry.name)}: write it as OWNER/NAME or OWNER/NAME@REVISION")
    if problems:
        raise UsageError("the models to carry are not valid", problems)
    return [*dict.fromkeys(models)]


def load_models(models: Sequence[WantedModel], fetcher: Fetcher, assets: AssetSet) -> None:
    fetcher.observer.stage("Fetching models")
    snapshots = fetch_all(models, lambda model: fetcher.snapshot(Repo(model.name, model.revision)))
    chosen = [_files(model, snapshot, fetcher.observer) for model, (snapshot, _) in zip(models, snapshots, strict=True)]
    for model, (snapshot, pin), names in zip(models, snapshots, chosen, strict=True):
        for name, fetched in zip(names, fetcher.hub_files(snapshot, names), strict=True):
            assets.items.append(
                Asset(
                    "model",
                    model.name,
                    assets.add_once(f"models/{model.name}/{name}", fetched),
                    fetched.sha256,
                    fetched.size,
                    name,
                    version=snapshot.repo.revision,
                    pin=pin,
                    revision=model.revision,
                    licence=snapshot.licence,
                )
            )


def _files(model: WantedModel, snapshot: Snapshot, observer: Observer) -> list[str]:
    names = chosen_files(snapshot.files, model.include, model.exclude)
    unmet = [pattern for pattern in model.include if not chosen_files(snapshot.files, [pattern], ())]
    if unmet or not names:
        summary = f"{model.name} has no file to carry{' for ' if unmet else ''}{', '.join(unmet)}"
        raise UsageError(summary, [f"it has {some_of(list(snapshot.files))}"], "Change its include or exclude.")
    if others := [name for name in snapshot.files if is_weights(name) and name not in names]:
        observer.detail(f"{model.name}: leaving out {', '.join(others)}")
    quantised = [name for name in names if name.endswith((".gguf", ".onnx")) and not fnmatch.fnmatch(name, "*-of-*")]
    if len(quantised) > 3 and not model.include:
        observer.warn(f"{model.name}: carrying all of {some_of(quantised)}; choose with `include` in [[models]]")
    return names
