"""The options of `--model`."""

from dataclasses import dataclass

from wheelhouse.job import values
from wheelhouse.job.declaring import Layer, Scope, many, option_group, read_table, required


@dataclass(frozen=True, kw_only=True)
class ModelEntry:
    """One of [[models]]."""

    name: str = required(values.words)
    include: tuple[str, ...] = many(values.verbatim)
    exclude: tuple[str, ...] = many(values.verbatim)

    def __str__(self) -> str:
        """Describe it for the job record."""
        patterns = [*(f"+{pattern}" for pattern in self.include), *(f"-{pattern}" for pattern in self.exclude)]
        return " ".join([self.name.removesuffix("@main"), *patterns])


def _model_entry(value: object, layer: Layer) -> ModelEntry:
    return read_table(ModelEntry, {"name": value} if isinstance(value, str) else value, layer)


@option_group
class ModelOptions:
    models: tuple[ModelEntry, ...] = many(
        _model_entry,
        "--model OWNER/NAME[@REVISION]",
        "Include this Hugging Face model.",
        scope=Scope.REMEMBERED,
        identity=lambda text: text.partition(" ")[0],
    )
