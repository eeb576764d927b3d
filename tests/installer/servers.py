"""Bundles of generated wheels, and what a server shows after install.py has run."""

import json
import os
import shlex
import shutil
import sys
from pathlib import Path

from tests.support.tools import carried_wheels, lacking, program, run, target_of, wheelhouse
from tests.support.wheels import write_wheel

SHOW_VERSIONS = """
import importlib, json, sys
found = {}
for name in sys.argv[1:]:
    try:
        found[name] = importlib.import_module(name).VERSION
    except ImportError:
        pass
print(json.dumps(found))
"""
OLD = {"app": "1.0", "lib": "1.0", "steady": "1.0", "dropped": "1.0"}
NEW = {"app": "2.0", "lib": "2.0", "steady": "1.0", "dropped": "1.0", "added": "1.0"}


def write_family(folder):
    """Two releases of an application, between which files, scripts and dependencies come and go."""
    for version, other in (("1.0", "dropped"), ("2.0", "added")):
        files = {
            "app/cli.py": "import app\ndef main():\n    print(app.VERSION)\n",
            f"app/only_{version[0]}/__init__.py": "",
            f"app/数据 {version}.txt": version,
            "app/template.py": "{{ not Python }}",
            "app/shape" + ("" if version == "1.0" else "/now_a_folder.txt"): "x",
            f"app-{version}.dist-info/entry_points.txt": "[console_scripts]\napp = app.cli:main\n",
            f"app-{version}.data/scripts/app-script": "#!python\nimport app\nprint(app.VERSION)\n",
            f"app-{version}.data/data/share/app/{version}.txt": version,
        }
        write_wheel(folder, "app", version, [f"lib=={version}", "steady", other], files=files)
        write_wheel(folder, "lib", version)
        write_wheel(folder, other, "1.0")
    write_wheel(folder, "steady", "1.0")


def make_bundle(out, wheels, *requirements, pythons=(sys.executable,), tools=True):
    sources = ["-f", wheels, *(["-f", carried_wheels()[0].parent] if tools else [])]
    targets = [f"-t{each}" for each in dict.fromkeys(map(target_of, pythons))]
    wheelhouse("bundle", *requirements, "--no-index", *sources, *targets, "-o", out)
    return Path(out).absolute()


def edit_target(bundle, edit, replaced=("", "")):
    """Change the manifest's first target, as another release of wheelhouse might have written it."""
    from wheelhouse.offline.bundle.sums import parse_sums, sha256_of

    manifest = json.loads((bundle / "manifest.json").read_text(encoding="utf-8"))
    edit(manifest["targets"][0])
    (bundle / "manifest.json").write_text(json.dumps(manifest).replace(*replaced), encoding="utf-8")
    names = parse_sums((bundle / "SHA256SUMS").read_bytes(), "")
    sums = "".join(f"{sha256_of(str(bundle / name))}  {name}\n" for name in sorted(names))
    (bundle / "SHA256SUMS").write_text(sums, encoding="utf-8")


def install(bundle, *arguments, python=sys.executable, under=(), **options):
    return run(*under, python, bundle / "install.py", *arguments, **options)


def report(bundle, *arguments, **options):
    return json.loads(install(bundle, *arguments, "--format=json", **options).stdout)


def seen(python="env/bin/python", *more, **options):
    """The version of each test package that this Python imports."""
    return json.loads(run(python, "-B", "-c", SHOW_VERSIONS, *NEW, *more, **options).stdout)


def site(root="env"):
    return next(Path(root).glob("lib/python*/site-packages"))


def snapshot(root="env", but=()):
    """Each path under the folder, with its content."""
    found = {}
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name not in but]
        for path in (Path(folder, name) for name in folders + files):
            found[path] = os.readlink(path) if path.is_symlink() else path.is_dir() or path.read_bytes()
    return found


def own_python(interpreter, folder):
    """A Python with no packages that is no virtual environment, and that a test may install into."""
    code = "import os, sys; print(os.path.realpath(sys.executable)); print(os.path.dirname(os.__file__))"
    executable, library = map(Path, run(interpreter, "-c", code).stdout.splitlines())
    (folder / "bin").mkdir(parents=True)
    shutil.copy(executable, folder / "bin/python")
    (folder / "lib" / library.name / "site-packages").mkdir(parents=True)
    for entry in library.iterdir():
        if entry.name not in ("site-packages", "sitecustomize.py", "EXTERNALLY-MANAGED", "__pycache__"):
            (folder / "lib" / library.name / entry.name).symlink_to(entry)
    for shared in library.parent.glob("libpython*"):
        (folder / "lib" / shared.name).symlink_to(shared)
    assert run(folder / "bin/python", "-c", "import sys; print(sys.prefix)").stdout.strip() == str(folder.absolute())
    return folder.absolute() / "bin/python"


def add_by_hand(name, version="1.0", requires=(), **details):
    wheel = write_wheel(Path("by-hand"), name, version, requires, **details)
    run(program("uv"), "pip", "install", "-p", "env", "--no-index", "--no-deps", wheel)


def crash(step, bundle, *arguments, swap="yes", status=0):
    """True if the run died; False if it has fewer steps."""
    done = run(
        sys.executable,
        Path(__file__).with_name("crash.py"),
        str(step),
        swap,
        bundle / "install.py",
        *arguments,
        status=None,
    )
    assert done.returncode in (status, -9), done.stderr
    return done.returncode != status


def mounting(script):
    """Run shell lines that may mount things, unseen by the rest of the machine."""
    if not shutil.which("unshare") or run("unshare", "-rm", "true", status=None).returncode:
        lacking("unshare, and the right to make a mount namespace")
    return run("unshare", "-rm", "sh", "-ec", script)


def command(bundle, *arguments):
    return shlex.join(map(str, [sys.executable, bundle / "install.py", *arguments]))
