"""What `--fix` did, in words."""

from collections.abc import Iterator, Sequence

from wheelhouse.host.text import some_of
from wheelhouse.model.records import Fix


def fix_lines(fixes: Sequence[Fix] | None) -> Iterator[str]:
    if fixes is not None and not fixes:
        yield "  nothing to fix: these packages have no known vulnerabilities"
    for fix in fixes or ():
        if fix.old != fix.new:
            cause = f"fixes {some_of(fix.fixed, 3)}" if fix.fixed else "changed because the fixed versions require it"
            yield f"  {fix.name} {fix.old} -> {fix.new} {cause}"
    for fix in fixes or ():
        if fix.remaining:
            yield f"  {fix.name} {fix.new} cannot be fixed ({some_of(fix.remaining, 3)}):"
            yield from (f"    {line}" for line in fix.reason.splitlines())
