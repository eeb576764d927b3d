from pathlib import Path

import pytest

from wheelhouse.api.bundle import bundle


@pytest.fixture
def bundled(index):
    """app 1.0 needs mid 1.0, which needs lib 1.0; a small pip is carried. Returns the bundle's folder."""
    index.add("app", "1.0", ["mid"], headers=["License-Expression: MIT", "Summary: The application"])
    index.add("mid", "1.0", ["lib<2"], headers=["Classifier: License :: OSI Approved :: BSD License"])
    index.add("lib", "1.0", headers=["License: GPLv3+"], files={"lib/_vendor/zip/LICENSE": "terms"})
    index.add("pip", "20.0", headers=["License-Expression: MIT"])
    bundle(["app"], output="out", targets=["cp311-manylinux_2_17_x86_64"])
    return Path("out")
