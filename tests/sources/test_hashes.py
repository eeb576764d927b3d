"""Nothing of a source runs before its hash is checked."""

import hashlib
from pathlib import Path

import pytest

import wheelhouse
from tests.assets.support import write
from tests.support.index import Index
from tests.support.projects import quick_project, sdist_bytes
from tests.support.wheels import write_wheel

WRONG = f"--hash=sha256:{'0' * 64}"


@pytest.fixture
def marking(tmp_path):
    return quick_project("tool", f"pathlib.Path({str(tmp_path / 'ran')!r}).touch()")


@pytest.mark.parametrize(
    ("requirement", "constraint"),
    [
        (f"tool==1.0 {WRONG}", ""),
        (f"./links/tool-1.0.tar.gz {WRONG}", ""),
        (f"tool @ URL {WRONG}", ""),
        (f"URL#sha256={'0' * 64}", ""),
        (f"./folder {WRONG}", ""),
        ("tool", f"tool==1.0 {WRONG}"),
        ("URL", f"tool==1.0 {WRONG}"),
        ("by-name", f"tool==1.0 {WRONG}"),
        ("by-url", f"tool==1.0 {WRONG}"),
    ],
)
def test_a_source_with_another_hash_does_not_run(index, marking, requirement, constraint):
    content, url = sdist_bytes("tool", "1.0", marking), f"{index.root}/files/tool-1.0.tar.gz"
    write(marking, "folder")
    write({"r.txt": requirement.replace("URL", url), "c.txt": constraint, "links/tool-1.0.tar.gz": content}, ".")
    index.add_file("elsewhere", "tool-1.0.tar.gz", content)
    index.add("by-name", "1.0", ["tool"])
    index.add("by-url", "1.0", [f"tool @ {url}"])
    with pytest.raises(wheelhouse.WheelhouseError, match=r"sha256:0000|no file to check"):
        wheelhouse.lock(requirement_files=["r.txt"], constraint_files=["c.txt"], find_links=["links"], output="out")
    assert not Path("ran").exists()


def test_a_source_with_its_hash_is_built(projects, marking):
    content = sdist_bytes("tool", "1.0", marking)
    write(
        {"tool-1.0.tar.gz": content, "r.txt": f"./tool-1.0.tar.gz --hash=sha512:{hashlib.sha512(content).hexdigest()}"},
        ".",
    )
    wheelhouse.bundle(requirement_files=["r.txt"], output="out")
    assert Path("out/wheels/tool-1.0-py3-none-any.whl").exists()


def test_a_build_requirement_with_another_hash_does_not_run(projects, tmp_path):
    write_wheel(Path("links"), "helper", "1.0", files={"helper.pth": f"import os; os.mkdir({str(tmp_path / 'ran')!r})"})
    projects.quick_sdist("tool", requires=["helper"])
    write({"build.txt": f"helper==1.0 {WRONG}"}, ".")
    with pytest.raises(wheelhouse.WheelhouseError, match="sha256:0000"):
        wheelhouse.lock(["tool"], build_constraints=["build.txt"], find_links=["links"], output="out")
    assert not Path("ran").exists()


def test_a_hashed_lock_pools_its_indexes_for_what_it_hashes_and_not_for_builds(projects, index):
    index.add("backend-lib", "99", files={"backend_lib/origin.py": "raise SystemExit('a stranger ran')"})
    sdist = projects.quick_sdist("app", "import backend_lib.origin", requires=["backend-lib"])
    with Index() as private:
        private.add("backend-lib", "1", files={"backend_lib/origin.py": ""})
        private.add("app", "0.1")
        lock = f"--extra-index-url {private.url}\napp==1.0 --hash=sha256:{hashlib.sha256(sdist).hexdigest()}\n"
        Path("r.txt").write_text(lock, encoding="utf-8")
        (closure,) = wheelhouse.bundle(requirement_files=["r.txt"], output="out").closures
    assert [package.file.filename for package in closure.packages] == ["app-1.0-py3-none-any.whl"]


@pytest.mark.parametrize("verb", [wheelhouse.lock, wheelhouse.bundle])
def test_a_pinned_sdist_that_the_index_has_changed_does_not_run(index, projects, marking, verb):
    index.add_file("tool", "tool-1.0.tar.gz", sdist_bytes("tool", "1.0", quick_project("tool", "")))
    verb(["tool"], output="out")
    assert not verb(["tool"], output="out", refresh=True).warnings
    index.add_file("tool", "tool-1.0.tar.gz", sdist_bytes("tool", "1.0", marking))
    with pytest.raises(
        wheelhouse.WheelhouseError, match=r"(?s)tool-1\.0\.tar\.gz does not match its expected hash.*-P tool\."
    ):
        verb(["tool"], output="out", refresh=True)
    assert not Path("ran").exists()
    verb(["tool"], output="out", refresh=True, upgrade_packages=["tool"])
    assert Path("ran").exists()


def test_a_pinned_sdist_in_the_user_s_folder_may_change(projects, marking):
    for project in (quick_project("tool", ""), marking):
        write({"links/tool-1.0.tar.gz": sdist_bytes("tool", "1.0", project)}, ".")
        warnings = wheelhouse.lock(["tool"], find_links=["links"], output="out").warnings
    assert "tool 1.0 is not the file that was pinned" in warnings[0]
