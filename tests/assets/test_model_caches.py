"""Models and variables beside the user's own, in several environments, and from hubs that differ."""

import json
from pathlib import Path

import pytest

from tests.assets.hub import Hub
from tests.assets.support import write
from tests.assets.test_models import in_environment, install, items
from tests.support.tools import python, run, target_of, wheelhouse
from wheelhouse.auditing.subjects.usual_hooks import is_usual_hook

pytestmark = pytest.mark.full


def loading(*names, first="pass"):
    return (
        f"import os; {first}; from huggingface_hub import hf_hub_download as get, snapshot_download as whole\n"
        f"for name in {names!r}: print(open(get(name, 'w')).read(), open(whole(name) + '/w').read(), end=' ')"
    )


def put_in_cache(cache, name, weights):
    write({"refs/main": "a" * 40, f"snapshots/{'a' * 40}/w": weights}, Path(cache, f"models--acme--{name}"))


def test_both_caches_load_and_the_user_s_choice_comes_first(hub):
    hub.push("acme/tiny", {"w": b"bundled"})
    hub.push("acme/old", {"w": b"v1"}, ref="v1")
    wheelhouse("bundle", "--model", "acme/tiny", "--model", "acme/old@v1", "-o", "b")
    install("b", "--venv", "env")
    assert in_environment(loading("acme/tiny", "acme/old")) == "bundled bundled v1 v1"
    for name in ("tiny", "old", "mine"):
        put_in_cache("nobody/.cache/huggingface/hub", name, "home")
    assert in_environment(loading("acme/tiny", "acme/old", "acme/mine")) == "bundled bundled" + " home" * 4
    put_in_cache("scratch/hub", "tiny", "scratch")
    chosen = loading("acme/tiny", "acme/old", first="os.environ['HF_HOME'] = 'scratch'")
    assert in_environment(chosen) == "scratch scratch v1 v1"


def test_a_tag_keeps_main_until_sync_removes_that(hub):
    hub.push("acme/tiny", {"w": b"new"})
    hub.push("acme/tiny", {"w": b"old"}, ref="v1")
    for name, model in (("service", "acme/tiny"), ("baseline", "acme/tiny@v1")):
        wheelhouse("bundle", "--model", model, "-o", name)
        said = install(name, "--venv", "env").stdout
    assert "by name and revision: v1" in said and in_environment(loading("acme/tiny")) == "new new"
    install("baseline", "--venv", "env", "--sync")
    assert in_environment(loading("acme/tiny")) == "old old"


@pytest.mark.slow
def test_environments_share_a_cache_and_keep_it_for_later_bundles(hub):
    for name in ("one", "two"):
        hub.push(f"acme/{name}", {"w": name.encode()})
    wheelhouse("bundle", "--model", "acme/one", "-o", "week1")
    wheelhouse("bundle", "--model", "acme/two", "--since", "week1", "--add", "-o", "week2")
    for env in ("env", "other"):
        install("week1", "--venv", env, "--models-to", "big disk")
    install("week2", "--venv", "env")
    assert not list(Path("env").rglob("w")) and len(list(Path("big disk").glob("models--*/snapshots/*/w"))) == 2
    assert in_environment(loading("acme/one", "acme/two")) == "one one two two"
    install("week2", "--venv", "env", "--rollback")
    assert [path.name for path in Path("big disk").glob("models--*")] == ["models--acme--one"]
    assert "need an environment" in install("week1", "--files-to", "x", "--models-to", "y", status=2).stderr


@pytest.mark.parametrize("version", ["2.7", "3.11"])
def test_another_environment_replaces_our_variables_and_keeps_the_user_s(index, version):
    index.add_tools()
    index.add("app", "1.0")
    for name, variables in (("lab", ["APP_DATA", "ONLY_LAB"]), ("step", ["APP_DATA"])):
        tables = [f'[[files]]\npath = "{name}-{one}"\nvariable = "{one}"\n' for one in variables]
        write({"wheelhouse.toml": "".join(tables), **{f"{name}-{one}/a": name for one in variables}})
        wheelhouse("bundle", "app", "-t", target_of(python(version)), "-o", f"{name}-bundle")
        run(python(version), f"{name}-bundle/install.py", "--venv", name, "--no-compile")
    asked = "import os; print(os.path.basename(os.environ['APP_DATA']) + os.environ.get('ONLY_LAB', ''))"

    def from_lab(command, **env):
        return run("lab/bin/python", "-c", f"import subprocess; subprocess.call({command!r})", env=env).stdout.strip()

    assert from_lab(["step/bin/python", "-c", asked]) == "step-APP_DATA"
    assert from_lab(["step/bin/python", "-c", asked], APP_DATA="mine") == "mine"
    assert from_lab(["sh", "-c", "echo $APP_DATA"]).endswith("/lab-APP_DATA")
    said = run(python(version), "step-bundle/install.py", "--venv", "lab").stderr
    assert "/lab-APP_DATA, and" in said and "/step-APP_DATA." in said


def test_the_tree_the_code_and_the_hub_that_is_named(hub):
    config = json.dumps({"auto_map": {"AutoTokenizer": [None, "acme/code--words.Fast"], "AutoModel": "own.Net"}})
    files = {"a": b"", "b": b"", "tokenizer_config.json": config.encode()}
    hub.push("acme/tiny", files)
    hub.push("acme/code", {"words.py": b"", "model.safetensors": b"large"})
    hub.summary_size = 1
    wheelhouse("bundle", "--model", "acme/tiny", "-o", "b")
    assert [item["destination"] for item in items("b")] == [*files, "words.py"]
    with Hub() as company:
        company.has_tree = False
        commit = company.push("acme/tiny", {"a": b"company"})
        wheelhouse("bundle", "--model", "acme/tiny", "-o", "c", env={"HF_ENDPOINT": company.root})
    assert [item["version"] for item in items("c")] == [commit]


def test_variables_of_a_base_environment_and_of_a_moved_folder(index):
    def bundle(name, *variables):
        entries = (f'[[files]]\npath = "{name}-{one}"\nvariable = "{one}"\n' for one in variables)
        write({"wheelhouse.toml": "".join(entries), **{f"{name}-{one}/owner": name for one in variables}})
        wheelhouse("bundle", "-o", name)

    bundle("lower", "FIRST", "SECOND")
    bundle("upper", "SECOND")
    install("lower", "--venv", "base")
    install("upper", "--venv", "env", "--python", "base/bin/python", "--system-site-packages")
    look = "import os; print(*(open(os.environ[name] + '/owner').read() for name in ('FIRST', 'SECOND')))"
    assert in_environment(look) == "lower upper"
    install("lower", "--target", "layer")
    Path("layer").rename("moved")
    assert in_environment(f"import site; site.addsitedir('moved'); {look}") == "lower lower"
    hooks = [*Path("moved").glob("*.pth"), *Path("env").glob("lib/*/site-packages/wheelhouse-SECOND.pth")]
    assert [is_usual_hook(hook.read_text(encoding="utf-8").strip()) for hook in hooks] == [True] * 3
