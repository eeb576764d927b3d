"""Repairs a requirement where only one meaning is possible, and says what is wrong where there are more."""

import re
import unicodedata

from packaging.requirements import InvalidRequirement, Requirement

from wheelhouse.host.text import SAVE_AS_UTF8
from wheelhouse.inputs.characters import named
from wheelhouse.inputs.reader import BadInputError, Reader, quoted
from wheelhouse.model.specifiers import lenient_specifier

NAME = r"[A-Za-z0-9](?:[A-Za-z0-9._-]*[A-Za-z0-9])?"
_HEAD = rf"{NAME}(?:\s*\[[^\]]*\])?"
_VERSION = r"v?\d[\w.!+*-]*"
_OPERATOR = r"(?:===|[=!<>~]=|[<>])"
_MISSING_COMMA = "a missing comma"

# What is wrong, where, and what takes its place. Each is tried in turn on the part before any marker.
_REPAIRS = [
    ("a row of a table", rf"^({_HEAD})\s+({_VERSION})$", r"\1==\2"),
    ("a row of a table", rf"^({_HEAD})\s*\(({_VERSION})\)$", r"\1==\2"),
    ("a row of conda's list", rf"^({NAME})(?:=|\s+)({_VERSION})(?:=pypi_0|\s+pypi_0\s+pypi|\s+<pip>)$", r"\1==\2"),
    ("a line of a Pipfile", rf"""^({_HEAD})\s*=\s*["']({_OPERATOR}[^"']*)["']$""", r"\1\2"),
    ("* for any version", rf"""^({_HEAD})\s*==?\s*["']?\*["']?$""", r"\1"),
    ("a version in quotes", rf"""(?<=[=<>])\s*["']({_VERSION})["']""", r"\1"),
    ("a space inside an operator", r"([=!<>~])\s+=", r"\1="),
    ("a reversed operator", r"(?<![=!<>~])=([<>])(?!=)", r"\1="),
    ("a single =", rf"^({_HEAD})\s*=\s*({_VERSION})$", r"\1==\2"),
    (_MISSING_COMMA, rf"(?<=[\d*])\s*(?={_OPERATOR}\s*\d)", ","),
    ("extras after the version", rf"^({NAME})\s*({_OPERATOR}[^\[]*)(\[[^\]]*\])$", r"\1\3\2"),
]
_CAUSES = [
    (r"^(<{7}|={7}|>{7}|\|{7})", "it is a merge conflict marker"),
    (r"^<[!?a-zA-Z/]", "it looks like part of a web page; download the raw file"),
    (
        rf"^@EXPLICIT|^{NAME}={_VERSION}=\w+$|^{NAME}\s+{_VERSION}\s+\w*_?\d+\w*(\s+[\w/-]+)?$|^[\w-]+::\w",
        "it is a conda package, which may have a different name on a Python index or not exist there; list the "
        "environment with `pip list --format=freeze`",
    ),
    (r"\|\|", "version specifiers do not support ||; write one range, or pass the project's lock file to -r"),
    (r"^(conda|mamba|apt|apt-get|yum|dnf|brew) ", "it is a command for another package manager"),
    (rf"^{_HEAD}\s*=?\s*\"?[\^~]\s*\d", "^ and ~ are Poetry and npm syntax; write a range, for example >=1.2,<2"),
    (rf"^{_HEAD}\s*[:,;]\s*\d", "write a version as name==1.2"),
    (rf"^{_HEAD}\s*{_OPERATOR}\s*$", "the version is missing"),
    (rf"^{_HEAD}\s*{_OPERATOR}\s*[A-Za-z]+$", "a version must be a number; omit it to get the newest"),
    (r"^(Requirement already|Collecting|Successfully|ERROR:|Traceback) ", "it looks like the output of a program"),
    (r"^(//|;|/\*)|\s//", "a comment begins with #"),
    (
        rf"^{_HEAD}(\s*{_OPERATOR}\s*{_VERSION})*[\s,]+[A-Za-z]",
        "write one requirement per line, and # before a comment",
    ),
]


def read_named(text: str, origin: str, reader: Reader, written: str) -> Requirement:
    """Parse a requirement by name. `written` is the text before ${NAME} was expanded."""
    if re.match(rf"{_HEAD}\s*@", text):  # one with a path or URL does not come here
        raise BadInputError(f"{quoted(written)} is not a requirement: write a version as name==1.2")
    if re.fullmatch(r"\d+(\.\d+)+", text):
        raise BadInputError(f"{quoted(written)} is a version with no name; join it to its package, as name==1.2")
    try:
        return Requirement(text)
    except InvalidRequirement as error:
        complaint = str(error).partition("\n")[0]
    except (ValueError, RecursionError):
        complaint = "it is too deeply nested, or a number in it is too long"
    head, semicolon, marker = (part.strip() for part in text.partition(";"))
    kinds = []
    for kind, pattern, replacement in _REPAIRS:
        if kind is _MISSING_COMMA:  # the name itself may end in a digit
            name, rest = re.split(rf"(?={_OPERATOR})|$", head, maxsplit=1)
            repaired = name + re.sub(pattern, replacement, rest)
        else:
            repaired = re.sub(pattern, replacement, head)
        kinds += [kind] if repaired != head else []
        head = repaired
    if outdated := re.fullmatch(rf"({_HEAD})\s*((?:{_OPERATOR}\s*\d+(?:\.\d+)*(?:\.[*xX])?\s*,?\s*)+)", head):
        specifier, was_repaired = lenient_specifier(outdated[2])
        if was_repaired:
            kinds, head = [*kinds, "an outdated specifier"], f"{outdated[1]}{specifier}"
    if (repaired := re.sub(rf"({_OPERATOR})\s*([\w.]+)(?=\s+(?:and|or)\s|\s*\)|$)", r'\1 "\2"', marker)) != marker:
        kinds, marker = [*kinds, "a marker without quotes"], repaired
    try:
        requirement = Requirement(head + semicolon + marker)
    except (ValueError, RecursionError):
        raise BadInputError(f"{quoted(written)} is not a requirement: {_cause(text) or complaint}") from None
    shown = f"as {requirement}" if text == written else "all the same"
    reader.repaired(origin, kinds[0] if kinds else "a slip", f"read {quoted(written)} {shown}")
    return requirement


def _cause(text: str) -> str:
    if odd := "".join(
        character
        for character in text
        if not character.isascii() or (unicodedata.category(character) == "Cc" and character != "\t")
    ):
        return f"it contains {named(odd)}; retype it, put # before a comment, or {SAVE_AS_UTF8}"
    return next((cause for pattern, cause in _CAUSES if re.search(pattern, text)), "")
