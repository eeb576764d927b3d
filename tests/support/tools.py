"""Real interpreters and programs. A user's run skips a test that lacks one; CI fails it."""

import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
# scripts/coverage sets this. Only wheelhouse and its installer get it, since it would slow pip and uv down.
_COVERAGE = os.environ.get("COVERAGE_PROCESS_START")


def slow(*values):
    """One case of a test, which CI leaves out."""
    return pytest.param(*values, marks=pytest.mark.slow)


def lacking(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"this test needs {what}")


def program(name):
    """A program beside the running Python, or on PATH."""
    return shutil.which(name, path=os.path.dirname(sys.executable)) or shutil.which(name) or lacking(name)


def python(version):
    """The path of a real Python, as "2.7" or "3.11", from PATH or pyenv."""
    return _find_python(version) or lacking(f"Python {version} on PATH or in pyenv")


@functools.cache
def _find_python(version):
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    for path in filter(
        None, [*sorted(pyenv.glob(f"versions/{version}.*/bin/python")), shutil.which(f"python{version}")]
    ):
        asked = subprocess.run([path, "-c", "import sys; print('%d.%d' % sys.version_info[:2])"], capture_output=True)
        if asked.stdout.decode().strip() == version:
            return str(path)
    return None


@functools.cache
def target_of(interpreter):
    """The `-t` that names this interpreter exactly."""
    code = "from offline.system import machine; print(machine.target_name(machine.describe()))"
    code = f"import sys; sys.path.append({str(ROOT / 'wheelhouse')!r}); {code}"
    return run(interpreter, "-B", "-c", code).stdout.strip()


def carried_wheels():
    return [path for path in _downloaded() if path.name.startswith(("pip-", "virtualenv-"))]


def build_tool_wheels():
    return [path for path in _downloaded() if path.name.startswith("setuptools-")]


def _downloaded():
    return sorted(Path(sys.prefix, "carried").glob("*.whl")) or lacking("the wheels that scripts/setup downloads")


def run(*command, status=0, cwd=None, env=None, stdin=None):
    """Run a command, and insist on its exit status (None: any) and on there being no traceback."""
    words = [os.fspath(part) for part in command]
    done = subprocess.run(
        words,
        cwd=cwd,
        env={**os.environ, **_coverage_settings(words), **(env or {})},
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=600,
    )
    assert status in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    assert "Traceback (most" not in done.stderr or status is None, done.stderr
    return done


def _coverage_settings(words):
    is_ours = words[1:3] == ["-m", "wheelhouse"] or any(word.endswith("install.py") for word in words[1:2])
    if _COVERAGE and is_ours and words[0] == sys.executable:
        return {"COVERAGE_PROCESS_START": _COVERAGE}
    return {}


def wheelhouse(*arguments, **options):
    """Run this checkout's command line."""
    options["env"] = {"PYTHONPATH": str(ROOT), **options.get("env", {})}
    return run(sys.executable, "-m", "wheelhouse", *arguments, **options)


@functools.cache
def air_gap():
    """The words to put before a command so that it has no network."""
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rn", "true"], capture_output=True).returncode:
        lacking("`unshare -rn`, to cut the network off")
    return "unshare", "-rn"
