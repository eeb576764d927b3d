"""One requirement, as written on the command line or in a file."""

import re
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from wheelhouse.model import Line

_WHEEL = re.compile(r"(.+\.whl)(\[[^\]]*\])?\s*(;.*)?")


def parse_line(text: str, origin: str, folder: Path, hashes: frozenset[str] = frozenset()) -> Line:
    """Raises ValueError with the cause. A relative path is looked for in the working folder, then in `folder`."""
    try:
        if match := _WHEEL.fullmatch(text):
            path = next((each for each in (Path(match[1]), folder / match[1]) if each.is_file()), None)
            if path is None:
                raise ValueError(f"the wheel {match[1]} does not exist")
            name, version, _, _ = parse_wheel_filename(path.name)
            requirement = Requirement(f"{name}{match[2] or ''}=={version}{match[3] or ''}")
            return Line(requirement, origin, hashes, path.absolute().as_uri())
        requirement = Requirement(text)
    except (InvalidRequirement, InvalidWheelFilename) as error:
        raise ValueError(f"{text!r} is not a requirement: {str(error).splitlines()[0]}") from None
    return Line(requirement, origin, hashes, requirement.url)
