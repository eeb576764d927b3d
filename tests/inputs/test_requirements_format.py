"""Includes, options, hashes, variables, paths and URLs."""

from pathlib import Path

import pytest

from tests.inputs.jobs import LINUX, locked, read, refusal, roots, write
from tests.support.tools import wheelhouse
from tests.support.wheels import write_wheel
from wheelhouse import bundle
from wheelhouse.errors import UsageError, WheelhouseError
from wheelhouse.inputs.document import MAX_BYTES
from wheelhouse.inputs.locks import read_lock
from wheelhouse.inputs.requirements.file import MAX_DEPTH
from wheelhouse.inputs.requirements.line import name_in
from wheelhouse.observer import Observer

ZEROS = "0" * 64


def test_includes_are_relative_to_their_file_and_constraints_add_nothing(index):
    for name, version in [("a", "1"), ("a", "2"), ("b", "1"), ("c", "1")]:
        index.add(name, version)
    write("deps/base.txt", "a\n--constraint=../limits/all.txt\n")
    write("limits/all.txt", "a<2\nc==1\n")
    assert locked(write("r.txt", "-rdeps/base.txt\nb\n")) == ["a-1 b-1"]


@pytest.mark.parametrize("spelling", ["My Deps\\base.txt", '"my deps\\BASE.txt"', ".\\My Deps\\base.txt"])
def test_a_windows_path_is_found(spelling):
    write("My Deps/base.txt", "a\n")
    assert roots(write("r.txt", f"-r {spelling}\nb\n")) == ["a", "b"]


@pytest.mark.parametrize("codec", ["utf-8", "utf-16"])
def test_a_path_keeps_its_own_characters(codec):
    write("依赖（新）/base.txt", "a\n")
    assert roots(write("r.txt", "-r 依赖（新）/base.txt\n".encode(codec))) == ["a"]


def test_the_backslash_that_ends_a_folder_does_not_swallow_the_next_line():
    write_wheel(Path("vendor/wheels"), "a", "1")
    assert locked(write("r.txt", "--no-index\n-f vendor\\wheels\\\na\n")) == ["a-1"]


def test_each_file_is_read_once_however_it_is_reached():
    for n in range(40):
        write(f"{n}.txt", f"p{n}\n-r {n + 1}.txt\n-r ./{n + 1}.txt\n")
    write("40.txt", "-r 0.txt\n")
    job, warnings = read("0.txt")
    assert len(job.request.roots) == 40
    assert "includes this file" in warnings[0]


@pytest.mark.full
def test_limits():
    for n in range(MAX_DEPTH + 2):
        write(f"{n}.txt", f"a\n-r {n + 1}.txt\n")
    assert f"limit of {MAX_DEPTH}" in refusal("0.txt")[0]
    with open("large.txt", "wb") as file:
        file.truncate(MAX_BYTES + 1)
    assert "limit of 32 MiB" in refusal("large.txt")[0]
    assert "limit of 500,000 lines" in refusal(write("tall.txt", "\n" * 600_000))[0]
    assert len(refusal(write("prose.txt", "not a requirement\n" * 100_000))) == 20
    assert "long.txt:1: the line is longer" in refusal(write("long.txt", "a" * 200_000))[0]


def test_index_options_reach_the_job():
    Path("sub/wheels").mkdir(parents=True)
    text = """-i https://example.com/main
        --extra-index https://example.com/extra --trusted-host example.com
        -f wheels
        --pre
        --only-binary :all:
        --no-binary=a
        a"""
    job, _ = read(write("sub/r.txt", text), extra_index_urls=["https://example.com/mine"])
    assert tuple(map(str, job.options.indexes)) == tuple(
        f"https://example.com/{each}/" for each in ("mine", "extra", "main")
    )
    assert tuple(map(str, job.options.find_links)) == (Path("sub/wheels").absolute().as_uri(),)
    assert job.options.pre
    assert [list(getattr(job.options, key)) for key in ("trusted_hosts", "only_binary", "no_binary")] == [
        ["example.com"],
        [":all:"],
        ["a"],
    ]


def test_the_callers_index_goes_before_a_files():
    job, warnings = read(write("r.txt", "-i https://example.com/a\na"), index_url="https://example.com/b")
    assert tuple(map(str, job.options.indexes)) == ("https://example.com/b/",)
    assert "is ignored, because" in warnings[0]


def test_variables_are_expanded_and_never_shown(monkeypatch):
    monkeypatch.setenv("TOKEN", "s3cr3t")
    job, _ = read(write("r.txt", "-i https://me:${TOKEN}@example.com/simple\na"))
    assert job.options.index_url.login == ("me", "s3cr3t")
    assert "s3cr3t" not in repr(job)
    assert job.options.variables == {"TOKEN": "s3cr3t"}
    bad = [
        "a==${TOKEN} b",
        "-r ${TOKEN}/r.txt",
        "-f ${TOKEN}",
        "https://example.com/${TOKEN}.whl",
        "svn+https://me:s3cr3t@example.com/a",
        "a @ https://me:hunter2/x@example.com/a.zip",
        "b @ https://me:hunter2@example.com/a-1-py3-none-any.whl?key=hunter2",
        "--index-url me:hunter2@example.com/simple",
    ]
    problems = refusal(write("r.txt", "\n".join(bad)))
    assert len(problems) == len(bad)
    assert not [each for each in problems if "s3cr3t" in each or "hunter2" in each]


def test_hashes_are_enforced_and_cover_the_closure(index):
    a, b = (index.files[index.add(*each)].sha256 for each in [("a", "1", ["b"]), ("b", "1")])
    whole = f"a==1 \\\n  --hash=sha256:{ZEROS} \\\n  --hash sha256:{a.upper()}\nb==1\n  --hash=sha256:{b}\n"
    assert locked(write("r.txt", whole)) == ["a-1 b-1"]
    with pytest.raises(WheelhouseError, match="listed hash"):
        locked(write("r.txt", whole.replace(b, ZEROS)))
    with pytest.raises(WheelhouseError, match=r"r\.txt lacks b"):
        locked(write("r.txt", f"a==1 --hash=sha256:{a}"), constraint_files=[write("c.txt", "b==1")])
    assert "r.txt:3: 'b' has no --hash" in refusal(write("r.txt", f"--require-hashes\na==1 --hash=sha256:{a}\nb"))[0]
    assert "r.txt:2: a line with no --hash" in read(write("r.txt", f"a==1 --hash=sha256:{a}\nb"))[1][0]


def test_a_wheel_by_path_or_url(index):
    local = write_wheel(Path("sub/dist"), "a", "1", ["b; extra == 'x'"], extras=["x"])
    b, c = index.add("b", "1"), index.add("c", "1+cpu")
    index.add("b", "2")
    text = f"dist/{local.name}[x]\nb @ {index.root}/files/{b}\n"
    text += f"{index.root}/files/{c.replace('+', '%2B')} ; os_name == 'posix'"
    assert locked(write("sub/r.txt", text)) == ["a-1 b-1 c-1+cpu"]


@pytest.mark.parametrize(
    ("line", "url", "name", "extras"),
    [
        ("-e .", "HERE", None, ""),
        (".[a, B]", "HERE", None, "a b"),
        ("-e lib[a]", "HERE/lib", None, "a"),
        ("--editable=file:lib#egg=mine", "HERE/lib", "mine", ""),
        ("mine @ ./lib ; os_name == 'nt'", "HERE/lib", "mine", ""),
        ("old-1.0.tar.gz", "HERE/old-1.0.tar.gz", None, ""),
        (f"https://example.com/a.zip#sha256={ZEROS}", f"https://example.com/a.zip#sha256={ZEROS}", None, ""),
        (
            "git+https://example.com/r@v1#egg=My_Lib[a]&subdirectory=s",
            "git+https://example.com/r@v1#subdirectory=s",
            "my-lib",
            "a",
        ),
        ("-e git+git@example.com:me/r.git@v1#egg=r", "git+ssh://git@example.com/me/r.git@v1", "r", ""),
        ("r[a]@git+ssh://git@example.com/r.git", "git+ssh://git@example.com/r.git", "r", "a"),
    ],
)
def test_what_has_to_be_built_is_a_source(line, url, name, extras):
    for each in ("pyproject.toml", "lib/setup.py", "old-1.0.tar.gz"):
        write(each, "")
    (source,) = read(write("r.txt", line))[0].request.sources
    assert (source.url, source.name) == (url.replace("HERE", Path.cwd().as_uri()), name)
    assert (source.extras, source.marker is not None) == (set(extras.split()), ";" in line)


def test_a_file_at_a_url_includes_its_neighbours(index):
    pages = {"/team/r.txt": b"a\n-r base.txt\n", "/team/base.txt": "b\r\n".encode("utf-16")}
    index.intercept = lambda request: request.path in pages and request.answer(200, pages[request.path])
    assert roots(f"{index.root}/team/r.txt") == ["a", "b"]
    assert "404" in refusal(f"{index.root}/gone.txt")[0]


def test_overrides_are_requirements_or_files_and_pips_constraints_hold(index, monkeypatch):
    index.add("a", "1", ["b<2", "c<2", "d"])
    for name in "bcd":
        index.add(name, "1")
        index.add(name, "2")
    monkeypatch.setenv("PIP_CONSTRAINT", write("site.txt", "d==1"))
    assert locked(requirements=["a"], overrides=["b==2", write("o.txt", "c>=2")]) == ["a-1 b-2 c-2 d-1"]
    assert locked(requirements=["d"], isolated=True, index_url=index.url) == ["d-2"]


def test_standard_input(index):
    index.add("a", "1")
    done = wheelhouse("lock", "-r", "-", "-t", LINUX, "-o", "out", stdin="a=1\r\n")
    assert "standard input:1: a single =" in done.stderr
    assert "a-1-" in next(Path("out").glob("pylock.*")).read_text(encoding="utf-8")


def test_slips_on_the_command_line():
    assert "put -r before it" in refusal(requirements=[write("requirements.txt", "a")])[0]
    assert "is not a package name" in refusal(requirements=["a"], exclude=["b==1"])[0]
    with pytest.raises(UsageError, match="no requirements"):
        read(write("empty.txt", "# nothing\n"))


def test_as_a_lock_every_line_is_kept_as_written():
    commit = "a" * 40
    text = f"""-i https://${{TOKEN}}@example.com/simple
        a==1 --hash=sha256:{ZEROS}
            # via b
        a==2 ; os_name == "nt"
        b>=1
        c @ git+https://example.com/c@{commit}"""
    first, second, loose, git = read_lock(Path(write("r.txt", text)), Observer()).entries
    assert (first.version, first.hashes, first.origin) == ("1", {f"sha256:{ZEROS}"}, "r.txt:2")
    assert first.urls == ("https://${TOKEN}@example.com/simple",)
    assert (second.version, second.marker) == ("2", 'os_name == "nt"')
    assert (loose.version, loose.specifier, loose.dependencies) == (None, ">=1", ("a",))
    assert (git.name, git.git_commit) == ("c", commit)


@pytest.mark.parametrize("name", ["x-1.tar.bz2", "x-1.tgz", "x-1-py3-none-any.whl"])
def test_each_file_needs_a_hash_of_its_own(name):
    write(name, "")
    write("a-1-py3-none-any.whl", "")
    text = f"--require-hashes\n./a-1-py3-none-any.whl --hash=sha256:{ZEROS}\n./{name}"
    assert "r.txt:3" in refusal(write("r.txt", text))[0]


@pytest.mark.parametrize("option", ["find_links", "files", "bazel", "rpm_repos"])
def test_a_home_folder_of_nobody_is_a_path_that_is_not_there(option):
    with pytest.raises(WheelhouseError, match="no-such-user"):
        bundle(["a"], targets=["rocky9"], output="out", **{option: ["~no-such-user/x"]})


def test_a_file_name_or_a_drive_is_no_projects_name():
    assert [*map(name_in, ["C:\\w\\a-1-py3-none-any.whl", "a-1-py3-none-any.whl", "a.zip==1", "A @ ./a.zip"])] == [
        "",
        "",
        "a-zip",
        "a",
    ]
