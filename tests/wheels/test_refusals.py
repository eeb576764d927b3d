"""The proof refuses the wheels that the carried pip refuses, and no others."""

import json
import sys
from pathlib import Path

import pytest

import wheelhouse
from tests.support.tools import carried_wheels, python, run, target_of
from tests.wheels.odd import NAME, ODD, odd
from wheelhouse.bundling import proof
from wheelhouse.bundling.output.staging import Staging
from wheelhouse.bundling.wheel_report import read_report
from wheelhouse.errors import BadWheelError, BundleError
from wheelhouse.targets.names import parse_target
from wheelhouse.wheels.refusals import unwritable

TRY_EACH = """
import json, os, sys
os.fsync = lambda _: None
sys.path.insert(0, sys.argv[1])
from pip._internal.cli.main import main
def fails(wheel):
    try:
        return bool(main("install -qqq --no-index --no-deps --no-compile -I --prefix".split() + [wheel + ".d", wheel]))
    except BaseException:
        return True
print(json.dumps([fails(wheel) for wheel in sys.argv[2:]]))
"""
# Old pips install these, and should not.
UNSAFE = {"script outside"}


def is_refused(path, target):
    try:
        info = proof.wheel_info(read_report(path, path.name, {}), path)
    except BadWheelError:
        return True
    clashes = list(unwritable(dict.fromkeys(info.files, "odd"), target))
    return bool(clashes) or any(refusal.holds_on(target) for refusal in info.refusals)


@pytest.mark.full
@pytest.mark.parametrize(("version", "pip"), [("2.7", "20.3.4"), ("3.7", "24.0"), (None, "")])
def test_each_odd_wheel_is_refused_if_a_real_pip_refuses_it(version, pip):
    interpreter, paths = python(version) if version else sys.executable, {}
    for number, (kind, content) in enumerate(ODD.items()):
        Path(str(number)).mkdir()
        paths[kind] = Path(str(number), NAME)
        paths[kind].write_bytes(content)
    wheel = max(path for path in carried_wheels() if path.name.startswith(f"pip-{pip}"))
    done = run(interpreter, "-c", TRY_EACH, wheel, *paths.values(), status=None, env={"LC_ALL": "C.UTF-8"})
    by_pip = {kind for kind, failed in zip(ODD, json.loads(done.stdout.splitlines()[-1]), strict=True) if failed}
    target = parse_target(target_of(interpreter))
    assert {kind for kind, path in paths.items() if is_refused(path, target)} == by_pip | UNSAFE


def test_all_refusals_are_told_at_once(index):
    index.add_file("odd", NAME, odd({"odd-1.0.data/lib/x": "", "base.py/x": ""}, info="odd_lib-1.0.dist-info"))
    index.add("base", "1.0", files={"base.py": "", "base/aux/x.py": ""})
    with pytest.raises(BundleError) as caught:
        wheelhouse.bundle(["odd", "base"], output="out", targets=["debian12", "windows-py3.12"])
    linux = "\n".join(problem for problem in caught.value.problems if problem.startswith("debian12"))
    assert "odd_lib-1.0.dist-info does not match the package name, odd-1.0.data/lib/x is not in purelib" in linux
    assert "base installs the file base.py, where odd needs a folder" in linux
    assert "aux/x.py" not in linux
    assert "base installs 'base/aux/x.py', and Windows does not allow that name" in str(caught.value)
    assert not Path("out").exists()


def test_a_wheel_that_is_written_while_it_is_bundled_is_refused(monkeypatch):
    Path(NAME).write_bytes(odd())
    copy = Staging.copy

    def rebuilt_meanwhile(*given, **named):
        Path(NAME).write_bytes(odd({"odd/new.py": ""}))
        return copy(*given, **named)

    monkeypatch.setattr(Staging, "copy", rebuilt_meanwhile)
    with pytest.raises(BundleError, match=f"{NAME} changed while"):
        wheelhouse.bundle([NAME], output="out", no_index=True)
