import base64
import json
import os
import sys
from pathlib import Path
from unittest import mock

import msgspec
import pytest

import wheelhouse
from tests.assets.support import contents, deliver, lay_out, load, sha256, write
from tests.support.tools import python, run
from wheelhouse.contents.assets import Assets
from wheelhouse.errors import FetchError, InputError, UsageError
from wheelhouse.offline.system.failure import Failure


def place(bundle, target=None, **options):
    with mock.patch("wheelhouse.offline.install.running.target_for", return_value=[{"name": target}]):
        return deliver(bundle, "out", **options)["files"]


def test_files_folders_and_urls_reach_their_places(site, dead):
    write({"data/a.csv": "a", "data/sub/模型 b.bin": "b", "data/empty": "", "run.sh": "r", "blob": "l"})
    os.chmod("run.sh", 0o755)
    os.symlink("../blob", "data/link")
    mirrored = {
        "url": f"{dead}/m.bin",
        "mirrors": [f"{site.root}/no", site.put("m", b"m")],
        "sha256": sha256(b"m").upper(),
        "destination": "./models/",
    }
    renamed = {"path": Path("data/sub"), "destination": "other"}
    assets, _ = load(files=["data/", "run.sh", site.put("jdk%208.rpm?token=secret", b"j"), mirrored, renamed])
    assert "secret" not in json.dumps(assets.cargo.record()) and os.getcwd() not in json.dumps(assets.cargo.record())
    bundle = lay_out(assets)
    assert msgspec.convert(json.loads(Path(bundle, "manifest.json").read_bytes())["cargo"], Assets) == assets.cargo
    assert place(bundle, dry_run=True)["written"] == 8 and not os.path.exists("out")
    place(bundle)
    assert contents("out") == {
        **{f"data/{name}": content for name, content in contents("data").items()},
        **{"run.sh": b"r", "jdk 8.rpm": b"j", "models/m.bin": b"m", "other/模型 b.bin": b"b"},  # noqa: PIE800
    }
    assert [name for name in contents("out") if os.access(f"out/{name}", os.X_OK)] == ["run.sh"]
    assert not place(bundle)["changed"]
    write({"out/run.sh": "x", "out/mine": "m"})
    assert place(bundle)["written"] == 1
    assert contents("out").items() >= {"run.sh": b"r", "mine": b"m"}.items()


def test_names_that_some_file_systems_refuse_cross_and_are_restored():
    names = ["12:30.log", "a\\b", "new\nline", "README", "Readme", "Sub/x", "sub/y", "aux.txt", "dot."]
    write({name: name for name in names}, "d")
    assets, _ = load(files=["d"])
    assert len({member.casefold() for member in assets.files}) == len(names)
    assert not any(set(member) & set(":\\\n") or member.endswith((".", "/aux.txt")) for member in assets.files)
    place(lay_out(assets))
    assert contents("out/d") == contents("d")
    with pytest.raises(InputError, match=r"(?s)Windows does not allow the name d/12:30.log.*would both be d/Readme"):
        load(["windows-py3.12"], files=["d"])


def test_a_hash_is_recorded_at_the_first_fetch_and_held_to(site):
    url = site.put("latest.bin", b"one")
    first, _ = load(files=[url])
    site.put("latest.bin", b"two")
    assert load(files=[url], offline=True)[0].cargo == first.cargo
    assert load(files=[url])[0].items[0].sha256 == sha256(b"two")  # another job: the cache pins nothing
    assert load(files=[url], earlier=first.cargo)[0].cargo == first.cargo
    with pytest.raises(FetchError, match=rf"(?s)has changed since.*{sha256(b'one')}.*{sha256(b'two')}.*--upgrade"):
        load(files=[url], earlier=first.cargo, cache="empty")
    assert load(files=[url], earlier=first.cargo, upgrade=True)[0].items[0].sha256 == sha256(b"two")


def test_a_download_resumes_in_a_later_run(site):
    content = os.urandom(200_000)
    wanted = f"{site.put('m.bin', content)}#sha256={sha256(content)}"

    def cut_short(request):
        request.close_connection = True
        return (
            request.answer(503)
            if "Range" in request.headers
            else request.answer(200, content[:50_000], {"Content-Length": len(content)})
        )

    site.intercept = cut_short
    with pytest.raises(FetchError):
        load(files=[wanted])
    site.intercept, site.sent = site.serve, 0
    assert load(files=[wanted])[0].items[0].sha256 == sha256(content)
    assert site.sent == 150_000


def test_credentials_are_sent_and_never_shown(site):
    url = site.put("a.bin", b"a").replace("://", "://me:hunter2@")
    assert "hunter2" not in str(load(files=[url])[0].cargo)
    assert site.log[-1][1]["Authorization"] == f"Basic {base64.b64encode(b'me:hunter2').decode()}"
    with pytest.raises(FetchError, match="404") as caught:
        load(files=[f"{url}x?signature=hunter2"])
    assert "hunter2" not in str(caught.value)


def test_each_target_gets_its_own_files():
    write({"x/jdk.rpm": "x86", "arm/jdk.rpm": "arm", "all": "all"})
    targets = ["rhel9-x86_64", "rhel9-aarch64"]
    files = [
        {"path": "x/jdk.rpm", "targets": ["rhel9-x86_64", "*win*"]},
        {"path": "arm/jdk.rpm", "targets": "*aarch64"},
    ]
    assets, warnings = load(targets, files=[*files, "all", {"path": "absent", "targets": ["debian12"]}])
    assert warnings == ("absent is left out: it is for debian12, and no target has that name",)
    for target, content in zip(targets, [b"x86", b"arm"], strict=True):
        place(lay_out(assets, targets), target)
        assert contents("out") == {"jdk.rpm": content, "all": b"all"}


def test_all_entries_of_the_wrong_shape_are_named_at_once():
    with pytest.raises(UsageError) as caught:
        load(files=[{"path": "a", "mirorrs": "b"}, {"url": 1}, 7])
    assert caught.value.problems == (
        "--file (item 1) mirorrs is not a known setting; did you mean mirrors?",
        "--file (item 2) url must be a string",
        "--file (item 3) must be a table",
    )


def test_all_slips_in_the_options_are_named_at_once():
    slips = {
        "either a url or a path": {"sha256": "0" * 64},
        "not 64 hex": {"path": "a", "sha256": "abc"},
        "../a must be a relative": {"path": "a", "destination": "../a"},
        "/opt must be a relative": {"path": "a", "destination": "/opt"},
        "absent does not exist": "absent",
        "only http": "ftp://example.com/a",
    }
    with pytest.raises(UsageError) as caught:
        load(files=list(slips.values()), apt=["-oDir=/", "vim-"], bazel="nowhere")
    for words in (*slips, "--apt -oDir=/", "--apt vim-", "--bazel nowhere"):
        assert words in str(caught.value)


@pytest.mark.parametrize(
    ("files", "complaint"),
    [
        (["a/x", "b/x"], "a/x and b/x would both be x"),
        (["a", {"path": "b/x", "destination": "a"}], "a would be both a file and a folder"),
        ([{"path": "a", "sha256": "0" * 64}], "is a folder"),
        ([{"path": "a/x", "sha256": "0" * 64}], "x does not match its hash"),
        (["loop"], "a link to one of its parent folders"),
        (["pipes"], "not a regular file"),
    ],
)
def test_files_that_cannot_cross(files, complaint):
    write({"a/x": "a", "b/x": "b", "loop/f": "", "pipes/f": ""})
    os.symlink(".", "loop/again")
    os.mkfifo("pipes/p")
    with pytest.raises((InputError, FetchError), match=complaint):
        load(files=files)


@pytest.mark.parametrize("fault", ["damaged", "missing", "in the way", "outside"])
def test_a_failure_leaves_the_folder_as_it_was(fault):
    write({"d/a": "new", "d/sub/z": "z", "out/d/a": "old"})
    bundle = lay_out(load(files=["d"])[0])
    if fault == "outside":
        manifest = json.loads(Path(bundle, "manifest.json").read_bytes())
        manifest["cargo"]["items"][1]["destination"] = "../z"
        write({"manifest.json": json.dumps(manifest)}, bundle)
    elif fault == "missing":
        os.remove("bundle/files/d/sub/z")
    else:
        write({"bundle/files/d/sub/z" if fault == "damaged" else "out/d/sub": "y"})
    before = contents("out"), sorted(Path("out").rglob("*"))
    with pytest.raises(Failure):
        place(bundle)
    assert (contents("out"), sorted(Path("out").rglob("*"))) == before


@pytest.mark.full
@pytest.mark.parametrize("version", ["2.7", "3.6"])
def test_old_pythons_place_files_under_the_c_locale(version):
    write({"d/模型.bin": "m"})
    wheelhouse.bundle(files=["d"], output="bundle")
    for changed in (True, False):
        done = run(python(version), "bundle/install.py", "--files-to", "数据 x", "--format=json", env={"LC_ALL": "C"})
        assert json.loads(done.stdout)["changed"] is changed
    assert contents("数据 x") == {"d/模型.bin": b"m"}


def test_a_store_without_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "fsspec.core", None)
    with pytest.raises(FetchError, match=r"(?s)oss:// needs fsspec and ossfs.*pip install fsspec ossfs"):
        load(files=["oss://bucket/a"])


def test_a_project_leaves_its_tools_folders_behind_unless_they_are_named():
    kept = {"prep.py": "", "hub/CACHEDIR.TAG": "", "hub/models--a--b/snapshots/1/w": ""}
    tools = {"py/pyvenv.cfg": "", "py/__pycache__/a.pyc": "", ".git/HEAD": "", "sub/__pycache__/b.pyc": ""}
    write({**kept, **tools, "conda/conda-meta/history": "", "target/CACHEDIR.TAG": ""}, "study")
    assets, (warning,) = load(files=["study"])
    assert {item.destination for item in assets.items} == {f"study/{name}" for name in kept}
    assert ".git, conda, py, target, sub/__pycache__" in warning
    assets, (warning,) = load(files=["study", "study/py"])
    assert {"py/pyvenv.cfg", "py/__pycache__/a.pyc"} <= {item.destination for item in assets.items}
    assert " py," not in warning
