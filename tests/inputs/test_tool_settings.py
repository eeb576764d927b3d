"""The settings of uv, Poetry, PDM, Pipenv and pip that say where a package comes from, and in which form."""

import base64
import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.inputs.jobs import LINUX, WINDOWS, locked, read, refusal, write
from tests.inputs.save_locks import ADDRESS, SAVED, copy, stock
from tests.support.index import Index
from wheelhouse.errors import ResolutionError
from wheelhouse.job import input_settings

PROJECT = '[project]\nname = "app"\nversion = "1"\ndependencies = ["acme"]\n'
PASSWORD = "p@ss/w%41rd#"
UV = '[[tool.uv.index]]\nname = "my-own"\nurl = "URL"\n'
POETRY = '[[tool.poetry.source]]\nname = "my-own"\nurl = "URL"\n'
PDM = '[[tool.pdm.source]]\nname = "my-own"\nurl = "URL"\ninclude_packages = ["acme"]\n'
PIPFILE = '[[source]]\nname = "my-own"\nurl = "URL"\n[packages]\nacme = "*"\n'


@pytest.fixture(autouse=True)
def _own_home(monkeypatch, tmp_path):
    monkeypatch.delenv("UV_DEFAULT_INDEX")
    monkeypatch.delenv("UV_NO_CONFIG")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))


@pytest.fixture
def private(index):
    """With acme 1, of which the default index has a namesake."""
    index.add("acme", "9")
    with Index() as running:
        running.add("acme", "1")
        yield running


@pytest.mark.parametrize(
    ("text", "prefix", "files"),
    [
        (PROJECT + UV, "UV_INDEX_MY_OWN", {}),
        (PROJECT + POETRY, "POETRY_HTTP_BASIC_MY_OWN", {}),
        (PROJECT + POETRY, "", {"config/pypoetry/auth.toml": "[http-basic.my-own]"}),
        (PROJECT + PDM, "", {"pdm.toml": "[pypi.my-own]"}),
        (PROJECT + PDM + 'username = "${OWN_USERNAME}"\npassword = "${OWN_PASSWORD}"', "OWN", {}),
        (PROJECT + PDM.replace("URL", "http://${OWN_USERNAME}:${OWN_PASSWORD}@HOST"), "OWN", {}),
        (PIPFILE.replace("URL", "http://$OWN_USERNAME:'${OWN_PASSWORD}'@HOST"), "OWN", {}),
    ],
)
def test_each_tools_credentials(private, monkeypatch, text, prefix, files):
    header = "Basic " + base64.b64encode(f"builder:{PASSWORD}".encode()).decode()
    private.intercept = lambda request: request.headers.get("Authorization") != header and request.answer(401)
    monkeypatch.setenv(f"{prefix}_USERNAME", "builder")
    monkeypatch.setenv(f"{prefix}_PASSWORD", PASSWORD)
    for name, table in files.items():
        write(name, f'{table}\nusername = "builder"\npassword = "{PASSWORD}"')
    name = "Pipfile" if "[packages]" in text else "pyproject.toml"
    write(name, text.replace("URL", private.url).replace("HOST", private.url.removeprefix("http://")))
    assert locked(name) == ["acme-1"]
    with open(f"out/pylock.{LINUX}.toml", encoding="utf-8") as lock:
        assert "builder" not in lock.read()


def test_the_credentials_for_a_lock(index, monkeypatch):
    stock(index)
    header = "Basic " + base64.b64encode(b"builder:secret").decode()
    index.intercept = lambda request: request.headers.get("Authorization") != header and request.answer(401)
    for prefix, files in (("UV_INDEX_OWN", "uv/*"), ("POETRY_HTTP_BASIC_OWN", "poetry/poetry.lock")):
        monkeypatch.setenv(f"{prefix}_USERNAME", "builder")
        monkeypatch.setenv(f"{prefix}_PASSWORD", "secret")
        copy(SAVED.glob(files), Path(prefix), ADDRESS, index.root)
        assert "web-1.0" in locked(*Path(prefix).glob("*.lock"), no_cache_dir=True)[0]


def test_an_index_that_answers_403_may_be_replaced_by_the_jobs(private, index):
    text = PROJECT + UV.replace("URL", private.url) + "default = true\nignore-error-codes = [403]"
    assert [*map(str, read(write("pyproject.toml", text))[0].options.missing_if_403)] == [private.url]
    assert locked("pyproject.toml", index_url=index.url) == ["acme-9"]


def test_an_index_in_a_table_that_is_not_read_is_told():
    (warning,) = read(write("pyproject.toml", PROJECT + '[tool.uv.pip]\nindex-url = "https://example.com"'))[1]
    assert "tool.uv.pip.index-url is not read" in warning


def test_the_users_own_uv_toml_holds_for_a_project_of_uvs(private):
    write("config/uv/uv.toml", f'[[index]]\nurl = "{private.url}"')
    assert locked(write("pyproject.toml", PROJECT)) == ["acme-9"]
    assert locked(write("pyproject.toml", PROJECT + "[tool.uv]")) == ["acme-1"]
    assert not read("pyproject.toml", isolated=True, index_url="https://example.com")[0].options.extra_index_urls


def test_poetrys_primary_source_switches_the_public_index_off_unless_the_job_names_one(private, index):
    index.add("web", "1")
    write("pyproject.toml", PROJECT.replace('"acme"', '"acme", "web"') + POETRY.replace("URL", private.url))
    with pytest.raises(ResolutionError, match="web was not found in any index"):
        locked("pyproject.toml")
    assert locked("pyproject.toml", index_url=index.url) == ["acme-1 web-1"]


def test_an_explicit_default_index_of_uvs_serves_only_what_is_tied_to_it(private):
    text = PROJECT + UV.replace("URL", private.url) + "explicit = true\ndefault = true\n"
    assert locked(write("pyproject.toml", text + '[tool.uv.sources]\nacme = {index = "my-own"}')) == ["acme-1"]
    with pytest.raises(ResolutionError, match="acme was not found in any index"):
        locked(write("pyproject.toml", text))


@pytest.mark.parametrize(
    "rest",
    [
        POETRY + '[[tool.poetry.source]]\nname = "PyPI"\npriority = "explicit"\n'
        '[tool.poetry.dependencies]\nacme = {source = "pypi"}',
        UV + '[[tool.uv.index]]\nname = "public"\nurl = "https://example.com/simple"\nexplicit = true\n'
        '[tool.uv.sources]\nacme = {index = "public"}',
    ],
)
def test_a_package_tied_to_the_public_index_comes_from_pips_mirror_of_it(private, monkeypatch, rest):
    monkeypatch.setattr(input_settings, "_default_index", lambda: "example.com/simple")
    assert locked(write("pyproject.toml", PROJECT + rest.replace("URL", private.url))) == ["acme-9"]


@pytest.mark.parametrize(
    ("rest", "named"),
    [
        (UV + 'proxy-for = "other"', "proxy-for"),
        (UV + 'format = "new"', "format"),
        ('[tool.uv]\nindex-strategy = "new"', "index-strategy"),
        ("[tool.uv]\nindex-order = 1", "index-order"),
        ('[tool.uv.sources]\nacme = {git = "https://example.com/a", lfs = true}', "lfs"),
        ('[tool.uv.sources]\nacme = {index = "absent"}', "absent"),
        ('[tool.uv.sources]\nacme = {registry = "a"}', "acme"),
        ("[tool.uv.sources]\nacme = {workspace = true}", "no member"),
        (POETRY + 'priority = "new"', "priority"),
        ('[tool.poetry.dependencies]\nacme = {repository = "a"}', "repository"),
        (PDM + 'only_packages = ["a"]', "only_packages"),
    ],
)
def test_a_setting_on_sources_that_is_not_understood_is_an_error(rest, named):
    write("pyproject.toml", PROJECT + rest.replace("URL", "https://example.com/own"))
    assert named in "\n".join(refusal("pyproject.toml"))
    assert named in "\n".join(refusal(requirements=["."]))


def test_a_setting_on_versions_that_is_not_applied_is_told():
    (warning,) = read(write("pyproject.toml", PROJECT + '[tool.uv]\nresolution = "lowest"'))[1]
    assert warning.startswith("pyproject.toml:6: resolution is not applied")


def test_an_override_of_uvs_drops_a_dependency_where_its_marker_does_not_hold(index):
    index.add("acme", "1", ["gpu"])
    index.add("gpu", "1")
    write("pyproject.toml", PROJECT + """[tool.uv]\noverride-dependencies = ["gpu; sys_platform == 'linux'"]""")
    assert locked("pyproject.toml", targets=[LINUX, WINDOWS]) == ["acme-1 gpu-1", "acme-1"]


@pytest.mark.parametrize(
    "rest",
    [
        '[tool.uv]\nexclude-newer = "1 week"',
        '[tool.uv]\nexclude-newer = "P7D"',
        '[tool.pdm.resolution]\nexclude-newer = "7d"',
        "",
    ],
)
def test_a_cut_off_of_some_days(rest, monkeypatch):
    monkeypatch.setenv("PIP_UPLOADED_PRIOR_TO", "P30D" if rest else "P7D")
    cutoff = read(write("pyproject.toml", PROJECT + rest))[0].options.exclude_newer
    assert abs(datetime.now(UTC) - timedelta(days=7) - cutoff) < timedelta(hours=1)


def test_pips_binary_settings_hold_unless_the_job_says_the_opposite(monkeypatch):
    monkeypatch.setenv("PIP_ONLY_BINARY", ":all:,My_Lib")
    assert read(requirements=["a"])[0].options.only_binary == (":all:", "my-lib")
    assert read(requirements=["a"], no_binary=["my-lib"])[0].options.only_binary == (":all:",)
    assert read(write("r.txt", "--no-binary :all:\na"))[0].options.only_binary == ("my-lib",)
    assert read(requirements=["a"], isolated=True, no_index=True)[0].options.only_binary == ()


def test_what_pipenv_never_locks_is_taken_from_the_index(index):
    digest = index.files[index.add("server", "1", ["setuptools"])].sha256
    index.add("setuptools", "70")
    lock = {"_meta": {}, "default": {"server": {"version": "==1", "hashes": [f"sha256:{digest}"]}}}
    assert locked(write("Pipfile.lock", json.dumps(lock))) == ["server-1 setuptools-70"]


@pytest.mark.parametrize(
    "rest",
    [
        '[tool.uv]\n[project.optional-dependencies]\nx = ["acme @ WHEEL"]',
        '[tool.pdm]\n[dependency-groups]\ndev = ["acme @ WHEEL"]',
        '[project.optional-dependencies]\nx = ["acme"]\n[tool.uv.sources]\nacme = [{index = "my-own", extra = "x"}]\n'
        + UV
        + "explicit = true",
    ],
)
def test_a_place_that_only_an_unchosen_list_states_holds_all_the_same(private, rest):
    wheel = f"{private.root}/files/{next(iter(private.files))}"
    write("pyproject.toml", PROJECT + rest.replace("URL", private.url).replace("WHEEL", wheel))
    assert locked("pyproject.toml") == ["acme-1"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pyproject.toml", PROJECT + UV + "default = true"),
        ("pyproject.toml", PROJECT + '[[tool.pdm.source]]\nname = "pypi"\nurl = "URL"'),
        ("Pipfile", PIPFILE),
    ],
)
def test_a_projects_main_index_goes_before_pips_extra_one(private, index, monkeypatch, name, text):
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", index.url)
    assert locked(write(name, text.replace("URL", private.url))) == ["acme-1"]


def test_uvs_settings_hold_for_a_script_beside_them_and_are_named_where_they_do_not(private, monkeypatch):
    monkeypatch.setenv("UV_INDEX", private.url)
    assert "indexes in uv's variables are not used" in read(write("pyproject.toml", PROJECT))[1][0]
    monkeypatch.delenv("UV_INDEX")
    write("uv.toml", f'[[index]]\nurl = "{private.url}"')
    assert locked(write("job.py", '# /// script\n# dependencies = ["acme"]\n# ///\n')) == ["acme-1"]
