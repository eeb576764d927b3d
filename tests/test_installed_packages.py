"""Building on what a server has: --system-site-packages, --exclude with a probe, and --since of an environment."""

import io
import json
import shutil
import venv
import zipfile
from pathlib import Path

import pytest

import wheelhouse
from tests.auditing.records import database, record
from tests.support.manual import commands
from tests.support.roots import root
from tests.support.tools import air_gap, python, run
from tests.support.tools import wheelhouse as command
from tests.support.wheels import wheel_bytes
from wheelhouse.errors import BundleError, InputError, ResolutionError, UsageError
from wheelhouse.targets.probe_script import probe_script


@pytest.fixture(autouse=True)
def _index(index):
    index.add_tools()
    index.add("numpy", "1.24.4")
    index.add("numpy", "2.0.0")
    index.add("numpy", "2.3.0")
    index.add("solver", "1.11", ["numpy>=1.20"])
    index.add("solver", "1.17", ["numpy>=2"])


def site_of(folder):
    return next(Path(folder).glob("lib/*/site-packages"))


def put(folder, name, version, requires=(), **details):
    for old in site_of(folder).glob(f"{name}-*.dist-info"):
        shutil.rmtree(old)
    zipfile.ZipFile(io.BytesIO(wheel_bytes(name, version, requires, **details))).extractall(site_of(folder))


def server(*packages, probed=True):
    """An environment in ./base with these packages. Its probe is server.json."""
    venv.create("base", symlinks=True)
    for package in packages:
        put("base", *package)
    if probed:
        Path("probe.py").write_text(probe_script(), encoding="utf-8")
        run("base/bin/python", "probe.py")


def versions(result):
    return {package.name: package.version for package in result.closures[0].packages}


def on_system(*requirements, verb=wheelhouse.lock, output="out", **options):
    return verb(requirements, targets=["server.json"], system_site_packages=True, output=output, **options)


def install(*arguments, bundle="out", python="base/bin/python", **options):
    return run(python, f"{bundle}/install.py", "--no-compile", *arguments, **options)


def seen_by(python, module, **options):
    return run(python, "-c", f"import {module}; print({module}.VERSION)", **options).stdout.strip()


def test_installed_packages_are_facts_at_any_depth_and_no_index_hears_of_them(index):
    server(("numpy", "1.24.4"), ("torch", "2.3.0a0+nv24", ["numpy<2", "helper<2"]), ("odd", "0.23ubuntu1"))
    index.add("helper", "1.0")
    index.add("helper", "2.0")
    index.add("vision", "1.0", ["torch>=2.2", "solver", "odd>=0.2"])
    result = on_system("vision")
    assert versions(result) == {"vision": "1.0", "solver": "1.11", "helper": "1.0"}
    relied = {one.name: one.version for one in result.closures[0].relies_on}
    assert relied == {"numpy": "1.24.4", "torch": "2.3.0a0+nv24", "odd": "0.23ubuntu1"}
    assert not result.warnings and not index.asked_for("torch/")

    # The lock builds on the same packages, with no probe.
    again = wheelhouse.bundle(requirement_files=[str(result.paths[0])], output="bundle")
    assert versions(again) == versions(result) and again.closures[0].relies_on == result.closures[0].relies_on

    with pytest.raises(ResolutionError, match=r"(?s)numpy 1\.24\.4 is installed.*-P numpy"):
        on_system("solver==1.17")
    own = on_system("solver==1.17", upgrade_packages=["numpy"], output="own")
    assert versions(own)["numpy"] == "2.3.0" and "torch (needs numpy<2)" in own.warnings[0]
    with pytest.raises(ResolutionError, match=r"(?s)the installed torch.*needs numpy<2.*-P torch"):
        on_system("solver==1.17", "vision", upgrade_packages=["numpy"])
    with pytest.raises(UsageError, match="probe"):
        wheelhouse.lock(["solver"], targets=["debian12"], system_site_packages=True, output="none")


def test_the_environment_sees_its_base_week_after_week_and_a_changed_server_is_refused(index):
    server(("numpy", "1.24.4"))
    on_system("solver", verb=wheelhouse.bundle)
    put("base", "numpy", "1.19.0")
    assert "numpy 1.19.0 is installed" in install("--venv", "env", status=1).stderr
    venv.create("bare", symlinks=True)
    assert "not installed" in install("--venv", "env", python="bare/bin/python", status=1).stderr
    assert not Path("env").exists()

    put("base", "numpy", "1.26.0")
    install("--venv", "env", "--check-import", "numpy")
    index.add("plots", "1.0", ["numpy"])
    assert versions(wheelhouse.lock(["plots"], since=["env"], output="locks")) == {"plots": "1.0"}
    week2 = wheelhouse.bundle(["plots"], since=["out"], add=True, output="week2")
    assert versions(week2) == {"solver": "1.11", "plots": "1.0"}
    install("--venv", "env", "--sync", bundle="week2", python="env/bin/python")
    install("--venv", "env", "--rollback", bundle="week2")
    assert seen_by("env/bin/python", "numpy") == "1.26.0"


def test_an_excluded_package_is_held_and_checked(index):
    server(("numpy", "1.24.4"))
    held = wheelhouse.lock(["solver", "numpy==2.3.0"], exclude=["numpy"], targets=["server.json"], output="locks")
    assert versions(held) == {"solver": "1.11"}

    wheelhouse.bundle(["solver"], exclude=["numpy"], output="out")
    assert "solver needs numpy>=2" in install("--python", "base/bin/python", status=1).stderr
    assert "add --system-site-packages" in install("--venv", "env").stderr
    put("base", "numpy", "2.1")
    install("--venv", "env", "--system-site-packages")
    assert seen_by("env/bin/python", "numpy") == "2.1"
    install("--venv", "env", "--rollback")
    assert "No module named" in run("env/bin/python", "-c", "import numpy", status=None).stderr


def test_a_clusters_module_is_seen_without_the_module_loaded():
    server(probed=False)
    zipfile.ZipFile(io.BytesIO(wheel_bytes("numpy", "1.24.4"))).extractall("module")
    loaded = {"PYTHONPATH": str(Path("module").absolute())}
    Path("probe.py").write_text(probe_script(), encoding="utf-8")
    run("base/bin/python", "probe.py", env=loaded)
    on_system("solver", verb=wheelhouse.bundle)
    install("--venv", "env", env=loaded)
    assert seen_by("env/bin/python", "numpy") == "1.24.4"


@pytest.mark.parametrize("form", ["probe", "released probe", "freeze", "folder"])
def test_since_moves_as_little_as_it_can_and_breaks_nothing(index, form):
    server(("numpy", "1.24.4"), ("old", "1.0", ["numpy<2"]), ("other", "1.0", ["numpy"]))
    for version, needs in (("1.0", "numpy<2"), ("1.1", "numpy<2"), ("2.0", "numpy<3"), ("3.0", "numpy")):
        index.add("old", version, [needs])
    index.add("other", "1.0", ["numpy"], extras=["fast"])
    index.add("other", "2.0", ["numpy"])
    if form == "released probe":
        facts = json.loads(Path("server.json").read_bytes())
        del facts["python_package_details"]
        Path("server.json").write_text(json.dumps({**facts, "format_version": 1}), encoding="utf-8")
    Path("freeze.txt").write_text("# frozen\r\nnumpy==1.24.4\r\nOld==1.0\r\nother==1.0\r\n", encoding="utf-16")
    since = [{"freeze": "freeze.txt", "folder": "base"}.get(form, "server.json")]
    assert versions(wheelhouse.lock(["solver"], since=since, output="a")) == {"solver": "1.11"}
    moved = wheelhouse.lock(["solver==1.17"], since=since, output="b")
    assert versions(moved) == {"solver": "1.17", "numpy": "2.0.0", "old": "2.0"} and not moved.warnings


def test_since_keeps_the_extras_that_installed_packages_use(index):
    web, client = ["client[fast]; extra == 'all'"], ["numpy<2; extra == 'fast'"]
    server(("numpy", "1.24.4"), ("mine", "1.0", ["web[all]"]), ("web", "1.0", web), ("client", "1.0", client))
    index.add("web", "1.0", web, extras=["all"])
    index.add("client", "1.0", client, extras=["fast"])
    with pytest.raises(ResolutionError, match="numpy<2"):
        wheelhouse.lock(["solver==1.17"], since=["server.json"], output="out")
    assert "client (needs numpy<2" in on_system("solver", upgrade_packages=["numpy"], output="own").warnings[0]
    index.add("client", "2.0", ["numpy; extra == 'fast'"], extras=["fast"])
    moved = wheelhouse.lock(["solver==1.17"], since=["server.json"], output="out")
    assert versions(moved) == {"solver": "1.17", "numpy": "2.0.0", "client": "2.0"}
    assert "moves as little as it can" in moved.closures[0].passed_over[0].reason


def test_a_bundle_for_an_existing_environment_warns_in_a_new_one():
    server(("mine", "1.0"))
    wheelhouse.bundle(["numpy"], since=["server.json"], output="out")
    assert "adds to an existing environment" in install("--venv", "env", "--dry-run").stderr
    assert "warning" not in install("--venv", "base", "--dry-run").stderr


@pytest.mark.full
def test_capture_runs_on_an_environment_that_has_the_servers_packages(index, monkeypatch):
    air_gap()
    server(("acme", "1.0"))
    index.add("app", "1.0", ["acme"])
    job = {"verb": wheelhouse.bundle, "capture": ["python -c 'import acme' && touch ~/data"]}
    with pytest.raises(BundleError, match=r"(?s)acme 1\.0.*activate it"):
        on_system("app", **job)
    put("base", "acme", "1.1")
    put("base", "spare", "1.0")
    monkeypatch.setenv("VIRTUAL_ENV", str(Path("base").absolute()))
    (warning,) = on_system("app", **job).warnings
    assert "acme 1.1 instead of 1.0" in warning and "could import spare" in warning
    assert not index.asked_for("acme/")
    assert "it has acme 1.1 instead of 1.0" in command("rehearse", "out").stdout


@pytest.mark.full
def test_a_rehearsal_finds_the_environment_in_the_test_system():
    run("cp", "-a", root("debian12"), "image")
    env = Path("image/opt/app")
    for folder in ("bin", "lib/python3.11/site-packages"):
        (env / folder).mkdir(parents=True)
    (env / "bin/python").symlink_to("/usr/bin/python3")
    (env / "pyvenv.cfg").write_text("home = /usr/bin\n", encoding="utf-8")
    put(env, "numpy", "1.24.4")
    result = wheelhouse.bundle(["solver"], since=[env], like="image", check_imports=["numpy"], output="out")
    assert result.rehearsals[0].python == "/opt/app/bin/python"


def test_an_extra_of_a_frozen_package_is_looked_up(index):
    index.add("client", "1.0", ["socks; extra == 'proxy'"], extras=["proxy"])
    index.add("socks", "1.0")
    Path("freeze.txt").write_text("client==1.0\n-e git+https://example.com/mine#egg=mine\n", encoding="utf-8")
    assert versions(wheelhouse.lock(["client[proxy]"], since=["freeze.txt"], output="out")) == {"socks": "1.0"}


def test_since_never_swaps_a_private_package_for_a_namesake(index):
    server(("numpy", "1.24.4"), ("acme", "1.0", ["numpy<2"]), probed=False)
    index.add("acme", "9.0")
    with pytest.raises(ResolutionError, match=r"(?s)the installed acme 1\.0.*-P acme"):
        wheelhouse.lock(["solver==1.17"], since=["base"], output="out")


def test_since_keeps_the_rest_of_the_environment_through_sync_and_add(index):
    server(("numpy", "1.24.4"), ("mine", "1.0", ["plots<2"]))
    index.add("plots", "1.0")
    index.add("plots", "2.0")
    wheelhouse.bundle(["solver==1.17"], since=["server.json"], add=True, output="out")
    install("--venv", "base", "--sync")
    week2 = wheelhouse.bundle(["plots"], since=["out"], add=True, output="week2")
    assert versions(week2) == {"solver": "1.17", "numpy": "2.0.0", "plots": "1.0"}
    install("--venv", "base", "--sync", bundle="week2")
    assert [seen_by("base/bin/python", name) for name in ("mine", "numpy", "plots")] == ["1.0", "2.0.0", "1.0"]
    assert not [one for one in wheelhouse.audit("week2", python="base").findings if one.rule == "drift"]


@pytest.mark.full
def test_python_2_builds_on_a_folder_of_packages():
    zipfile.ZipFile(io.BytesIO(wheel_bytes("numpy", "1.24.4", headers=["Author: Jos\xe9"]))).extractall("m\xf3dulo")
    loaded = {"PYTHONPATH": str(Path("m\xf3dulo").absolute())}
    Path("probe.py").write_text(probe_script(), encoding="utf-8")
    run(python("2.7"), "probe.py", env=loaded)
    on_system("solver", verb=wheelhouse.bundle)
    install("--venv", "env", "--relocatable", python=python("2.7"), env=loaded)
    Path("env").rename("moved")
    assert seen_by("moved/bin/python", "numpy") == "1.24.4" and "moved" in run("moved/bin/pip", "--version").stdout


def test_a_file_of_requirements_is_no_freeze():
    Path("requirements.txt").write_text("numpy>=1\n", encoding="utf-8")
    with pytest.raises(InputError, match=r"requirements\.txt:1.*not an installed version"):
        wheelhouse.lock(["solver"], since=["requirements.txt"], output="out")


def test_reports_list_what_the_bundle_relies_on(index):
    server(("numpy", "1.24.4", ["helper"]))
    index.add("helper", "1.0")
    on_system("solver", verb=wheelhouse.bundle)
    put("base", "numpy", "1.26.0", ["helper"])
    run("base/bin/python", "probe.py")
    on_system("solver", verb=wheelhouse.bundle, output="later")
    assert "numpy 1.24.4" in command("show", "out").stdout
    assert "solver 1.11 needs numpy>=1.20; numpy 1.24.4 needs helper" in command("why", "helper", "out").stdout
    assert "pkg:pypi/numpy@1.24.4" in command("sbom", "out").stdout
    changes = {change.name: change.new.versions for change in wheelhouse.diff("out", "later").changes}
    assert changes == {"numpy (installed on the server)": ("1.26.0",)}
    audited = command("audit", "out", "-t", "server.json", "--advisories", database(record("A-1", "numpy")), status=1)
    assert "A-1" in audited.stdout and "missing" not in audited.stdout
    on_system("solver", output="locks")
    assert wheelhouse.audit("locks", targets=["server.json"], online=True, advisories=database()).ok


@pytest.mark.full
def test_the_guides_for_a_vendors_image_and_a_cluster(index, shell):
    server(("torch", "2.3.0a0+nv24"), ("tokenizers", "0.1"), ("numpy", "1.24.4"), probed=False)
    Path("bin/python3").unlink()
    Path("bin/python3").write_text(f'#!/bin/sh\nexec {Path.cwd()}/base/bin/python "$@"\n', encoding="utf-8")
    Path("bin/python3").chmod(0o755)
    index.add("transformers", "4.0", ["torch>=2", "tokenizers"])
    index.add("tokenizers", "0.2")
    index.add("scikit-learn", "1.5", ["numpy"])
    for line in (*commands("docs/jobs/vendor-image.md"), *commands("docs/jobs/cluster.md")):
        shell(line)
    assert [seen_by("env/bin/python", name) for name in ("torch", "tokenizers")] == ["2.3.0a0+nv24", "0.2"]
    assert Path("packed.tar.gz").exists() and Path("deps/numpy-2.3.0.dist-info").exists()
