"""The uv that `bundle --installer uv` carries."""

import os
import re
import shutil
import zipfile

from ..system import trees
from ..system.failure import Failure
from ..system.interpreter import finish, start

_PROGRAM = re.compile(r"[^/]+\.data/scripts/(uv(?:\.exe)?)$")
_OPTIONS = "pip install --quiet --offline --no-config --no-index --no-deps --no-python-downloads"
_DOING = "unpack the wheels with uv"


class Uv(object):
    def __init__(self, wheel, python, scratch):
        # type: (str, str, str) -> None
        self._python, self._scratch = python, scratch
        with zipfile.ZipFile(wheel) as archive:
            found = [match for match in map(_PROGRAM.match, archive.namelist()) if match]
            if not found:
                raise Failure("cannot " + _DOING, [os.path.basename(wheel) + " has no program"])
            self._program = os.path.join(scratch, str(found[0].group(1)))
            with archive.open(found[0].group()) as source, open(self._program, "wb") as sink:
                shutil.copyfileobj(source, sink, 2**20)
        os.chmod(self._program, 0o755)

    def unpack(self, wheels, prefix):
        # type: (list[str], str) -> None
        """Unpack the wheels into a folder that is laid out as a virtual environment."""
        places = ["--python", self._python, "--prefix", prefix, "--cache-dir", os.path.join(self._scratch, "cache")]
        finish(start([self._program] + _OPTIONS.split() + places + wheels, _DOING, self._scratch), _DOING)
        trees.remove(os.path.join(prefix, ".lock"))
