"""Text that was pasted into a requirements file from a terminal or a page."""

import re

from wheelhouse.inputs.reader import BadInputError, Reader, quoted
from wheelhouse.inputs.requirements.repairs import NAME

_PROMPT = r"(?:\([\w.-]+\)\s*)?(?:(?:PS )?[A-Za-z]:\\[^>]*>|\[?[\w.-]+@[\w.-]+[: ][^$#]*[$#]|[$>!%]|RUN\s)?\s*"
_FOLDER = r"(?:\S*[/\\])?"
_PIP = rf"{_FOLDER}(?:(?:python[\d.]*|py)(?:\.exe)?(?:\s+-[\d.]+)?\s+-m\s*)?pip[\d.]*(?:\.exe)?"
_COMMAND = re.compile(
    rf"{_PROMPT}(?:sudo\s+(?:-[EH]\s+)?)?(?:(?:uv\s+)?{_PIP}\s+(?:install|download|wheel)|pipenv\s+install"
    r"|(?:uv|poetry|pdm)\s+add)(?:\s+|$)",
    re.IGNORECASE,
)
_CHATTER = re.compile(
    rf"{_PROMPT}(?:uv\s+)?{_PIP}\s+(?:list|freeze)\b.*|```\w*|\[notice\] .*|DEPRECATION: .*"
    r"|(?:WARNING: )?You (?:are using pip|should consider upgrading) .*|WARNING: Ignoring invalid distribution .*"
    r"|Using Python \S+ environment at.*"
)


def is_command(line: str) -> bool:
    return _COMMAND.match(line[:500]) is not None


def split_words(text: str) -> list[str]:
    """Split a line as a shell would, except that a backslash is part of a Windows path."""
    word = r"""(?:"[^"]*"|'[^']*'|[^\s"'])+"""
    if re.sub(word, "", text).strip():
        raise BadInputError(f"{quoted(text)} has a quotation mark that is not closed")
    return [re.sub(r""""([^"]*)"|'([^']*)'""", r"\1\2", token) for token in re.findall(word, text)]


def command_words(line: str) -> list[str]:
    """Return the arguments of one install command, or of several joined by &&."""
    words = []
    for part in map(str.strip, line.split("&&")):
        if not (match := _COMMAND.match(part[:500])):
            raise BadInputError(f"{quoted(part)} is not a pip install command; remove it")
        words += split_words(part[match.end() :])
    if any(re.fullmatch(r"[|;&]+|\d?>.*|[<>=!~]=.*|\d[\d.]*|install", word) for word in words):
        raise BadInputError(f"{quoted(line)} cannot be split into requirements; write one per line")
    return words


class Trimmer:
    """Takes from each line of one file what a terminal, a table or a list put around the requirement."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._columns: list[str] = []

    def trim(self, line: str, origin: str) -> str:
        """Return the part of a line that is a requirement, which may be empty."""
        cells = line.replace("|", " ").split()
        if len(line) > 4096:
            return line
        if [cell.lower() for cell in cells[:2]] in (["package", "version"], ["name", "version"]):
            self._columns = cells
            self._reader.warn(origin, "this is a table; each row is read as name==version")
            return ""
        if self._columns and re.fullmatch(r"[-|: \t]+", line):
            return ""
        if _CHATTER.fullmatch(line):
            self._reader.repaired(origin, "text copied from a terminal or web page", f"skipped {quoted(line)}")
            return ""
        if re.fullmatch(r"pkg[-_]resources\s*(==|\s|\()\s*0\.0\.0\)?", line):
            self._reader.warn(
                origin, f"skipped {quoted(line)}: Debian's pip prints this line, but it is not a real package"
            )
            return ""
        if self._columns and len(cells) > 1 and re.fullmatch(NAME, cells[0]) and cells[1][0].isdigit():
            return self._row(cells, line)
        return unwrapped(line, origin, self._reader)

    def _row(self, cells: list[str], line: str) -> str:
        places = [cell for cell in cells[2:] if re.match(r"/|[A-Za-z]:\\", cell)]
        if len(places) > ("Installer" in self._columns):
            raise BadInputError(f"{quoted(line)} was installed from a folder; pass the folder, or remove the row")
        return line if "Channel" in self._columns else f"{cells[0]}=={cells[1]}"


def unwrapped(line: str, origin: str, reader: Reader) -> str:
    """Remove the bullets, quotes and separators that a list puts around an item."""
    for kind, pattern in (
        ("a list's bullet", r"(?:[-*+•]|\d{1,3}[.)])\s+(.+)"),
        ("a stray separator", r"(.*[^\s,;])\s*[,;]+"),
        ("quotation marks", r""""([^"]+)"|'([^']+)'|`([^`]+)`"""),
        ("a comment with no space before it", r"([^#/\\@]+)#(?!egg=|subdirectory=).*"),
    ):
        if len(line) <= 4096 and (match := re.fullmatch(pattern, line)):
            kept = match[match.lastindex or 0].strip()
            reader.repaired(origin, kind, f"read {quoted(line)} as {quoted(kept)}")
            line = kept
    return line
