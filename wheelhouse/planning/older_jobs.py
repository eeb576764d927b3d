"""What can be told of the job of a bundle or lock that has no job record: a manifest before version 3."""

from packaging.requirements import Requirement

from wheelhouse.contents.layout import BundledTarget
from wheelhouse.model.job_record import JobRecord, RecordedLine, RecordedValue
from wheelhouse.model.records import Line
from wheelhouse.model.specifiers import split_marker

NOT_RECORDED = (
    "-c, --build-constraint, --exclude-newer, --pre, --only-binary, --no-binary, and the options for indexes"
    " (-i, --extra-index-url, --index-for, --no-index, -f)"
)


def job_of(bundled: BundledTarget) -> JobRecord:
    """Return its record, or else one that is made from its result. Raises ValueError."""
    if bundled.job:
        return bundled.job
    closure = bundled.closure
    conditional = [Line(Requirement(text), "") for text in closure.conditional]
    applying = (line for line in conditional if line.applies(closure.target.markers()))
    # These were asked for only because a marker holds on this target.
    by_marker = {Requirement(split_marker(str(line.requirement))[0]) for line in applying}
    asked = [text for package in closure.packages for text in package.requested if Requirement(text) not in by_marker]
    options: dict[str, RecordedValue] = {}
    if built_there := tuple(package.name for package in closure.packages if package.build):
        options["build_on_server"] = built_there
    if "uv" in bundled.tools:
        options["installer"] = "uv"
    return JobRecord(
        requirements=tuple(map(RecordedLine, (*closure.conditional, *asked))),
        overrides=tuple(RecordedLine(Requirement(text).name if "@" in text else text) for text in closure.overrides),
        targets=(closure.target.name,),
        options=options,
    )
