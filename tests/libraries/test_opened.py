"""Libraries that Python code opens through ctypes or cffi."""

import sys

import pytest

import wheelhouse
from tests.checks.servers import probed, warnings_for
from tests.support.tools import run, target_of
from wheelhouse.wheels.native.opened import may_open_libraries, opened_libraries

EXACT, ANY = "libquill.so.3", "libquill.so.*"
LOAD = f"ctypes.CDLL('{EXACT}')"


@pytest.mark.parametrize(
    ("code", "needed"),
    [
        (f"lib = {LOAD}", EXACT),
        (f"NAME = '{EXACT}'\nlib = ctypes.cdll.LoadLibrary(NAME)", EXACT),
        ("lib = ffi.dlopen('quill')", ANY),
        ("lib = CDLL(_find_library('quill') or 'quill.dll')", ANY),
        ("path = find_library('quill')\nif path is None:\n    raise ImportError", ANY),
        (f"def load():\n    return {LOAD}\nlib = load()", EXACT),
        (f"try:\n    {LOAD}\nexcept OSError as error:\n    raise ImportError from error", EXACT),
        (f"if sys.platform == 'win32':\n    CDLL('quill.dll')\nelse:\n    {LOAD}", EXACT),
        (
            f"if platform.system() == 'Darwin':\n    n = 'a.dylib'\nelif os.name != 'nt':\n    n = '{EXACT}'\nCDLL(n)",
            EXACT,
        ),
        (f"try:\n    {LOAD}\nexcept OSError:\n    lib = None", None),
        (f"with suppress(OSError):\n    {LOAD}", None),
        (f"def load():\n    return {LOAD}", None),
        (f"def load():\n    if OFF:\n        return\n    {LOAD}\nload()", None),
        (f"if os.environ.get('QUILL'):\n    {LOAD}", None),
        (f"if sys.platform.startswith('freebsd'):\n    {LOAD}", None),
        ("path = find_library('quill')\nif path:\n    CDLL(path)", None),
        ("CDLL(os.path.join(HERE, 'libquill.so'))", None),
        ("CDLL(find_library('m')); CDLL('libc.so.6')", None),
        (f"print 'Python 2'\n{LOAD}", None),
    ],
)
def test_only_what_an_import_cannot_do_without_is_required(code, needed):
    source = f"import ctypes\n{code}\n".encode()
    found = opened_libraries(source) if may_open_libraries(source) else {}
    assert [soname for soname, is_required in found.items() if is_required] == ([needed] if needed else [])


@pytest.mark.full
def test_any_version_meets_find_library_and_so_does_a_carried_copy(index, compiled):
    index.add("app", "1.0", files={"app/__init__.py": "import ctypes\nctypes.CDLL(find_library('quill'))"})
    index.add("quill", "1.0", files={"quill/libquill.so": compiled()})
    lacking = probed(libraries=["libquillon.so.3"])
    assert warnings_for(lacking, "app") == [f"app needs {ANY}, which the probed server does not have"]
    assert warnings_for(lacking, "app", "quill") == warnings_for(probed(libraries=[EXACT]), "app") == []


def test_a_project_that_is_known_to_open_one(index):
    index.add("psycopg", "3.2")
    index.add("psycopg-binary", "3.2")
    assert warnings_for("rhel9", "psycopg")[0].endswith(
        "libpq.so.5, which the bundle does not include; add --rpm libpq"
    )
    assert warnings_for("rhel9", "psycopg", "psycopg-binary") == warnings_for("windows-py3.12", "psycopg") == []


@pytest.mark.full
@pytest.mark.skipif(sys.platform != "linux", reason="asks a Linux loader")
def test_the_installer_looks_for_them_too(index):
    index.add_tools()
    code = "import ctypes\nctypes.CDLL(find_library('quill'))\nctypes.CDLL(find_library('sqlite3'))"
    index.add("app", "1.0", files={"app/__init__.py": code})
    wheelhouse.bundle(["app"], output="out", targets=[target_of(sys.executable)])
    said = run(sys.executable, "out/install.py", "--venv", "env").stderr
    assert f"does not have {ANY}" in said
    assert "sqlite3" not in said
