"""If pip works on this host, wheelhouse does."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

from tests.index.driving import Heard, settle, versions
from tests.inputs.jobs import read
from tests.support.tools import run, wheelhouse
from tests.support.wheels import write_wheel
from wheelhouse.errors import InputError, UsageError
from wheelhouse.job import pip_config
from wheelhouse.model.url import Url


def write(path, text, encoding="utf-8"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding=encoding)
    return str(Path(path).absolute())


@pytest.fixture
def configure(monkeypatch):
    """Makes the text the one file of pip's that is read."""
    monkeypatch.delenv("PIP_INDEX_URL")

    def apply(text, encoding="utf-8"):
        path = Path(write("pip.conf", text, encoding))
        monkeypatch.setattr(pip_config, "_config_files", lambda: [path])

    return apply


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_setting_is_read(configure, encoding):
    configure(
        "[global]\nindex_url = https://a.example.com/simple\ndefault-timeout = 60\nretries = 0\n"
        "extra-index-url =\n  https://b.example.com/x%20y\n  https://c.example.com/\n"
        "trusted-host = B.example.com c.example.com:8443\ncert = ca.pem\nclient-cert = me.pem\n"
        "proxy = proxy.example.com:3128\n[install]\nconstraint = a.txt b.txt\nfind-links = https://d.example.com/l\n",
        encoding,
    )
    found = settle({"extra_index_urls": ["https://e.example.com"]}, Heard())
    assert [str(url)[8] for url in found.indexes] == ["e", "b", "c", "a"]
    assert (found.timeout, found.retries, found.cert, found.client_cert) == (60, 0, Path("ca.pem"), Path("me.pem"))
    assert [*map(str, (found.proxy, *found.find_links))] == ["http://proxy.example.com:3128", "https://d.example.com/l"]
    assert found.trusts(("https", "b.example.com", 443))
    assert not found.trusts(("https", "c.example.com", 443))
    assert pip_config.constraint_files() == ["a.txt", "b.txt"]


@pytest.mark.skipif(sys.platform != "linux", reason="the folders are Linux's")
@pytest.mark.parametrize("chosen", [False, True])
def test_files_and_sections_rank_as_they_do_in_pip(monkeypatch, chosen):
    monkeypatch.setenv("XDG_CONFIG_DIRS", str(Path("xdg").absolute()))
    write("xdg/pip/pip.conf", "[global]\ntimeout = 1\nretries = 1\n[download]\ncert = system\n")
    write("home/.pip/pip.conf", "[global]\ntimeout = 2\nproxy = legacy\nclient-cert = legacy\n")
    write("home/.config/pip/pip.conf", "[global]\ntimeout = 3\ncert = user\nclient-cert =\n")
    monkeypatch.delenv("PIP_CONFIG_FILE")
    if chosen:
        monkeypatch.setenv("PIP_CONFIG_FILE", write("chosen.conf", "[global]\nretries = 4\n"))
    else:
        monkeypatch.setenv("PIP_RETRIES", "9")
    code = (
        "from pip._internal.commands import create_command as c; o = c('download').parse_args([])[0];"
        "print((o.timeout, o.retries, o.cert, o.proxy or None, o.client_cert))"
    )
    found = settle({}, Heard())
    ours = (found.timeout, found.retries, str(found.cert), found.proxy and found.proxy.host, found.client_cert)
    assert ours == ast.literal_eval(run(sys.executable, "-c", code).stdout)
    assert ours[:3] == ((1, 4, "system") if chosen else (3, 9, "system"))


def test_the_default_index_is_pips_own_and_costs_no_process(configure, monkeypatch):
    configure("")
    code = "from pip._internal.models.index import PyPI; print(PyPI.simple_url)"
    expected = run(sys.executable, "-c", code).stdout.strip().rstrip("/") + "/"
    monkeypatch.delattr(subprocess, "Popen")
    assert settle({}, Heard()).indexes == (Url(expected),)


def test_isolated_ignores_them_all(configure, monkeypatch):
    configure("[global]\nextra-index-url = https://b.example.com/\nconstraint = c.txt\n")
    monkeypatch.setenv("PIP_TIMEOUT", "1")
    found = settle({"isolated": True, "index_url": "https://a.example.com/"}, Heard())
    assert (found.indexes, found.timeout) == ((Url("https://a.example.com/"),), 15)
    assert read(requirements=["a"], isolated=True, no_index=True)[0].request.constraints == ()


def test_verbose_names_each_source(index, monkeypatch):
    index.add("app", "1.0")
    monkeypatch.setenv("PIP_CONFIG_FILE", path := write("pip.conf", "[global]\ntimeout = 9\n"))
    said = wheelhouse("lock", "app", "-o", "locks", "-v", "--retries", "0").stderr
    assert f"index-url: {index.url} (from PIP_INDEX_URL)" in said
    assert f"timeout: 9 (from {path} [global])" in said
    assert "retries: 0 (from the options)" in said


def test_a_folder_that_pip_would_skip_is_skipped(monkeypatch):
    write_wheel(Path("here"), "app", "1.0")
    monkeypatch.setenv("PIP_FIND_LINKS", "gone here")
    monkeypatch.setenv("PIP_NO_INDEX", "yes")
    heard = Heard()
    assert versions("app", observer=heard) == {"app": "1.0"}
    assert heard.warnings == ["find-links gone (from PIP_FIND_LINKS) does not exist, and is skipped"]


def test_all_bad_settings_are_named_at_once(monkeypatch):
    monkeypatch.setenv("PIP_TIMEOUT", "soon")
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", "ftp://me:hunter2@example.com https://me:hun/ter2@example.com/")
    with pytest.raises(UsageError) as caught:
        settle({"index_for": ["app"], "offline": True, "refresh": True}, Heard())
    assert len(caught.value.problems) == 5
    assert "timeout soon (from PIP_TIMEOUT)" in str(caught.value)
    assert "ter2" not in str(caught.value)


def test_a_broken_file_is_named_but_not_quoted(configure):
    configure("index-url = https://me:hunter2@example.com/\n")
    with pytest.raises(InputError, match=r"pip\.conf:1") as caught:
        settle({}, Heard())
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(("trusted", "count"), [((), 1), (["a.example.com"], 0)])
def test_plain_http_is_warned_of(trusted, count):
    heard = Heard()
    settle({"index_url": "http://a.example.com/", "trusted_hosts": trusted}, heard)
    assert len(heard.warnings) == count
