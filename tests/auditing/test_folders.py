"""A folder is audited as what it is, and pins with what they need."""

import json
import sys
from pathlib import Path

import pytest

import wheelhouse
from tests.auditing.records import SHA256, cli, database, digest, found, record, write
from tests.support.projects import quick_project, sdist_bytes
from tests.support.tools import run
from tests.support.wheels import wheel_bytes, wheel_name

LOCK = f"""version = 1
requires-python = ">=3.9"
[[package]]
name = "lib"
version = "1.0"
source = {{ registry = "https://example.com/simple" }}
wheels = [{{ url = "https://example.com/lib-1.0-py3-none-any.whl", hash = "{SHA256}" }}]
[[package]]
name = "shop"
version = "1.0"
source = {{ editable = "." }}
dependencies = [{{ name = "lib" }}]
"""


def add_wheel(folder, name, version="1.0", requires=(), **more):
    Path(folder).mkdir(parents=True, exist_ok=True)
    Path(folder, wheel_name(name, version)).write_bytes(content := wheel_bytes(name, version, requires, **more))
    return content


def audit(path, *records, **options):
    return wheelhouse.audit(path, advisories=database(*records), fail_on="high", **options)


def test_a_project_is_audited_by_its_lock_or_refused():
    write('[project]\nname = "shop"\nversion = "1.0"\ndependencies = ["lib"]\n', "all/shop/pyproject.toml")
    add_wheel("all/shop/dist", "shop")
    assert "no lock" in cli("audit", "all/shop", status=2).stderr
    write(LOCK, "all/shop/uv.lock")
    assert found(audit("all/shop", record("A", "lib"))) == [("A", "lib")]
    assert audit("all/shop").status == "passed"
    write("", "all/shop/pixi.lock")
    assert audit("all/shop").status == "partial"
    assert audit("all").status == "partial" and "shop" in audit("all").verdict
    write('[project]\nname = "shop"\nversion = "1.0"\ndependencies = ["lib", "new"]\n', "all/shop/pyproject.toml")
    assert audit("all/shop").status == "incomplete"


def test_a_folder_of_installed_packages_is_read_as_installed():
    add_wheel("wheels", "lib", files={"lib-1.0.dist-info/entry_points.txt": "[console_scripts]\nlib = lib:main\n"})
    run(sys.executable, "-m", "pip", "install", "--no-index", "--no-compile", "-f", "wheels", "--target", "site", "lib")
    assert found(audit("site", record("A", "lib"))) == [("A", "lib")]
    assert [one["purl"] for one in wheelhouse.sbom("site")["components"]] == ["pkg:pypi/lib@1.0"]


def test_a_conda_prefix_has_python_packages_and_others():
    info = "lib/python3.12/site-packages/torch-2.0.dist-info/METADATA"
    write("Metadata-Version: 2.1\nName: torch\nVersion: 2.0\n", f"ml/{info}")
    for name, files in (("pytorch", [info]), ("zlib", ["lib/libz.so"])):
        write(json.dumps({"name": name, "version": "2.0", "build": "0", "files": files}), f"ml/conda-meta/{name}.json")
    add_wheel("ml/lib/python3.12/ensurepip/_bundled", "pip")
    report = audit("ml")
    assert (report.status, report.exit_status, report.unchecked) == ("partial", 0, ("zlib 2.0 (conda)",))
    assert found(audit("ml", record("A", "torch"))) == [("A", "torch")]
    assert found(audit("ml", deny_packages=["pytorch"])) == [("package", "pytorch")]


def test_the_dependencies_of_top_level_pins(index):
    write("shop[fast]==1.0\n")
    assert audit("requirements.txt").status == "partial" and "dependencies" in audit("requirements.txt").verdict
    needs = ["mid", 'quick; extra == "fast"', 'slow; extra == "other"', 'old; python_version < "3"']
    add_wheel("w", "shop", requires=needs, extras=["fast", "other"])
    add_wheel("w", "mid", requires=["lib<2"])
    assert audit("requirements.txt", find_links=["w"]).omissions[0].names == ("lib", "quick")
    for name, version in (("lib", "1.0"), ("lib", "1.5"), ("lib", "2.0"), ("quick", "1.0")):
        add_wheel("w", name, version)
        index.add(name, version)
    assert audit("requirements.txt", find_links=["w"]).status == "passed"
    index.add("shop", "1.0", ["lib<2"])
    for options in ({"find_links": ["w"]}, {"online": True}):
        report = audit("requirements.txt", record("A", "lib"), **options)
        assert [one.release for one in report.findings if one.fails] == ["lib 1.5"]


@pytest.mark.full
def test_drift_compares_hashes_and_knows_the_sdist_of_a_built_wheel(index):
    index.add_tools()
    source = sdist_bytes("own", "1.0", quick_project("own"))
    index.add_file("own", "own-1.0.tar.gz", source)
    approved = add_wheel("approved", "lib", files={"lib/rate.py": "1"})
    other = add_wheel("other", "lib", files={"lib/rate.py": "2"})
    for name in ("approved", "other"):
        wheelhouse.bundle(["lib", "own"], find_links=[name], output=f"{name}-bundle")
    wheelhouse.bundle(["lib", "own"], find_links=["approved"], since="approved-bundle", output="delta")
    run(sys.executable, "other-bundle/install.py", "--no-compile", "--venv", "env")
    assert ("drift", "lib") in found(audit("delta", python="env"))
    for content, expected in ((other, []), (approved, [("drift", "lib")])):
        lock = write(f"lib==1.0 --hash={digest(content)}\nown==1.0 --hash={digest(source)}\n", "locks/pins.txt")
        assert [(one.id, one.package) for one in audit(lock, python="env").findings if one.fails] == expected
    assert "unsatisfied" not in dict(found(audit("approved-bundle", requirement_files=[lock])))
    assert ("unsatisfied", "lib") in found(audit("other-bundle", requirement_files=[lock]))
    assert {one["name"] for one in wheelhouse.sbom("env")["components"]} >= {"lib", "own"}


def test_the_installers_own_hooks_pass_and_an_edited_one_does_not():
    from wheelhouse.offline.assets.hooks import hook_text

    write("Metadata-Version: 2.1\nName: lib\nVersion: 1.0\n", "site/lib-1.0.dist-info/METADATA")
    write("lib-1.0.dist-info/METADATA,,\nlib-1.0.dist-info/RECORD,,\n", "site/lib-1.0.dist-info/RECORD")
    own = hook_text("HF_HUB_CACHE", "os.path.join(sys.prefix, getattr(os, 'fsdecode', str)(b'share/x'))")
    edited = [hook_text("DATA", "print()"), own.rstrip() + "; print()", own.replace("import sys", "import this")]
    for text in (own, *edited):
        write(text, "site/wheelhouse-DATA.pth")
        assert wheelhouse.audit("site").ok is (text == own)


def test_a_version_is_not_blamed_on_a_package_that_cannot_use_it():
    add_wheel("wheels", "web", "4.1"), add_wheel("wheels", "web", "5.0")
    add_wheel("wheels", "new", requires=["web>=5"]), add_wheel("wheels", "old", requires=["web<5"])
    report = audit("wheels", record("A-1", "web"))
    assert {each.chain for each in report.findings if each.id == "A-1"} == {
        ("old 1.0", "web 4.1"),
        ("new 1.0", "web 5.0"),
    }
