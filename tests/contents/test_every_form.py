"""Every verb that reads a path, on every form that a path can have."""

import os
import re
import shutil
from pathlib import Path

import pytest

import wheelhouse
from tests.support.wheels import write_wheel

BUNDLES = ["bundle", "bundle.tar", "bundle.zip", "cut.tar", "cut.tar.001", "renamed.bin"]
DELTAS = ["delta", "delta.zip"]
OURS = ["kept.json", "locks", "locks/pylock.debian12.toml", "bundle/pylock.debian12.toml"]
OTHERS = ["pylock.toml", "requirements.txt", "wheels"]
FORMS = [*BUNDLES, *DELTAS, *OURS, *OTHERS]
JOB = {"no_index": True, "find_links": ["wheels"], "targets": ["debian12"]}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("forms"))
        write_wheel(Path("wheels"), "app", "1.0", ["lib"])
        write_wheel(Path("wheels"), "lib", "2.0")
        wheelhouse.bundle(["app"], output="bundle", **JOB)
        wheelhouse.bundle(["lib"], output="base", **JOB)
        wheelhouse.lock(["app"], output="locks", **JOB)
        for output, split in (("bundle.tar", None), ("bundle.zip", None), ("cut.tar", "1MB")):
            wheelhouse.merge("bundle", output=output, split=split)
        for output in DELTAS:
            wheelhouse.bundle(["app"], output=output, since="base", **JOB)
        shutil.copy("bundle.tar", "renamed.bin")
        shutil.copy("bundle/manifest.json", "kept.json")
        lock = Path("locks/pylock.debian12.toml").read_text(encoding="utf-8").partition("[tool.wheelhouse]")[0]
        Path("pylock.toml").write_text(lock.replace("../wheels", "wheels"), encoding="utf-8")
        Path("requirements.txt").write_text("app==1.0\nlib==2.0\n    # via app\n", encoding="utf-8")
    return folder


@pytest.fixture(autouse=True)
def _copied(made):
    shutil.copytree(made, ".", dirs_exist_ok=True)


@pytest.mark.parametrize("form", FORMS)
def test_the_verbs_that_describe_agree(form):
    shown = wheelhouse.show(form)
    packages = shown.packages if form in OTHERS else shown.closures[0].packages
    assert [(package.name, package.version) for package in packages] == [("lib", "2.0"), ("app", "1.0")]
    assert shown.delta == (form in DELTAS)
    (reasons,) = wheelhouse.why("lib", form)
    assert [[package.name for package in chain] for chain in reasons.chains] == [["app", "lib"]]
    assert {component.release for component in wheelhouse.audit(form).packages} == {"app 1.0", "lib 2.0"}
    listed = {part["purl"] for part in wheelhouse.sbom(form)["components"] if part["scope"] == "required"}
    assert listed == {"pkg:pypi/app@1.0", "pkg:pypi/lib@2.0"}
    assert [(change.name, change.kind) for change in wheelhouse.diff("base", form).changes] == [("app", "added")]


@pytest.mark.parametrize("form", [*BUNDLES, *DELTAS])
def test_the_verbs_that_need_the_files_take_any_bundle(form):
    needed = ["base", form] if form in DELTAS else [form]
    assert wheelhouse.verify(form).ok
    assert wheelhouse.merge(needed, output="merged").digest == wheelhouse.verify("bundle").digest
    assert "packages/app/app-1.0-py2.py3-none-any.whl" in wheelhouse.mirror(needed, into="mirror").added


@pytest.mark.parametrize("form", [*OURS, *OTHERS])
def test_they_say_what_anything_else_is(form):
    for verb in (
        wheelhouse.verify,
        lambda path: wheelhouse.merge(path, output="merged"),
        *([] if form == "wheels" else [lambda path: wheelhouse.mirror(path, into="mirror")]),
        lambda path: wheelhouse.serve(path, port=0),
    ):
        with pytest.raises(wheelhouse.WheelhouseError, match=r"is not a bundle: it is|nor a bundle"):
            verb(form)
    assert not os.path.exists("merged")


@pytest.mark.parametrize("form", FORMS)
def test_a_delta_builds_on_whatever_names_a_target(form):
    write_wheel(Path("wheels"), "app", "3.0")
    if form == "wheels":
        assert wheelhouse.bundle(["app"], since=form, output="next", **JOB).closures[0].packages[-1].version == "3.0"
        assert not list(Path("next/wheels").iterdir())
    elif form == "requirements.txt":  # as the output of `pip freeze`
        made = wheelhouse.bundle(["app"], since=form, output="next", **JOB).closures[0]
        assert not made.packages and {one.name: one.version for one in made.relies_on}["app"] == "1.0"
    elif form in OTHERS:
        with pytest.raises(wheelhouse.WheelhouseError, match="does not specify a target"):
            wheelhouse.bundle(["app"], since=form, output="next", **JOB)
    else:
        omitted = wheelhouse.bundle(["app"], since=form, output="next", **JOB).shipment.omitted
        assert "wheels/app-1.0-py2.py3-none-any.whl" in omitted


@pytest.mark.parametrize("output", ["bundle", "bundle.tar", "cut.tar", "locks"])
def test_pins_are_kept_when_the_machine_gets_another_name(output):
    write_wheel(Path("wheels"), "app", "3.0")
    verb = wheelhouse.lock if output == "locks" else wheelhouse.bundle
    made = verb(["app"], output=output, **{**JOB, "targets": ["debian12-py3.11"]})
    assert made.closures[0].packages[-1].version == "1.0"


@pytest.mark.parametrize("packed", [False, True])
def test_no_verb_believes_an_edited_manifest(packed):
    manifest = Path("bundle/manifest.json")
    manifest.write_bytes(manifest.read_bytes().replace(b'"version": "1.0"', b'"version": "9.9"'))
    form = shutil.make_archive("edited", "tar", "bundle") if packed else "bundle"
    for verb in (
        wheelhouse.show,
        wheelhouse.sbom,
        lambda path: wheelhouse.why("app", path),
        lambda path: wheelhouse.merge(path, output="merged"),
        lambda path: wheelhouse.mirror(path, into="mirror"),
        lambda path: wheelhouse.bundle(["app"], since=path, output="next", **JOB),
    ):
        with pytest.raises(wheelhouse.WheelhouseError, match=r"manifest\.json"):
            verb(form)
    assert wheelhouse.verify(form).changed == ("manifest.json",)
    assert "changed-file" in {finding.rule for finding in wheelhouse.audit(form).findings}


def test_our_lock_of_an_sdist_with_an_old_kind_of_name_opens():
    lock = Path("locks/pylock.debian12.toml")
    text = re.sub(r"wheels = \[\s*(\{.*\}),\s*\]", r"sdist = \1", lock.read_text(encoding="utf-8"))
    lock.write_text(text.replace("-py2.py3-none-any.whl", ".tar.bz2"), encoding="utf-8")
    files = [package.file.filename for package in wheelhouse.show(lock).closures[0].packages]
    assert files == ["lib-2.0.tar.bz2", "app-1.0.tar.bz2"]
