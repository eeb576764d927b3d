"""PyTorch's indexes and their mirrors, which are written for pip's way of pooling all indexes.

They answer 403 for a name that they lack, and hold old copies of the common projects that torch needs.
"""

import re

from wheelhouse.index.simple_api import Page
from wheelhouse.model.records import Package

PROJECT = "torch"

# Long established on the public index, so whoever has one of these names there is no stranger.
# Never a project of PyTorch's own: a namesake of one (torchtriton) has been used to attack its users.
_COMMON = """
    aiohttp aiosignal antlr4-python3-runtime async-timeout attrs blobfile certifi charset-normalizer cmake colorama
    datasets dill filelock frozenlist fsspec huggingface-hub idna importlib-metadata intel-openmp iopath jinja2
    lightning-utilities lit lxml markupsafe mkl mpmath multidict multiprocess mypy-extensions networkx numpy omegaconf
    packaging pandas pillow pip portalocker psutil pyarrow pycryptodomex pyre-extensions python-dateutil pytz pyyaml
    regex requests safetensors scipy sentencepiece setuptools six sympy tabulate tbb tiktoken torchmetrics tqdm
    typing-extensions typing-inspect tzdata urllib3 wheel xxhash yarl zipp
"""
COMMON_PROJECTS = frozenset(_COMMON.split())

_FLAVOUR = r"(?:cpu|cu\d+|rocm[\d.]+|xpu)"
_FLAVOURED_FILE = re.compile(rf"torch-[^-+]+\+{_FLAVOUR}")
_FLAVOURED_URL = re.compile(rf"/(?:whl|{_FLAVOUR}[\w.-]*)/")


def is_its_index(index: str, torch_page: Page) -> bool:
    """Return whether this is one of PyTorch's indexes.

    Mirrors may be anywhere, so the builds that it lists count as well as its address.
    """
    return any(map(_FLAVOURED_FILE.match, torch_page.filenames)) or is_likely(index)


def is_likely(index: str) -> bool:
    return _FLAVOURED_URL.search(index) is not None


def is_its_own(package: Package) -> bool:
    is_named_so = is_built_by_flavour(package.name) or package.name.startswith(("pytorch-", "triton"))
    return "+" in package.version or is_named_so


def is_built_by_flavour(name: str) -> bool:
    return name.startswith(("torch", "fbgemm-gpu", "xformers")) and name not in COMMON_PROJECTS


def is_its_triton(name: str) -> bool:
    """Return whether this is PyTorch's build of triton.

    These have no local version, and are PyTorch's even where a public index has the name too.
    """
    return re.fullmatch(r"torchtriton|pytorch-triton(-\w+)?|triton-(rocm|xpu)", name) is not None


def has_own_builds(page: Page) -> bool:
    """Return whether a file has a local version, which no public index takes."""
    return any("+" in filename for filename in page.filenames)
