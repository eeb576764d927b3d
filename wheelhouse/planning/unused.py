"""Options that name a package which nothing asks for. That is most often a misspelling."""

import difflib
from collections.abc import Iterable, Iterator, Sequence

import msgspec
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from wheelhouse.model.closure import Rules, walk
from wheelhouse.model.records import Closure, Request
from wheelhouse.resolve.catalog import Catalog

_ALIKE = 0.8  # a slip of a letter or two, and not opencv-python beside opencv-python-headless


def unused_replacements(given: Iterable[tuple[str, str]], closures: Sequence[Closure]) -> Iterator[str]:
    taken = {package.name for closure in closures for package in closure.packages}
    taken |= {one.name for closure in closures for one in (*closure.relies_on, *closure.supplied)}
    for old, new in given:
        if canonicalize_name(Requirement(new).name) not in taken:
            yield f"--replace {old}={new} has no effect: no package named {old} is needed"


def misspelt_exclusions(request: Request, answers: Iterable[tuple[Catalog, Closure]]) -> Iterator[str]:
    """Warn of exclusions that look like typos. Others pass, as one list may serve several jobs."""
    if not request.excluded:
        return
    taken, asked = set[str](), {canonicalize_name(source.name or "") for source in request.sources}
    for catalog, closure in answers:
        metadata = catalog.metadata_in(closure)
        rules = Rules(
            msgspec.structs.replace(catalog.rules.request, excluded=frozenset(), installed={}), closure.target
        )
        asked.update(canonicalize_name(fault.needed) for fault in walk(rules, metadata).faults)
        taken.update(metadata)
    for name in sorted(request.excluded - asked):
        for near in difflib.get_close_matches(name, taken, 1, _ALIKE):
            yield f"excluding {name} has no effect: no such package is needed; did you mean {near}?"
