"""Which files of a model to carry. Most repositories hold the same weights in several formats."""

import fnmatch
import posixpath
import re
from collections.abc import Collection, Sequence

_Rank = tuple[bool, bool, int]  # the lowest is the best

# In the order in which they are preferred. Other .bin and .pt files, such as voices, are no copy of the model.
_FORMATS = [
    re.compile(rf"(?:{pattern})(?:\.index(?:\.\w+)?\.json)?")
    for pattern in (
        r".*\.safetensors",
        r"(?!openvino|ggml).*model.*\.(?:bin|pt|pth)|.*\.ckpt|consolidated.*\.pth",
        r".*\.(?:h5|keras)|.*\.ckpt\.(?:index|meta|data-.*)",
        r".*\.msgpack",
        r".*\.onnx(?:[._]data.*)?",
        r".*\.gguf|ggml.*\.bin",
        r"openvino.*\.(?:bin|xml)",
        r".*\.(?:tflite|ot|mlmodel|nemo)",
    )
]
_FIRST_FREELY_NAMED = 5  # from GGUF on, a copy of the model may have any name
_EXPORTS = re.compile(r"(?:onnx|openvino|coreml|tflite|gguf|original|metal)/|.*\.ml(?:package|modelc)/")
_VARIANT = re.compile(r"\.(?:fp16|fp32|bf16|non_ema)(?=[.-])|^consolidated\b")


def chosen_files(names: Collection[str], include: Sequence[str], exclude: Sequence[str]) -> list[str]:
    """Select the files of a model.

    With `include`, only the matching files are selected. Otherwise all are, but each model's weights in one format.
    """
    names = [name for name in names if not _matches(name, exclude)]
    if include:
        return [name for name in names if _matches(name, include)]
    own = [name for name in names if not _EXPORTS.match(name)]
    if any(map(is_weights, own)):
        names = own
    best: dict[tuple[str, str], _Rank] = {}
    ranks = {name: rank for name in names if (rank := _rank(name))}
    if "model_index.json" in names and any("/" in name for name in ranks):
        # diffusers: the top folder repeats the others in one file
        names = [name for name in names if "/" in name or name not in ranks]
    for name, rank in ranks.items():
        best[_network_of(name, rank)] = min(best.get(_network_of(name, rank), rank), rank)
    return [name for name in names if name not in ranks or ranks[name] == best[_network_of(name, ranks[name])]]


def _network_of(name: str, rank: _Rank) -> tuple[str, str]:
    """Return a key that is equal for all copies of the same weights. A folder may also have an adapter or a vocoder."""
    folder, filename = posixpath.split(name)
    stem = re.sub(r"-\d+-of-\d+|(?:pytorch|tf|flax)_(?=model)", "", filename.partition(".")[0])
    is_converted = rank[2] >= _FIRST_FREELY_NAMED or (rank[0] and "model" in stem and not stem.startswith("diffusion"))
    return folder, "model" if is_converted or stem == "consolidated" else stem


def is_weights(name: str) -> bool:
    return _rank(name) is not None


def _rank(name: str) -> _Rank | None:
    name = posixpath.basename(name)
    place = next((place for place, pattern in enumerate(_FORMATS) if pattern.fullmatch(name)), None)
    # PyTorch loads either of its two formats unasked, and a variant only where the code names it.
    return None if place is None else (place > 1, bool(_VARIANT.search(name)), place)


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatch.fnmatchcase(name, pattern + "*" if pattern.endswith("/") else pattern) for pattern in patterns)
