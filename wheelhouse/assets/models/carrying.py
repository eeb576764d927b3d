"""`--model`: a Hugging Face model, at one commit."""

import fnmatch
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from wheelhouse.assets.asset_set import AssetSet
from wheelhouse.assets.fetching import Fetcher, pin_of
from wheelhouse.assets.hub import Repo, Snapshot
from wheelhouse.assets.models.options import ModelEntry
from wheelhouse.assets.models.remote_code import code_repositories
from wheelhouse.assets.models.weights import chosen_files, is_weights
from wheelhouse.contents.assets import Asset, Assets
from wheelhouse.errors import NotFoundError, UsageError
from wheelhouse.host.text import some_of
from wheelhouse.host.workers import fetch_all
from wheelhouse.model.records import Fetched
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
        raise UsageError("the models to include are not valid", problems)
    return [*dict.fromkeys(models)]


def load_models(models: Sequence[WantedModel], kept: Assets, fetcher: Fetcher, assets: AssetSet) -> None:
    fetcher.observer.stage("Fetching models")
    snapshots = fetch_all(models, lambda model: fetcher.snapshot(Repo(model.name, model.revision))[0])
    chosen = [_files(model, snapshot, fetcher.observer) for model, snapshot in zip(models, snapshots, strict=True)]
    users: dict[str, str] = {}  # each repository of code, with a model that needs it
    for model, snapshot, names in zip(models, snapshots, chosen, strict=True):
        files = dict(zip(names, fetcher.hub_files(snapshot, names), strict=True))
        add_model(snapshot, model.revision, files, assets)
        users |= dict.fromkeys(filter(_MODEL.fullmatch, code_repositories(files)), model.name)
    present = {model.name for model in models} | {item.name for item in kept.items if item.revision == "main"}
    for name in sorted(users.keys() - present):
        _load_code(name, users[name], fetcher, assets)


def add_model(snapshot: Snapshot, revision: str, files: Mapping[str, Fetched], assets: AssetSet) -> None:
    """Record these files of a model. `revision` is the branch, tag or commit that was asked for."""
    name = snapshot.repo.name
    for path, fetched in files.items():
        assets.items.append(
            Asset(
                "model",
                name,
                assets.add_once(f"models/{name}/{path}", fetched),
                fetched.sha256,
                fetched.size,
                path,
                version=snapshot.repo.revision,
                pin=pin_of(str(Repo(name, revision))),
                revision=revision,
                licence=snapshot.licence,
            )
        )


def _load_code(name: str, user: str, fetcher: Fetcher, assets: AssetSet) -> None:
    """Add the Python files of a repository. Its own weights, if it has any, are not needed."""
    try:
        snapshot, _ = fetcher.snapshot(Repo(name))
        names = chosen_files(snapshot.files, ["*.py"], ())
    except NotFoundError:
        names = []
    if not names:  # transformers may have learnt the model since, and then needs no such code
        fetcher.observer.warn(
            f"{user} refers to code in {name}, which was not found on the hub or is private. It will not load with "
            "trust_remote_code"
        )
        return
    fetcher.observer.detail(f"{user}: including its code from {name}")
    add_model(snapshot, "main", dict(zip(names, fetcher.hub_files(snapshot, names), strict=True)), assets)


def _files(model: WantedModel, snapshot: Snapshot, observer: Observer) -> list[str]:
    names = chosen_files(snapshot.files, model.include, model.exclude)
    unmet = [pattern for pattern in model.include if not chosen_files(snapshot.files, [pattern], ())]
    if unmet or not names:
        summary = f"{model.name} has no file to include{' for ' if unmet else ''}{', '.join(unmet)}"
        raise UsageError(summary, [f"it has {some_of(list(snapshot.files))}"], "Change its include or exclude.")
    if others := [name for name in snapshot.files if is_weights(name) and name not in names]:
        observer.detail(f"{model.name}: leaving out {', '.join(others)}")
    quantised = [name for name in names if name.endswith((".gguf", ".onnx")) and not fnmatch.fnmatch(name, "*-of-*")]
    if len(quantised) > 3 and not model.include:
        observer.warn(f"{model.name}: including all of {some_of(quantised)}; choose with `include` in [[models]]")
    return names
