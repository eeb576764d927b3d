"""What `pip freeze` lists on a laptop, and a server cannot have as it is written."""

import re
import shlex
from collections.abc import Iterable, Iterator

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from wheelhouse.inputs.reader import BadInputError, quoted
from wheelhouse.model.records import name_and_version

# Packages of one desktop system, and conda's own, which no index has for a server.
LAPTOP_ONLY = re.compile(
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
    "python-tzdata": "tzdata",
    "python-build": "build",
    "python-duckdb": "duckdb",
    "python-fastjsonschema": "fastjsonschema",
    "python-xxhash": "xxhash",
    "brotli-python": "brotli",
    "geopandas-base": "geopandas",
    "pyarrow-core": "pyarrow",
    "redis-py": "redis",
}
_CONDA_SPEC = re.compile(r"([\w.-]+)\s*([<>=!~]*)\s*([\w.*,<>!]*(?:(?<=[<>!])=[\w.*,<>!]*)*)")
_NOT_PYTHON = re.compile(
    r"_.*|lib(?!rosa|cst|clang$|sass).*|cuda.*|cudnn|nccl|cpuonly|pytorch-(cuda|mutex)|mkl.*|(open)?blas|.*openmp"
    r"|openssl|ca-certificates|bzip2|xz|zlib|zstd|tk|sqlite|readline|ncurses|ld[_-]impl.*|python[_-]abi|vc|vs20.*|ucrt"
    r"|g(cc|xx|fortran).*|.*-compiler|make|git|curl|nodejs|ffmpeg|graphviz|hdf5|r-.*|(ana)?conda.*"
    r"|tzdata|icu|krb5|keyutils|c-ares|lerc|proj|geos|jq|oniguruma|pthread-stubs|xorg-.*|aws-c(rt)?-.*|aws-sdk-cpp"
    r"|fonts?-.*|fontconfig|freetype|cairo|pango|pixman|harfbuzz|glib.*|gettext|expat|pcre2?|lcms2|openjpeg|jpeg|giflib"
    r"|lz4-c|snappy|blosc|brotli(-bin)?|yaml|zeromq|zlib-ng|qt\d?(-main)?|hdf4|perl|pandoc|cpython|python-gil|tbb|dbus"
)


class LeftBehindError(BadInputError):
    """A requirement on a file of another machine. `words`, added to the command, take its place."""

    def __init__(self, cause: str, words: str) -> None:
        super().__init__(cause)
        self.words = words


def left_behind(written: str, path: str, name: str | None, absence: str) -> BadInputError:
    """Return the error for a path that does not exist. A private package may have a namesake, so nothing is assumed."""
    release = name_and_version(re.split(r"[/\\]", path)[-1])
    is_condas = name is not None and _CONDA_BUILD.search(path) is not None
    if not (name and (release or is_condas)):
        return BadInputError(f"{quoted(written)} {absence}")
    cause = f"is the temporary path where conda built {name}" if is_condas else "is a wheel that is not on this machine"
    if not release:
        cause += ", and gives no version (`pip list --format=freeze` does)"
    wanted = f"{name}=={release[1]}" if release else name
    is_needless = LAPTOP_ONLY.fullmatch(canonicalize_name(name))
    return LeftBehindError(f"{quoted(written)} {cause}", f"--exclude {name}" if is_needless else shlex.quote(wanted))


def index_name(conda_name: str) -> str:
    return canonicalize_name(_INDEX_NAMES.get(conda_name.lower(), conda_name))


def index_requirement(spec: str) -> str:
    """Return the requirement for a conda spec such as `numpy=1.26=h1`, or "" if it is no Python package."""
    parts = _CONDA_SPEC.match(spec.rpartition("::")[2])
    if not parts or _NOT_PYTHON.fullmatch(parts[1].lower()):
        return ""
    name, operator, version = index_name(parts[1]), parts[2], parts[3].rstrip(".*")
    if operator in ("", "=") or (operator == "==" and parts[3].endswith("*")):  # to conda, 1.26 is any 1.26
        is_range = version.count(".") < 2 or parts[3].endswith("*")
        operator, version = "==", version + (".*" if is_range else "")
    has_alternatives = spec.rpartition("::")[2][parts.end() :].startswith("|")
    if has_alternatives or not version[:1].isdigit() or re.search(r"\d[a-z](\.\*)?$", version):  # such as 1.1.1w
        return name
    try:
        return name + operator + version if SpecifierSet(operator + version) else name
    except InvalidSpecifier:
        return name


def from_index(specs: Iterable[str]) -> str:
    """Return the arguments that ask the index for the Python packages among these conda specs."""
    wanted = dict.fromkeys(filter(None, map(index_requirement, specs)))
    return " ".join(f'"{text}"' if re.search("[<>*!]", text) else text for text in wanted)  # as every shell reads them


def advice(dead_ends: Iterable[str]) -> Iterator[str]:
    """Yield advice about the projects for which no version could be found."""
    for name in sorted(filter(_SPACY_MODEL.fullmatch, dead_ends)):
        yield (
            f"{name} is one of spaCy's models, which are not on any index. `python -m spacy info "
            f"{name.replace('-', '_')} --url` prints the URL of its wheel: add that to the command, or add -f with a "
            "folder that has the wheel."
        )
