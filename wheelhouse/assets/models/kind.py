"""Models as a kind of asset."""

import functools
from collections.abc import Iterable, Iterator

from wheelhouse.assets.kind import AssetComponent, AssetJob, Fetch, Kind, Provided, Purl
from wheelhouse.contents.assets import Asset, Assets
from wheelhouse.errors import UsageError
from wheelhouse.host.text import counted, human_size
from wheelhouse.job.options import BundleOptions

_CACHE_VARIABLES = ("HF_HOME", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "TRANSFORMERS_CACHE")


class ModelKind(Kind):
    names = ("model",)
    hashed_folder = "models"

    def is_asked(self, options: BundleOptions) -> bool:
        return bool(options.models)

    def prepare(self, job: AssetJob) -> Fetch | None:
        if job.options.models or self.select(job.kept):
            _refuse_other_caches(job)
        if not job.options.models:
            return None
        from wheelhouse.assets.models.carrying import load_models, read_models

        return functools.partial(load_models, read_models(job.options.models), self.select(job.kept))

    def label(self, item: Asset) -> str:
        return f"{item.name}/{item.destination}"

    def kept(self, old: Assets, new: Assets) -> Assets:
        """Return the old records that are kept.

        One revision of a model is replaced whole.
        """
        replaced = {(item.name, item.revision) for item in new.items}
        return Assets(tuple(item for item in old.items if (item.name, item.revision) not in replaced))

    def dropped(self, old: Assets, new: Assets) -> Iterable[str]:
        return sorted({item.name for item in old.items} - {item.name for item in new.items})

    def provides(self, assets: Assets) -> Provided:
        return Provided(hub_repositories=frozenset(item.name for item in assets.items))

    def needs_environment(self, assets: Assets) -> bool:
        return True

    def components(self, assets: Assets) -> Iterator[AssetComponent]:
        for (name, commit, licence), files in _by_model(assets).items():
            owner, _, repository = name.rpartition("/")
            yield AssetComponent(
                "model",
                name,
                f"model:{name}@{commit}",
                "machine-learning-model",
                commit,
                Purl("huggingface", owner or None, repository, commit),
                licence=licence,
                parts=tuple(map(self._file_component, files)),
            )

    def _file_component(self, item: Asset) -> AssetComponent:
        reference = f"model:{self.label(item)}@{item.version}"
        return AssetComponent("model", item.destination, reference, "file", sha256=item.sha256, member=item.path)

    def summary(self, assets: Assets, bundle: str) -> Iterable[str]:
        for (name, commit, licence), files in _by_model(assets).items():
            size = human_size(Assets(tuple(files)).size)
            facts = f"{counted(len(files), 'file')}, {size}, licence {licence or 'not stated'}"
            yield f"Model {name} at {commit[:12]}: {facts}"


def _by_model(assets: Assets) -> dict[tuple[str, str, str], list[Asset]]:
    """Return the files for each name, commit and licence. Two revisions may be one commit."""
    models: dict[tuple[str, str, str], dict[str, Asset]] = {}
    for item in assets.items:
        models.setdefault((item.name, item.version, item.licence), {})[item.destination] = item
    return {key: [*files.values()] for key, files in models.items()}


def _refuse_other_caches(job: AssetJob) -> None:
    variables = [entry.variable.partition("=")[0] for entry in job.options.files]
    variables += [item.variable for item in job.kept.items]
    if hiding := [name for name in _CACHE_VARIABLES if name in variables]:
        problems = [
            f"{name} would hide the models included with --model; include each model with --model" for name in hiding
        ]
        raise UsageError("the models to include would not be found", problems)
