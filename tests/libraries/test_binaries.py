"""Reading ELF files out of wheels."""

import io
import random
import zipfile
from pathlib import Path

import pytest

import wheelhouse
from tests.support.roots import on_server
from tests.support.wheels import write_wheel
from wheelhouse.targets.names import parse_target
from wheelhouse.wheels.members import Member
from wheelhouse.wheels.native.binaries import rejections

NEEDS_2_25 = "#include <sys/random.h>\nlong f(void *to) { return getrandom(to, 1, 0); }"


def misfits(target_name, content, *, abi=None, **further):
    """Of a wheel with one module, named for the target's Python unless `abi` says otherwise."""
    target = parse_target(target_name)
    module = f"own/fast.cpython-{(abi or target.abi).removeprefix('cp')}-x86_64-linux-gnu.so"
    wheel = write_wheel(Path("dist"), "own", "1.0", tag="py3-none-linux_x86_64", files={module: content, **further})
    return rejections(wheel, target)


def for_arm(content):
    return content[:18] + (183).to_bytes(2, "little") + content[20:]


@pytest.mark.full
@pytest.mark.parametrize(
    ("target", "reason"),
    [
        ("rhel8", None),
        ("cp36-manylinux_2_25_x86_64", None),
        ("centos7-py3.6", "needs glibc 2.25, and centos7-py3.6 has 2.17"),
        ("rhel8-aarch64", "is built for x86_64, and rhel8-aarch64 has aarch64"),
        ("alpine3.20", "is linked against glibc, and alpine3.20 has musl"),
        ("windows-py3.12", "is built for Linux, and windows-py3.12 is not Linux"),
    ],
)
def test_why_a_wheel_does_not_fit(compiled, target, reason):
    found = misfits(target, compiled(code=NEEDS_2_25))
    assert [each.partition(" ")[2] for each in found] == ([reason] if reason else [])


@pytest.mark.full
def test_musl_does_not_fit_glibc(compiled):
    module = compiled("libc.musl-x86_64.so.1", libc=False)
    assert misfits("alpine3.20", module) == []
    assert "linked against musl" in misfits("rhel8", module)[0]


@pytest.mark.full
def test_a_module_named_for_another_python_does_not_fit_unless_it_has_a_twin(compiled):
    module = compiled()
    (reason,) = misfits("rhel9", module, abi="cp36m")
    assert reason == "own/fast.cpython-36m-x86_64-linux-gnu.so is built for a different Python version than rhel9"
    for twin in ("own/fast.cpython-39-x86_64-linux-gnu.so", "own/fast.abi3.so"):
        assert misfits("rhel9", module, abi="cp36m", **{twin: module}) == []


@pytest.mark.full
def test_a_helper_for_another_cpu_is_no_misfit(compiled):
    assert misfits("rhel8", compiled(), **{"own/attach_arm.so": for_arm(compiled())}) == []
    assert misfits("rhel8", for_arm(compiled()), **{"own/helper": compiled()})


@pytest.mark.full
@pytest.mark.parametrize("tag", ["cp36-cp36m-linux_x86_64", "cp36-cp36m-manylinux1_x86_64", "py3-none-any"])
@pytest.mark.parametrize("member", ["fast/core.so", "fast.libs/libcore.so.1", "fast/bin/program"])
def test_a_newer_glibc_is_told_whatever_the_tag_says(index, compiled, tag, member):
    index.add("fast", "1.0", tag=tag, files={member: compiled(code=NEEDS_2_25)})
    warnings = wheelhouse.bundle(["fast"], output="out", targets=["centos7-py3.6"]).warnings
    assert any(f"will not load: {member} needs glibc 2.25" in warning for warning in warnings)


@pytest.mark.full
@pytest.mark.parametrize("target", ["centos7-py3.6", "rhel8-aarch64", "alpine3.20", "windows-py3.12"])
def test_one_helper_for_each_system_is_no_fault(compiled, target):
    files = {"own/attach_linux_amd64.so": compiled(code=NEEDS_2_25), "own/attach_amd64.dll": "MZ"}
    assert rejections(write_wheel(Path("dist"), "own", "1.0", files=files), parse_target(target)) == []


@pytest.mark.full
def test_a_program_in_a_pure_wheel_does_not_fit_another_cpu(compiled):
    wheel = write_wheel(Path("dist"), "own", "1.0", files={"own/program": compiled()})
    assert "is built for x86_64" in rejections(wheel, parse_target("debian12-aarch64"))[0]


@pytest.mark.full
@pytest.mark.parametrize("version", ["GLIBCXX_3.4.26", "CXXABI_1.3.12"])
def test_a_newer_libstdcxx_is_told_unless_the_wheel_brings_one(compiled, version):
    Path("versions").write_text(f"{version} {{ g; }};", encoding="utf-8")
    linking = ("-Wl,-soname,libstdc++.so.6", f"-Wl,--version-script={Path('versions').absolute()}")
    (library := Path("libstdc++.so.6").absolute()).write_bytes(compiled(code="void g(void) {}", options=linking))
    module = compiled(code="void g(void); void f(void) { g(); }", options=(library,))
    (reason,) = misfits("rhel8", module)
    assert f"needs a libstdc++ with {version}, and rhel8 has" in reason
    assert misfits("rhel9", module) == []
    assert misfits("rhel8", module, **{"own/libstdc++.so.6": library.read_bytes()}) == []


@pytest.mark.full
@pytest.mark.parametrize("server", ["debian12", "debian13"])
def test_an_executable_stack_is_told_where_the_real_loader_refuses_it(compiled, server):
    Path("plain.so").write_bytes(compiled())
    Path("stack.so").write_bytes(compiled(options=("-Wl,-z,execstack",)))
    load = "python3 -c 'import ctypes; ctypes.CDLL(\"./{}\")'"
    for name in ("plain.so", "stack.so"):
        fails = "cannot enable executable stack" in on_server(server, load.format(name), status=None)
        assert bool(misfits(server, Path(name).read_bytes())) == fails
    assert fails == (server == "debian13")
    on_server(server, "GLIBC_TUNABLES=glibc.rtld.execstack=2 " + load.format("stack.so"))


@pytest.mark.full
@pytest.mark.parametrize(
    ("page", "target", "fits"),
    [
        (4096, "rhel8-aarch64", False),
        (16384, "kylin10-aarch64", False),
        (65536, "rhel8-aarch64", True),
        (4096, "rhel9-aarch64", True),
    ],
)
def test_page_alignment(compiled, page, target, fits):
    module = for_arm(compiled(libc=False, options=(f"-Wl,-z,max-page-size={page}",)))
    found = [reason.partition(" ")[2] for reason in misfits(target, module)]
    assert found == ([] if fits else [f"is aligned for pages of {page} bytes, and {target} has 65536"])


@pytest.mark.full
def test_a_damaged_file_is_no_crash(compiled):
    whole, dice = compiled("libGL.so.1", code=NEEDS_2_25), random.Random(5)
    outcomes = set()
    for _ in range(300):
        content = bytearray(whole[: dice.choice([len(whole), dice.randrange(700, len(whole))])])
        for _ in range(4):
            content[dice.randrange(700)] = dice.randrange(256)
        outcomes.add(bool(misfits("centos7-py3.6", bytes(content))))
    assert outcomes == {True, False}


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_STORED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_any_part_of_a_member_in_any_order(method):
    dice = random.Random(1)
    content = b"".join(dice.randbytes(dice.randrange(40_000)) + bytes(dice.randrange(200_000)) for _ in range(30))
    content = content if method in (zipfile.ZIP_DEFLATED, zipfile.ZIP_STORED) else content[:200_000]
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        archive.writestr("a", content)
        archive.writestr("b", "after it")
    with zipfile.ZipFile(buffer) as archive:
        member = Member(io.BytesIO(buffer.getvalue()), archive.getinfo("a"))
        assert member.content() == content
        for offset in [*(dice.randrange(len(content)) for _ in range(60)), 0, len(content) - 1, len(content) + 9]:
            size = dice.choice([1, 64, 700_000])
            assert member.read(offset, size) == content[offset : offset + size]
