import io
import tarfile
import textwrap
from pathlib import Path

import pytest

from tests.support.tools import build_tool_wheels


class Projects:
    """Writes real projects, as folders or as sdists on the index."""

    def __init__(self, index):
        self._index = index

    def files(self, name, version, arguments="", preamble="", files=None):
        setup = f"setup(name={name!r}, version={version!r}, py_modules=[{name!r}], {arguments})"
        script = f"from setuptools import Extension, setup\n{textwrap.dedent(preamble)}\n{setup}\n"
        return {"setup.py": script, f"{name}.py": f"VERSION = {version!r}\n", **(files or {})}

    def folder(self, path, name, version="1.0", **details):
        for member, text in self.files(name, version, **details).items():
            Path(path, member).parent.mkdir(parents=True, exist_ok=True)
            Path(path, member).write_text(text, encoding="utf-8")
        return Path(path).absolute()

    def sdist(self, name, version="1.0", **details):
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
            for member, text in self.files(name, version, **details).items():
                entry = tarfile.TarInfo(f"{name}-{version}/{member}")
                entry.size, entry.mtime = len(text.encode()), 1_500_000_000
                archive.addfile(entry, io.BytesIO(text.encode()))
        self._index.add_file(name, f"{name}-{version}.tar.gz", buffer.getvalue())
        return buffer.getvalue()


@pytest.fixture
def projects(index):
    index.add_tools()
    index.add_real(build_tool_wheels())
    return Projects(index)
