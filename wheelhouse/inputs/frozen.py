"""What `pip freeze` lists on a laptop, and a server cannot have as it is written."""

import re
import shlex
from collections.abc import Iterable, Iterator

from packaging.utils import canonicalize_name

from wheelhouse.inputs.reader import BadInputError, quoted
from wheelhouse.model.records import name_and_version

# Packages of one desktop system, and conda's own, which no index has for a server.
_LAPTOP_ONLY = re.compile(
    r"pywin32(-ctypes)?|pypiwin32|pywinpty|win-inet-pton|wincertstore|windows-curses|winsdk|winrt(-.*)?|pyreadline3?"
    r"|twisted-iocpsupport|tensorflow-(intel|macos|metal)|appnope|appscript|pyobjc(-.*)?"
    r"|(ana)?conda(-.*)?|navigator-updater|menuinst|libmambapy|mkl-(fft|random|service)"
)
_SPACY_MODEL = re.compile(r"[a-z]{2,3}-(core|dep|ent|sent)-(web|news|wiki|ud|sci)-(sm|md|lg|trf)")
_CONDA_BUILD = re.compile(r"[/\\]work([/\\].*)?$|conda|feedstock|[/\\]croot[/\\]")
# Where conda's name for a package is not the index's.
_INDEX_NAMES = {
    "pytorch": "torch",
    "opencv": "opencv-python",
    "py-opencv": "opencv-python",
    "pytables": "tables",
    "msgpack-python": "msgpack",
    "python-graphviz": "graphviz",
    "matplotlib-base": "matplotlib",
    "seaborn-base": "seaborn",
    "dask-core": "dask",
    "py-xgboost": "xgboost",
    "pyqt": "PyQt5",
}
_NOT_PYTHON = re.compile(
    r"_.*|lib(?!rosa|cst|clang$|sass).*|cuda.*|cudnn|nccl|cpuonly|pytorch-(cuda|mutex)|mkl.*|(open)?blas|.*openmp"
    r"|openssl|ca-certificates|bzip2|xz|zlib|zstd|tk|sqlite|readline|ncurses|ld[_-]impl.*|python[_-]abi|vc|vs20.*|ucrt"
    r"|g(cc|xx|fortran).*|.*-compiler|make|git|curl|nodejs|ffmpeg|graphviz|hdf5|r-.*|(ana)?conda.*"
)


class LeftBehindError(BadInputError):
    """A requirement on a file of another machine. `words`, added to the command, take its place."""

    def __init__(self, cause: str, words: str) -> None:
        super().__init__(cause)
        self.words = words


def left_behind(written: str, path: str, name: str | None, absence: str) -> BadInputError:
    """The error for a path that does not exist. A private package may have a namesake, so nothing is assumed."""
    release = name_and_version(re.split(r"[/\\]", path)[-1])
    is_condas = name is not None and _CONDA_BUILD.search(path) is not None
    if not (name and (release or is_condas)):
        return BadInputError(f"{quoted(written)} {absence}")
    cause = f"is the temporary path where conda built {name}" if is_condas else "is a wheel that is not on this machine"
    if not release:
        cause += ", and gives no version (`pip list --format=freeze` does)"
    wanted = f"{name}=={release[1]}" if release else name
    is_needless = _LAPTOP_ONLY.fullmatch(canonicalize_name(name))
    return LeftBehindError(f"{quoted(written)} {cause}", f"--exclude {name}" if is_needless else shlex.quote(wanted))


def index_name(conda_name: str) -> str:
    return canonicalize_name(_INDEX_NAMES.get(conda_name.lower(), conda_name))


def from_index(specs: Iterable[str]) -> str:
    """Arguments that ask the index for the Python packages among conda's, as `numpy=1.26=h1` or `main::numpy>=1`."""
    words = []
    for spec in specs:
        parts = re.match(r"([\w.-]+)\s*([<>=!~]*)\s*([\w.*,<>!]*(?:(?<=[<>!])=[\w.*,<>!]*)*)", spec.rpartition("::")[2])
        if parts and not _NOT_PYTHON.fullmatch(name := parts[1].lower()):
            operator, version = parts[2], parts[3].rstrip(".*")
            if operator in ("", "="):  # to conda, 1.26 is any 1.26
                operator, version = "==", version + (".*" if version.count(".") < 2 else "")
            wanted = index_name(name) + (operator + version if version[:1].isdigit() else "")
            words.append(f'"{wanted}"' if re.search("[<>*!]", wanted) else wanted)  # as every shell reads them
    return " ".join(words)


def advice(dead_ends: Iterable[str]) -> Iterator[str]:
    """For the projects of which a resolution could have nothing."""
    for name in sorted(filter(_SPACY_MODEL.fullmatch, dead_ends)):
        yield (
            f"{name} is one of spaCy's models, which are not on any index. `python -m spacy info "
            f"{name.replace('-', '_')} --url` prints the URL of its wheel: add that to the command, or add -f with a "
            "folder that has the wheel."
        )
