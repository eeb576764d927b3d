"""A distribution's licence, and whether a policy allows it."""

import fnmatch
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression

from wheelhouse.wheels.metadata import Headers

_LONGEST_TEXT = 100
_LONGEST_EXPRESSION = 2000
_OPERATORS = ("AND", "OR", "(", ")")


@dataclass(frozen=True, slots=True)
class Licence:
    text: str
    source: str  # "expression", "classifiers", "text", "none" or "not at hand"
    terms: tuple[str, ...] = ("unknown",)  # for a policy: licences, AND, OR and brackets

    @property
    def spdx(self) -> str | None:
        """The SPDX expression, where the terms are exact enough to be one."""
        return _expression(" ".join(self.terms))


UNKNOWN = Licence("unknown", "none")
UNREAD = Licence("unknown", "not at hand")  # no wheel was there; the JSON report promises these words

# Names as classifiers and authors write them, lower-cased and without the words in _FILLER.
_FILLER = re.compile(r"\b(the|licen[cs]ed?|software|version|gnu)\b|[,\"']")
_NAMES = {
    r"(mit|expat)": "MIT",
    r"mit no attribution": "MIT-0",
    r"iscl?": "ISC",
    r"(new|modified|revised) bsd|bsd[ -]3([ -]clause)?|(3|three)[ -]clause bsd": "BSD-3-Clause",
    r"simplified bsd|bsd[ -]2([ -]clause)?|(2|two)[ -]clause bsd": "BSD-2-Clause",
    r"zero-clause bsd": "0BSD",
    r"bsd": "BSD",
    r"(apache|asl)[ -]?v?2(\.0)?": "Apache-2.0",
    r"apache|asl": "Apache",
    r"(mozilla public|mpl)[ -]?v?2(\.0)?": "MPL-2.0",
    r"(mozilla public|mpl)[ -]?v?1\.1": "MPL-1.1",
    r"mozilla public|mpl": "MPL",
    r"eclipse public 1\.0": "EPL-1.0",
    r"eclipse public 2\.0": "EPL-2.0",
    r"european union public 1\.1": "EUPL-1.1",
    r"european union public 1\.2": "EUPL-1.2",
    r"python foundation|psfl?": "PSF-2.0",
    r"unlicense": "Unlicense",
    r"cc0( 1\.0)?( universal)?( public domain dedication)?": "CC0-1.0",
    r"historical permission notice and disclaimer": "HPND",
    r"boost 1\.0": "BSL-1.0",
    r"zlib/libpng": "Zlib",
    r"zope public": "ZPL",
    r"(other/)?proprietary": "Proprietary",
}
_GNU = re.compile(
    r"(?:\b(?P<short>[al]?)gpl|(?P<long>affero |lesser |library )?general public)(?![a-uw-z])"
    r"[ -]*(?:v\.? ?)?(?P<version>[123](?:\.[01])?)?(?P<later>\+|[ -]or[ -](?:any )?later)?"
)
_LICENCE_FILE = re.compile(r"licen[cs]e|copying|third[-_]?party[-_]?notice")
_OWN_FILE = re.compile(
    r"(un)?(licen[cs]e|copying)([-_.](apache2?|mit|bsd|psf|l?gpl|lesser)[-\d.]*)?(\.(txt|md|rst))?", re.IGNORECASE
)
CODE_SUFFIX = re.compile(r"\.(py[cdi]?|js|[ch]|hpp|so|map|ts|css|svg|png|ya?ml)$")


def read_licence(headers: Headers) -> Licence:
    stated = " ".join(headers.first("license-expression").split())[:_LONGEST_EXPRESSION]
    if stated:
        return Licence(_expression(stated) or stated, "expression", _terms(stated))
    lines = [line.strip() for line in headers.first("license").splitlines() if line.strip()]
    parts = ([part.strip() for part in classifier.split("::")] for classifier in headers.get("classifier", ()))
    names = list(dict.fromkeys(part[-1] for part in parts if part[0] == "License" and len(part) > 1))
    if names := [name for name in names if name not in ("OSI Approved", "DFSG approved")]:
        # Classifiers do not say whether several are a choice, so all of them bind.
        terms = _all_of(term for name in names for term in _terms(name) if term not in _OPERATORS)
        # "BSD License" names a family; the License field often says which member.
        exact = _terms(lines[0][:_LONGEST_TEXT]) if lines else ()
        wanted = [term for term in terms if term not in _OPERATORS]
        if _expression(" ".join(exact)) and all(any(_covers(term, stated) for stated in exact) for term in wanted):
            terms = exact
        return Licence("; ".join(names), "classifiers", terms)
    text = " ".join(lines)
    if lines and len(text) > _LONGEST_TEXT:  # the whole licence: its title may still name it
        text = lines[0] if len(lines[0]) <= _LONGEST_TEXT and _known(lines[0]) else ""
    return Licence(text, "text", _terms(text)) if text and text.upper() not in ("UNKNOWN", "NONE") else UNKNOWN


def stated_licence(text: str) -> Licence:
    """From the one field that a model, a conda package or an rpm has for it."""
    stated = " ".join(text.split())[:_LONGEST_EXPRESSION]
    if not stated:
        return UNKNOWN
    return Licence(_expression(stated) or stated, "expression" if _expression(stated) else "text", _terms(stated))


def third_party_files(members: Iterable[str]) -> tuple[str, ...]:
    """Licence files other than the project's own, which lie at the top of its metadata or its package."""
    found = []
    for member in (member for member in members if _LICENCE_FILE.search(member.lower())):
        *folders, name = member.split("/")
        if len(folders) > 1 and folders[0].endswith(".dist-info") and folders[1] in ("licenses", "license_files"):
            del folders[1]
        is_licence = _LICENCE_FILE.search(name.lower()) or (folders and folders[-1].lower() in ("licenses", "licences"))
        if name and is_licence and not CODE_SUFFIX.search(name) and (len(folders) > 1 or not _OWN_FILE.fullmatch(name)):
            found.append(member)
    return tuple(sorted(found))


def is_allowed(licence: Licence, allowed: Sequence[str], denied: Sequence[str]) -> bool:
    """Whether some choice among the licence's terms is on the first list, if there is one, and not on the second."""
    if any(pattern.lower() == licence.text.lower() for pattern in denied):
        return False
    allowed, denied = ([_known(pattern) or pattern for pattern in patterns] for patterns in (allowed, denied))
    named_whole = any(pattern.lower() == licence.text.lower() for pattern in allowed)

    def accepts(term: str) -> bool:
        # A bare family, as "GPL", may be any of its members.
        is_family = _expression(term) is None or re.fullmatch(r"[AL]?GPL-\d\.\d", term)
        if any(_covers(pattern, term) or (is_family and _covers(term, pattern, globs=False)) for pattern in denied):
            return False
        return not allowed or named_whole or any(_covers(pattern, term) for pattern in allowed)

    return _evaluate(licence.terms, accepts)


def _covers(pattern: str, term: str, *, globs: bool = True) -> bool:
    """GPL covers GPL-3.0, which covers GPL-3.0-only; a licence covers itself with any exception."""
    pattern, term = pattern.lower(), term.lower()
    if globs and fnmatch.fnmatchcase(term, pattern):
        return True
    rest = term.removeprefix(pattern)
    return rest != term and re.match(r"$|-\d|\.\d|-only|-or-later|\+| with ", rest) is not None


def _evaluate(terms: Sequence[str], accepts: Callable[[str], bool]) -> bool:
    stack = [[False, True]]  # for each open bracket: whether an earlier choice held, and whether this one does
    for term in terms:
        if term == "(":
            stack.append([False, True])
        elif term == "OR":
            stack[-1] = [any(stack[-1]), True]
        elif term != "AND":
            value = any(stack.pop()) if term == ")" else accepts(term)
            stack[-1][1] &= value
    return any(stack[0])


def _expression(text: str) -> str | None:
    try:
        return canonicalize_license_expression(text)
    except (InvalidLicenseExpression, RecursionError, MemoryError):
        return None


def _terms(text: str) -> tuple[str, ...]:
    if expression := _expression(text):
        return tuple(re.findall(r"[()]|[^\s()]+(?: WITH [^\s()]+)?", expression))
    if known := _known(text):
        return (known,)
    # Words that nothing here knows may still mention the GPL.
    whole = f"'{text}'" if text in _OPERATORS else text
    return _all_of([whole, *map(_gnu_name, _GNU.finditer(_plain(text)))])


def _all_of(terms: Iterable[str]) -> tuple[str, ...]:
    return tuple(word for term in dict.fromkeys(terms) for word in ("AND", term))[1:]


def _plain(text: str) -> str:
    return " ".join(_FILLER.sub(" ", text.lower()).split())


def _known(text: str) -> str | None:
    """The SPDX name, or failing that the family, of a licence named in words."""
    brackets = " ".join(re.findall(r"\(([^()]*)\)", text))
    plain = _plain(re.sub(r"\([^()]*\)", " ", text)).removeprefix("library or ")
    if match := _GNU.fullmatch(plain):
        return _gnu_name(match)
    if _GNU.search(_plain(brackets)):
        return None
    return next((name for pattern, name in _NAMES.items() if re.fullmatch(pattern, plain)), None)


def _gnu_name(match: re.Match[str]) -> str:
    name = (match["short"] or match["long"] or "")[:1].upper() + "GPL"
    if (name, match["version"]) == ("LGPL", "2"):  # there is no classifier for 2.1
        return "LGPL-2"
    if version := match["version"]:
        name += f"-{version}" + (".0" if "." not in version else "") + ("-or-later" if match["later"] else "")
    return name
