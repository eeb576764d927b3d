"""The types of value that options take. Each function checks one value, and returns it typed."""

import contextlib
import errno
import os
import re
from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import msgspec

from wheelhouse.host.text import SAVE_AS_UTF8, UNREADABLE
from wheelhouse.inputs import paths
from wheelhouse.inputs.statements import Statement
from wheelhouse.job.declaring import BadValueError, Layer
from wheelhouse.model.url import Url, as_url, scheme_of

_SMALLEST_SIZE = 1000


def verbatim(value: object, layer: Layer) -> str:
    """Text in which ${NAME} is left for later, or for ever."""
    written = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(written, str) or "\0" in written:
        raise BadValueError("must be a string")
    if UNREADABLE in written:
        raise BadValueError(f"has an unsupported text encoding; {SAVE_AS_UTF8}")
    return written


def text(value: object, layer: Layer) -> str:
    return layer.expand(verbatim(value, layer))


def words(value: object, layer: Layer) -> str:
    if not (stripped := verbatim(value, layer).strip()):
        raise BadValueError("must not be empty")
    return stripped


def project(value: object, layer: Layer) -> str:
    from packaging.utils import canonicalize_name

    return canonicalize_name(words(text(value, layer), layer))


class Among(msgspec.Struct, frozen=True):
    choices: tuple[str, ...]

    def __call__(self, value: object, layer: Layer) -> str:
        if (choice := text(value, layer).lower()) not in self.choices:
            raise BadValueError(f"must be one of {', '.join(self.choices)}")
        return choice


def count(value: object, layer: Layer) -> int:
    if not re.fullmatch(r"\d{1,9}", str(value).strip()):
        raise BadValueError("must be a whole number, 0 or greater")
    return int(str(value))


def port(value: object, layer: Layer) -> int:
    if (number := count(value, layer)) > 65535:
        raise BadValueError("must be at most 65535")
    return number


def amount(value: object, layer: Layer) -> float:
    if not re.fullmatch(r"(\d{1,12}(\.\d*)?|\.\d+)(e-\d+)?", str(value).strip()):
        raise BadValueError("must be a number, 0 or greater")
    return float(str(value))


def seconds(value: object, layer: Layer) -> float:
    if not (number := amount(value, layer)):
        raise BadValueError("must be greater than 0")
    return min(number, 10**9)


def size(value: object, layer: Layer) -> int:
    """100MB and 100M are 100,000,000 bytes, which fits a limit of either kind; 100MiB is 104,857,600."""
    from decimal import Decimal

    written = layer.expand(str(value)).strip().lower()
    if not (match := re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]{1,9})?)\s*(?:([kmgt])(i)?)?b?", written)):
        raise BadValueError("is not a size; write it as 100MB, 4.7GB or 25MiB")
    found = int(Decimal(match[1]) * (1024 if match[3] else 1000) ** " kmgt".index(match[2] or " "))
    if found < _SMALLEST_SIZE:
        raise BadValueError(f"is only {found} bytes; add a unit, for example 100MB")
    return found


def moment(value: object, layer: Layer) -> datetime:
    """A bare date is the start of that day in UTC, so that a lock is the same in every time zone."""
    try:
        found = datetime.fromisoformat(re.sub(r"^(\d{4})[/.](\d\d)[/.]", r"\1-\2-", layer.expand(str(value))))
    except ValueError:
        raise BadValueError("is not a date; write it as 2024-06-30 or 2024-06-30T12:00:00Z") from None
    if layer.all_text and 1970 < found.year < 3000:  # pip reads its own settings in local time
        return found.astimezone()
    return found.replace(tzinfo=found.tzinfo or UTC)


class Cooldown(datetime):
    """The moment so many days before this run. The job record keeps the days."""

    days = 0


def cutoff(value: object, layer: Layer) -> datetime:
    """A moment, or so many days ago, as in pip."""
    if days := re.fullmatch(r"P([0-9]{1,5})D", layer.expand(str(value))):
        start = Cooldown.now(UTC) - timedelta(days=int(days[1]))
        start.days = int(days[1])
        return start
    return moment(value, layer)


def package_cutoff(value: object, layer: Layer) -> tuple[str, datetime | bool]:
    """Read NAME=DATE, where the date may also be "3 days" or false, as in uv."""
    from wheelhouse.inputs.projects import tool_config
    from wheelhouse.inputs.reader import BadInputError

    name, _, when = (part.strip() for part in text(value, layer).partition("="))
    if not when or not re.fullmatch(r"[\w.-]+", name):
        raise BadValueError("is not of the form NAME=DATE or NAME=false")
    if when.lower() == "false":
        return project(name, layer), False
    if span := re.fullmatch(r"(?i)P?(\d{1,4}) ?(d|days?|w|weeks?)", when):
        when = f"P{int(span[1]) * (7 if span[2].lower().startswith('w') else 1)}D"
    elif not re.fullmatch(r"P\d+D", when):
        with contextlib.suppress(BadInputError):  # `cutoff` says what is wrong with it
            when = tool_config.cutoff(when)
    return project(name, layer), cutoff(when, layer)


def day(value: object, layer: Layer) -> date:
    return moment(value, layer).date()


def new_path(value: object, layer: Layer) -> Path:
    """One that may be written, so it is taken exactly as it is spelt."""
    return _reachable((layer.folder or Path()) / os.path.expanduser(text(value, layer)))


def place(value: object, layer: Layer) -> str:
    """A URL, - for standard input, or a path."""
    written = text(value, layer)
    if layer.folder is None or scheme_of(written) or written == "-":
        return written
    return str(paths.find(written, [layer.folder]) or layer.folder / os.path.expanduser(written))


def path(value: object, layer: Layer) -> Path:
    return _reachable(Path(os.path.expanduser(place(value, layer))))


def _reachable(found: Path) -> Path:
    try:
        found.stat()
    except OSError as error:
        if error.errno in (errno.ELOOP, errno.ENAMETOOLONG):
            raise BadValueError(f"cannot be used: {error.strerror}") from None
    return found


def switch_or_path(value: object, layer: Layer) -> bool | Path:
    return value if isinstance(value, bool) else path(value, layer)


def asset_place(value: object, layer: Layer) -> str:
    """A URL keeps its ${NAME}: a bundle records it, and only the request gets the value."""
    written = verbatim(value, layer)
    if scheme_of(written.strip()):
        return written.strip()
    return os.path.join(layer.folder, os.path.expanduser(written)) if layer.folder and written else written


def file_or_text(value: object, layer: Layer) -> str:
    """A path if there is such a one, and else a URL, a name or the like."""
    found = asset_place(value, layer)
    return found if os.path.exists(found) else verbatim(value, layer).strip()


def stand_in(value: object, layer: Layer) -> str:
    """A path, or an image's name."""
    written = words(text(value, layer), layer)
    found = os.path.join(layer.folder or "", os.path.expanduser(written))
    return found if os.path.exists(found) else written


def modules(value: object, layer: Layer) -> str:
    """One or more, which are returned with spaces between them."""
    names = words(value, layer).replace(",", " ").split()
    if not all(re.fullmatch(r"\w+(\.\w+)*", name) for name in names):
        raise BadValueError("is not a module name; write it as in an import statement, for example yaml or PIL.Image")
    return " ".join(names)


def target(value: object, layer: Layer) -> str | Path:
    written = text(value, layer)
    return path(value, layer) if isinstance(value, os.PathLike) or written.endswith(".json") else written


def requirement(value: object, layer: Layer) -> Statement:
    """A path object is a path, even where it could be a package's name."""
    written = verbatim(value, layer)
    if isinstance(value, os.PathLike):
        written = os.path.join(".", written)
    origin = layer.origin_of(written) if layer.origin_of else "the command line"
    return Statement(written.removeprefix("-e "), origin, (layer.folder or Path(),), editable=written[:3] == "-e ")


def editable(value: object, layer: Layer) -> Statement:
    """A bundle holds no editable install, so this is a plain requirement on a place."""
    written = verbatim(value, layer)
    return requirement(written if ":" in written else os.path.join(".", written), layer)


def override(value: object, layer: Layer) -> str:
    written = verbatim(value, layer)
    return str(layer.folder / written) if layer.folder and paths.is_override_file(written, layer.folder) else written


def package_pattern(value: object, layer: Layer) -> str:
    from wheelhouse.model.specifiers import parse_pattern

    written = words(value, layer)
    if parse_pattern(written) is None:
        raise BadValueError(f"has {written!r}; write a name, a pattern such as acme-*, or a range such as flask<2")
    return written


def proxy(value: object, layer: Layer) -> Url:
    written = text(value, layer)
    return Url(written if "://" in written else f"http://{written}")


def links(value: object, layer: Layer) -> Url:
    written = text(value, layer)
    is_other_url = re.search(r"://|^[^/\\]{2,}:.*@", written)
    if is_other_url and scheme_of(written) not in ("http", "https", "file"):
        raise BadValueError("is neither a folder nor an http, https or file URL")
    url = Url(as_url(place(value, layer)))
    try:
        scheme, host, _ = url.origin
    except ValueError:
        raise BadValueError("is not a valid URL; percent-encode any / ? # [ ] in its password") from None
    if scheme != "file" and not host:
        raise BadValueError("has no host name")
    return url


def index(value: object, layer: Layer) -> Url:
    start, mark, query = links(value, layer).revealed.partition("?")
    return Url(f"{start.rstrip('/')}/{mark}{query}")


def project_index(value: object, layer: Layer) -> tuple[str, Url]:
    name, _, url = (part.strip() for part in verbatim(value, layer).partition("="))
    if not url or not re.fullmatch(r"[\w.*?!\[\]-]+", name):
        raise BadValueError("is not of the form NAME=URL")
    return project(name, layer), index(url, layer)


def release_range(value: object, layer: Layer) -> str:
    """A project, perhaps with a range of its versions."""
    from packaging.requirements import Requirement
    from packaging.utils import canonicalize_name

    written = words(text(value, layer), layer)
    try:
        requirement = Requirement(written)
        requirement.specifier.contains("0")  # a number may be too long to read
    except (ValueError, RecursionError):
        requirement = None
    if requirement is None or requirement.url or requirement.marker:
        raise BadValueError(f"has {written[:100]!r}; write a name, or a name and a range, for example django==4.2.16")
    return canonicalize_name(requirement.name) + str(requirement.specifier)


def replacement(value: object, layer: Layer) -> tuple[str, str]:
    """The project that is asked for, and the requirement that stands for it."""
    parts = re.fullmatch(r"\s*([A-Za-z0-9][\w.-]*)\s*=\s*([A-Za-z].*|\d+[A-Za-z].*)", text(value, layer))
    if not parts:
        raise BadValueError("is not of the form OLD=NEW, for example sklearn=scikit-learn")
    return project(parts[1], layer), release_range(parts[2], layer)


def build_requirement(value: object, layer: Layer) -> tuple[str, str]:
    """The project that is built, and what its build needs."""
    parts = re.fullmatch(r"\s*([A-Za-z0-9][\w.-]*)\s*=\s*([A-Za-z].*|\d+[A-Za-z].*)", text(value, layer))
    if not parts:
        raise BadValueError("is not of the form NAME=REQUIREMENT, for example flash-attn=torch")
    return project(parts[1], layer), parts[2].strip()


def variables(value: object, layer: Layer) -> Mapping[str, str]:
    if not isinstance(value, Mapping):
        raise BadValueError("must be a table")
    return {verbatim(name, layer): verbatim(secret, layer) for name, secret in value.items()}


def address(value: object, layer: Layer) -> str:
    if not re.fullmatch(r"https?://[^\s$\\]+", written := verbatim(value, layer)):
        raise BadValueError("is not a valid URL; write it like http://mirror.example.com:8080/")
    return written


def digest(value: object, layer: Layer) -> str:
    from wheelhouse.offline.bundle.signature import parse_digest

    try:
        return parse_digest(verbatim(value, layer))
    except ValueError as error:
        raise BadValueError(f"is wrong: {error}") from None


def always(text: str) -> bool:
    """For `Option.is_place`, where every value is a place."""
    return True


def name_before_equals(text: str) -> str:
    """For `Option.identity`, where the values have the form NAME=VALUE."""
    return text.partition("=")[0]


def build_requirement_identity(text: str) -> str:
    """The project that is built, and the project that it needs."""
    built, _, needed = text.partition("=")
    return f"{built}={re.split(r'[^A-Za-z0-9_.-]', needed)[0].lower()}"


def project_names(given: Iterable[str]) -> list[str]:
    """Each value may be a list with commas, as in pip."""
    from packaging.utils import canonicalize_name

    return [canonicalize_name(name) for name in ",".join(given).replace(",", " ").split()]
