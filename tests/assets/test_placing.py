"""Bytes that cross once, links, variables, and files that cannot be trusted to be what was asked for."""

import os
import shutil
import sys
from pathlib import Path

import pytest

import wheelhouse
from tests.assets.support import contents, load, sha256, write
from tests.support.tools import python, run, target_of
from wheelhouse.bundling.output.staging import Staging
from wheelhouse.errors import BundleError, FetchError, InputError, UsageError

BLOB = bytes(range(256)) * 4000
PAGE = b"\n<!DOCTYPE html><title>Welcome</title>"


def install(bundle, *arguments, status=0, interpreter=sys.executable):
    return run(interpreter, f"{bundle}/install.py", *arguments, status=status)


def variable(name, *settings, env="env"):
    code = f"import os; print(os.environ[{name!r}])"
    return run("env", "-i", "LC_ALL=C.UTF-8", *settings, f"{env}/bin/python", "-c", code).stdout.strip()


def test_the_same_bytes_cross_once_and_links_come_back():
    write({"hub/blobs/abc": BLOB, "hub/copy": BLOB, "hub/snapshots/c0/empty": b"", "outside": BLOB, "hub/Icon\r": b""})
    links = {"a-link": "blobs/abc", "snapshots/c0/w.bin": "../../a-link", "out": "../outside", "latest": "snapshots/c0"}
    for name, end in links.items():
        Path("hub", name).symlink_to(end)
    result = wheelhouse.bundle(files=["hub"], output="b")
    assert contents("b/files") == {"hub/blobs/abc": BLOB, "hub/Icon%0D": b""} and result.cargo.size == len(BLOB)
    install("b", "--files-to", "data")
    assert all(Path("data/hub", name).read_bytes() == BLOB for name in ("a-link", "copy", "out", "latest/w.bin"))
    assert os.readlink("data/hub/snapshots/c0/w.bin") == "../../blobs/abc" and not os.path.islink("data/hub/out")
    assert "already" in install("b", "--files-to", "data").stdout


def test_a_link_that_became_a_file_keeps_its_bytes_when_its_end_changes():
    write({"d/end": b"old"})
    Path("d/link").symlink_to("end")
    wheelhouse.bundle(files=["d"], output="one")
    install("one", "--files-to", "data")
    os.remove("d/link")
    write({"d/end": b"new", "d/link": b"old"})
    wheelhouse.bundle(files=["d"], output="two")
    install("two", "--files-to", "data")
    assert contents("data/d") == {"end": b"new", "link": b"old"}


def test_a_renamed_file_stays_behind_and_is_found_on_the_server():
    write({"d/v1.bin": BLOB})
    wheelhouse.bundle(files=["d"], output="one")
    install("one", "--files-to", "data")
    os.rename("d/v1.bin", "d/v2.bin")
    assert wheelhouse.bundle(files=["d"], since=["one"], output="two").size < len(BLOB) / 2
    install("two", "--files-to", "elsewhere", "--base", "one")
    shutil.rmtree("one")
    install("two", "--files-to", "data")
    assert Path("data/d/v2.bin").read_bytes() == Path("elsewhere/d/v2.bin").read_bytes() == BLOB
    assert not Path("data/d/v2.bin").samefile("data/d/v1.bin")


@pytest.mark.full
@pytest.mark.parametrize("version", ["2.7", "3.11"])
def test_a_variable_points_at_its_folder(index, version):
    index.add_tools()
    index.add("app", "1.0", files={"loads.py": "import os; os.listdir(os.environ['NLTK_DATA'])"})
    write({"punkt.zip": b"p", "words.zip": b"w", "vocab": b"v"})
    files = [
        {"path": "punkt.zip", "destination": "nltk's 数据/tokenizers/", "variable": "NLTK_DATA=nltk's 数据"},
        {"path": "words.zip", "destination": "nltk's 数据/corpora/"},
        {"path": "vocab", "destination": "caches/tiktoken/9b5a", "variable": "TIKTOKEN_CACHE_DIR"},
    ]
    wheelhouse.bundle(["app"], files=files, targets=[target_of(python(version))], output="b")
    assert "--files-to" not in Path("b/README.txt").read_text(encoding="utf-8")
    said = install("b", "--venv", "env", "--check-import", "loads", interpreter=python(version)).stdout
    assert "--files-to" not in said and "Its Python sets NLTK_DATA" in said
    assert contents(variable("NLTK_DATA")) == {"tokenizers/punkt.zip": b"p", "corpora/words.zip": b"w"}
    assert contents(variable("TIKTOKEN_CACHE_DIR")) == {"9b5a": b"v"}
    assert variable("NLTK_DATA", "NLTK_DATA=mine") == "mine"
    assert {finding.severity for finding in wheelhouse.audit(python="env").findings} == {"note"}
    install("b", "--venv", "env", "--files-to", "data", interpreter=python(version))
    assert {finding.severity for finding in wheelhouse.audit(python="env").findings} == {"note"}
    assert variable("TIKTOKEN_CACHE_DIR") == os.path.abspath("data/caches/tiktoken")


@pytest.mark.full
def test_a_model_cache_of_the_user_s_own_is_read_with_no_wait_for_the_hub():
    write({"hf/hub/version.txt": "1"})
    wheelhouse.bundle(files=[{"path": "hf", "variable": "HF_HOME"}], output="b")
    install("b", "--venv", "env")
    assert variable("HF_HUB_OFFLINE") == "1"


def test_a_variable_that_cannot_work_is_refused():
    write({"a": b"a", "b": b"b"})
    with pytest.raises(UsageError, match="must be NAME or NAME=FOLDER"):
        load(files=[{"path": "a", "variable": "$DATA"}])
    with pytest.raises(UsageError, match="HF_HOME would hide the models included with --model"):
        load(files=[{"path": "a", "variable": "HF_HOME"}], models=["acme/tiny"])
    with pytest.raises(InputError, match="DATA would point at both x and y"):
        load(files=[{"path": name, "destination": to, "variable": "DATA"} for name, to in (("a", "x/"), ("b", "y/"))])
    with pytest.raises(InputError, match="DATA points at x, and a is not in that folder"):
        load(files=[{"path": "a", "variable": "DATA=x"}])


def test_a_web_page_is_not_taken_for_the_file(site):
    page, report = site.put("model.bin", PAGE), site.put("report.html", PAGE + b"<script></script>")
    login = site.put("guide.html", PAGE + b'<input name="p" type="password">')
    for url in (page, login):
        with pytest.raises(FetchError, match=r"(?s)returned a web page.*sign-in.*#sha256="):
            load(files=[url])
    files = [report, f"{login}#sha256={sha256(site.pages['/guide.html'])}"]
    assets, _ = load(files=[*files, {"url": page, "mirrors": [site.put("other/model.bin", b"weights")]}])
    assert len(assets.items) == 3 and assets.items[2].sha256 == sha256(b"weights")


def test_a_file_that_changes_while_it_is_bundled_is_refused(monkeypatch):
    write({"data.csv": b"before"})
    copy = Staging.copy
    monkeypatch.setattr(Staging, "copy", lambda *arguments: write({"data.csv": b"after!"}) and copy(*arguments))
    with pytest.raises(BundleError, match=r"data\.csv changed while"):
        wheelhouse.bundle(files=["data.csv"], output="b")
    assert not Path("b").exists()


@pytest.mark.full
def test_data_in_the_environment_is_put_back_after_a_failed_import_and_kept_if_edited(index):
    index.add_tools()
    place = Path("env/share/wheelhouse/files/data/conf")
    for week in "123":
        index.add("app", week)
        write({"data/conf": week})
        wheelhouse.bundle([f"app=={week}"], files=[{"path": "data", "variable": "APP_DATA"}], output=week, refresh=True)
    install("1", "--venv", "env")
    install("2", "--venv", "env", "--check-import", "absent", status=1)
    assert place.read_bytes() == b"1"
    assert "warning" not in install("2", "--venv", "env", "--check-import", "app").stderr
    place.write_bytes(b"mine")
    assert "conf.edited-1" in install("3", "--venv", "env").stdout
    assert contents(place.parent) == {"conf": b"3", "conf.edited-1": b"mine"}


def test_files_are_as_readable_as_the_folder_that_they_join():
    write({"d/conf": ""})
    wheelhouse.bundle(files=["d"], output="b")
    os.mkdir("data", 0o755)
    run("sh", "-c", f"umask 077; {sys.executable} b/install.py --files-to data")
    assert [os.stat(path).st_mode & 0o777 for path in ("data/d", "data/d/conf")] == [0o755, 0o644]


@pytest.mark.parametrize("version", [None, pytest.param("2.7", marks=pytest.mark.full)])
def test_only_the_user_s_own_work_is_kept_beside_a_newer_file(version):
    interpreter, long = python(version) if version else sys.executable, "n" * 255
    untouched = [f"untouched-{number}" for number in range(50)]
    write({f"d/{name}": f"1 {name}" for name in (*untouched, "edited", "restored", long)})
    wheelhouse.bundle(files=["d"], output="one")
    new = {name: f"2 {name}".encode() for name in (*untouched, "edited", "restored", long, "mine", "same")}
    write(new, "d")
    wheelhouse.bundle(files=["d"], output="two")
    install("one", "--files-to", "data", interpreter=interpreter)
    before = os.stat("data/d/restored")
    own = {"edited": b"a", "edited.edited-1": b"b", "restored": b"c", long: b"d", "mine": b"e", "same": new["same"]}
    write(own, "data/d")
    os.utime("data/d/restored", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "would be kept" in install("two", "--files-to", "data", "--dry-run", interpreter=interpreter).stdout
    assert install("two", "--files-to", "data", interpreter=interpreter).stdout.count("is kept as") == 4
    copies = {"edited.edited-2": b"a", "edited.edited-1": b"b", "restored.edited-1": b"c", "mine.edited-1": b"e"}
    assert contents("data/d") == new | copies | {f"{long[:240]}.edited-1": b"d"}
    assert sorted(os.listdir("data")) == [".wheelhouse-files", "d"]
