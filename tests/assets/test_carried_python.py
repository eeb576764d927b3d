"""A real Python, carried to servers that have none."""

import io
import os
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

from tests.assets.pythons import real_channel
from tests.assets.support import contents, write
from tests.support.manual import commands
from tests.support.roots import on_server
from tests.support.tools import program, run, wheelhouse
from tests.support.wine import wine, wine_command

pytestmark = pytest.mark.full

WORKS = """
import app, sqlite3, ssl, tkinter, zoneinfo
assert zoneinfo.ZoneInfo("Asia/Tokyo") and sqlite3.connect(":memory:") and tkinter.Tcl().eval("expr 1 + 1") == "2"
print("app", app.VERSION, len(ssl.create_default_context().get_ca_certs()))
"""


@pytest.fixture(autouse=True)
def _host(index, python_cache, monkeypatch):
    """conda-forge is the channel in a folder."""
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", Path.cwd().as_uri())
    Path("conda-forge").symlink_to(real_channel())
    index.add_tools()
    index.add("app", "1.0")
    write({"requirements.txt": "app\n", "works.py": WORKS})


def bundle(*arguments, target="debian12", version="3.12"):
    """Returns the command for the server."""
    done = wheelhouse("bundle", "app", "-t", target, "--with-python", version, *arguments)
    return done.stdout.splitlines()[-1].strip()


def test_the_manual_s_job_on_a_server_with_no_python(shell, index):
    first, install, second, update = commands("docs/jobs/bare-server.md")[:4]
    assert shell(first).splitlines()[-1].strip() == install.replace("app/env", "env")
    count = int(on_server("debian12-nopython", f"{install}; rm -r bundle; app/env/bin/python works.py").split()[-1])
    assert count > 100

    index.add("app", "2.0")
    write({"requirements.txt": "app>1\n"})
    shell(second)
    assert os.path.getsize("week2.tar") < 10**6
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=Company", "-keyout", "key", "-out", "ca"]
    run(program("openssl"), *request)
    company = "mkdir -p /etc/pki/tls/certs; cp ca /etc/pki/tls/certs/ca-bundle.crt"
    said = on_server("debian12-nopython", f"{update}; {company}; app/env/bin/python works.py")
    assert said.split()[-3:] == ["app", "2.0", str(count + 1)]

    assert "--base" in on_server("debian12-nopython", "sh week2/install.sh --venv /opt/env", status=1)
    script = "sh week2/install.sh --dry-run --venv /opt/env --base bundle.tar; echo left: $(ls -A /opt /tmp)"
    said = on_server("debian12-nopython", script)
    assert "Would install" in said and said.rstrip().endswith("left: /opt: /tmp:")


def test_volumes_a_damaged_python_and_a_killed_run():
    command = bundle("-o", "my bundle.tar", "--split", "30MB")
    unpack, _, install = command.rpartition(" && ")
    on_server("debian12-nopython", unpack)
    archive = next(Path("my bundle/python").iterdir())
    with archive.open("ab") as file:
        file.write(b"\0")
    assert "is damaged" in on_server("debian12-nopython", install, status=1) and not list(Path().glob("*python-*"))
    os.truncate(archive, archive.stat().st_size - 1)

    install = install.removesuffix("env") + """"it's 环境/env" --no-compile"""
    kill = f"setsid {install} & timeout 60 sh -c 'until ls */.wheelhouse-unp*/python 2>/dev/null; do sleep 0.05; done'"
    kill += "; kill -9 -$!; wait"
    said = on_server("debian12-nopython", f"{kill}; {install}; */env/bin/python works.py")
    assert "app 1.0" in said and len(os.listdir("it's 环境")) == 2


@pytest.mark.slow
def test_a_standalone_archive_and_the_move_from_it_to_a_newer_python():
    """The archive is conda's Python, laid out as python-build-standalone does it."""
    bundle("-o", "conda")
    spared = ("python/share/", "python/.wheelhouse", "python/lib/libpython", "python/lib/libstdc++")
    with (
        tarfile.open(next(Path("conda/python").iterdir()), "r|gz") as source,
        tarfile.open("cpython-install_only.tar", "w") as archive,
    ):
        for entry in (entry for entry in source if not entry.name.startswith(spared)):
            content = source.extractfile(entry) if entry.isfile() else None
            if content and "/_sysconfigdata__" in entry.name and entry.name.endswith(".py"):
                settings = content.read() + b"build_time_vars.update(CC='clang -pthread', LIBDIR='/install/lib')\n"
                entry.size, content = len(settings), io.BytesIO(settings)
            archive.addfile(entry, content)
    bundle("-o", "standalone", "--python-from", "cpython-install_only.tar")
    settings = """env/bin/python -c 'import sysconfig; print(*sysconfig.get_config_vars("CC", "LIBDIR"))'"""
    said = on_server("debian12-nopython", f"sh standalone/install.sh --venv=env --no-compile; {settings}")
    (first,) = Path().glob("wheelhouse-python-*")
    assert said.splitlines()[-1] == f"cc -pthread /trip/{first}/lib"
    os.chmod("env/pyvenv.cfg", 0o640)
    on_server("debian12-nopython", "sh conda/install.sh --venv env --check-import absent", status=1)
    assert str(first) in os.readlink("env/bin/python") + Path("env/pyvenv.cfg").read_text(encoding="utf-8")
    on_server("debian12-nopython", "sh conda/install.sh --venv env; sh conda/install.sh --venv env --rollback")
    assert str(first) in os.readlink("env/bin/python")
    said = on_server("debian12-nopython", f"sh conda/install.sh --venv env; rm -r {first}; env/bin/python works.py")
    assert "now runs on" in said and "app 1.0" in said and os.stat("env/pyvenv.cfg").st_mode & 0o777 == 0o640


@pytest.mark.parametrize("lost", ["lib/*/lib-dynload/_sqlite3*", "bin/python3.12"])
@pytest.mark.slow
def test_an_install_restores_a_lost_file(lost):
    bundle("-o", "b")
    install = "sh b/install.sh --venv env --no-compile"
    on_server("debian12-nopython", install)
    next(Path().glob(f"wheelhouse-python-*/{lost}")).unlink()
    said = on_server("debian12-nopython", f"{install}; {install}; {install} --history; env/bin/python works.py")
    assert said.count("Restored missing files of") == 1 and "repair: 1 python added" in said and "app 1.0" in said


@pytest.mark.slow
def test_windows():
    assert bundle("-o", "b", target="windows", version="3.13") == r"b\install.cmd --venv env"
    home = re.search(r'name=(.*)"', Path("b/install.cmd").read_text(encoding="utf-8"))[1]
    write({f"my app/{home}.unpacking-1/python/left by a killed run": ""})
    # Not read to the end: extrac32 starts Wine's desktop, which keeps the pipe open.
    command = wine_command("cmd", "/c", r"b\install.cmd", "--venv", r"my app\env", "--no-compile")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as first:
        assert first.wait(600) == 0, first.stdout.read1()
    bundle("-o", "delta", "--since", "b", target="windows", version="3.13")
    assert sum(map(len, contents("delta").values())) < 10**6
    shutil.rmtree("b")
    assert "Nothing changed" in wine("cmd", "/c", r"delta\install.cmd", "--venv", r"my app\env").stdout
    assert "app 1.0" in wine("my app/env/Scripts/python.exe", "works.py").stdout and len(os.listdir("my app")) == 2
    assert "--base" in wine("cmd", "/c", r"delta\install.cmd", "--venv", "env", status=1).stderr


@pytest.mark.slow
def test_an_environment_that_is_copied_or_moved_to_a_path_with_a_space():
    bundle("-o", "whole")
    bundle("-o", "delta", "--since", "whole")
    flags = "import shlex, sys, sysconfig\nwords = shlex.split(sysconfig.get_config_var('LDSHARED'))\n"
    flags += "assert f'-L{sys.base_prefix}/lib' in words, words"
    write({"flags.py": flags})
    script = """
        sh whole/install.sh --venv one/env --no-compile
        mkdir two && cp -a one/env two && sh delta/install.sh --venv two/env
        mv one "my app" && rm -r "my app"/wheelhouse-python-*
        sh whole/install.sh --venv "my app/env"
        "my app/env/bin/python" flags.py && "my app/env/bin/python" works.py
    """
    assert "app 1.0" in on_server("debian12-nopython", script)
    assert "sha256" in on_server("debian12", "sh delta/install.sh --verify")
