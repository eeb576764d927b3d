import importlib.util
import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from tests.assets.support import contents, write
from tests.support.manual import commands
from tests.support.tools import ROOT, air_gap, python, run, wheelhouse
from wheelhouse.assets.models.weights import chosen_files

WEIGHTS = bytes(range(256)) * 4000
TINY = {"config.json": b"{}", "model.safetensors": WEIGHTS, "pytorch_model.bin": b"old", "onnx/model.onnx": b"onnx"}
LOAD = "from huggingface_hub import hf_hub_download as get; print(open(get('acme/tiny', 'config.json')).read())"


def install(bundle, *arguments, status=0):
    return run(*air_gap(), sys.executable, f"{bundle}/install.py", *arguments, status=status)


def in_environment(code, *settings, env="env", status=0):
    """With the real client, no network, an empty HOME and no variable but these."""
    found = Path(importlib.util.find_spec("huggingface_hub").origin).parents[1]
    clean = ["env", "-i", f"HOME={os.path.abspath('nobody')}", f"PYTHONPATH={found}"]
    return run(*air_gap(), *clean, *settings, f"{env}/bin/python", "-c", code, status=status).stdout.strip()


def items(bundle):
    return json.loads(Path(bundle, "manifest.json").read_bytes())["cargo"]["items"]


@pytest.mark.full
def test_a_model_loads_by_name_and_next_week_only_what_changed_crosses(hub):
    first = hub.push("acme/tiny", TINY)
    made = wheelhouse("bundle", "--model", "acme/tiny", "-o", "one")
    assert f"Model acme/tiny at {first[:12]}: 2 files, 1.0 MB, licence apache-2.0" in made.stdout
    assert made.stdout.endswith("install.py --venv env\n") and "%|" not in made.stderr and len(hub.api_calls) == 2
    assert "acme/tiny would load" in install("one", "--venv", "env", "--dry-run").stdout and not Path("env").exists()
    assert "warning: HF_HOME is set in this shell" in install("one", "--venv", "env").stderr
    assert in_environment(LOAD) == "{}"
    assert json.loads(install("one", "--venv", "env", "--format", "json").stdout)["changed"] is False

    asked = "import os; print(os.environ.get('HF_HUB_CACHE'), os.environ.get('HF_HUB_OFFLINE'))"
    assert in_environment(asked, "HF_HOME=mine", "HF_HUB_OFFLINE=0") == "None 0"
    assert in_environment(asked, "HF_HUB_CACHE=mine", "HF_ENDPOINT=http://hub.example.com") == "mine None"

    second = hub.push("acme/tiny", {**TINY, "config.json": b"[]"})
    wheelhouse("bundle", "--model", "acme/tiny", "--since", "one", "-o", "same", "--no-cache-dir")
    assert {item["version"] for item in items("same")} == {first}
    wheelhouse("bundle", "--model", "acme/tiny", "--since", "one", "--upgrade", "-o", "two")
    assert not list(Path("two").rglob("*.safetensors"))
    shutil.rmtree("one")
    install("two", "--venv", "env")
    old, new = (next(Path("env").rglob(f"{commit}/model.safetensors")) for commit in (first, second))
    assert new.read_bytes() == WEIGHTS and new.samefile(old)
    os.rename("env", "moved")
    assert in_environment(LOAD, env="moved") == "[]"
    assert "--base" in install("two", "--venv", "fresh", status=1).stderr and not Path("fresh").exists()


@pytest.mark.full
def test_a_revision_and_patterns_from_the_settings_file(hub):
    hub.push("acme/tiny", {"config.json": b"main"})
    hub.push("acme/tiny", TINY, ref="refs/pr/1", licence="")
    write({"wheelhouse.toml": '[[models]]\nname = "acme/tiny@refs/pr/1"\ninclude = ["*.json", "onnx/"]\n'})
    assert "licence not stated" in wheelhouse("bundle", "-o", "b").stdout
    assert [item["destination"] for item in items("b")] == ["config.json", "onnx/model.onnx"]
    hub.log.clear()
    wheelhouse("bundle", "--offline", "-o", "again")
    assert contents("again") == contents("b") and not hub.log
    install("b", "--venv", "env")
    assert in_environment(f"{LOAD}; get('acme/tiny', 'config.json', revision='refs/pr/1')") == "{}"


@pytest.mark.full
def test_gated_and_missing_models_are_explained_together(hub):
    hub.push("acme/tiny", TINY)
    hub.gated.add("acme/tiny")
    said = wheelhouse("bundle", "--model", "acme/tiyn", "--model", "acme/tiny@v9", "-o", "b", status=1).stderr
    assert "the model acme/tiyn was not found" in said and "acme/tiny has no revision v9" in said
    said = wheelhouse("bundle", "--model", "acme/tiny", "-o", "b", status=1).stderr
    assert said.count("acme/tiny is gated") == 1 and "HF_TOKEN" in said and not Path("b").exists()
    wheelhouse("bundle", "--model", "acme/tiny", "-o", "b", env={"HF_TOKEN": "hf_dummy"})
    assert not any(b"hf_dummy" in content for content in contents("b").values())


def test_a_name_that_is_no_model_is_refused_before_any_request(hub):
    said = wheelhouse("bundle", "--model", "a/b/c", "--model", "a/b@../x", "-o", "b", status=2).stderr
    assert said.count("write it as OWNER/NAME") == 2 and not hub.log


@pytest.mark.full
def test_hub_urls_are_pinned_to_a_commit_with_one_listing_of_each_repository(hub):
    rows = {f"train/{number}.csv": b"%d" % number for number in range(20)}
    commit = hub.push("datasets/acme/rows", {**rows, "train/deep/a.csv": b"a", "README.md": b"r"})
    hub.push("acme/tiny", TINY, ref="v1")
    job = ["bundle", "--file", "hf://datasets/acme/rows/train/*.csv", "--file", "hf://acme/tiny@v1/config.json"]
    wheelhouse(*job, "--file", "hf://acme/tiny@v1/onnx/", "-o", "b")
    assert len(hub.api_calls) <= 6
    assert {item["destination"] for item in items("b")} == {*rows, "config.json", "onnx/model.onnx"}
    assert items("b")[0]["sources"] == [f"hf://datasets/acme/rows@{commit}/train/0.csv"]
    hub.push("datasets/acme/rows", {"train/new.csv": b"new"})
    wheelhouse(*job, "-o", "b", "--no-cache-dir")
    assert {item["destination"] for item in items("b")} == {*rows, "config.json"}


@pytest.mark.parametrize(
    ("kept", "dropped"),
    [
        (
            "config.json model.safetensors 2_Dense/pytorch_model.bin vocab.txt",
            "pytorch_model.bin tf_model.h5 rust_model.ot flax_model.msgpack onnx/model.onnx onnx/config.json"
            " openvino/openvino_model.bin 64-8bits.tflite coreml/a.mlpackage/Data/weight.bin",
        ),
        (
            "model-00001-of-00002.safetensors model-00002-of-00002.safetensors model.safetensors.index.json",
            "pytorch_model-00001-of-00002.bin pytorch_model.bin.index.json consolidated.safetensors original/a.pth",
        ),
        ("pytorch_model.bin spiece.model sentencepiece.bpe.model voices/af.pt", "tf_model.h5"),
        ("diffusion_pytorch_model.bin", "diffusion_pytorch_model.fp16.safetensors"),
        ("adapter_model.safetensors pytorch_model.bin", "adapter_model.bin tf_model.h5"),
        ("model.safetensors vocoder_model.pt embedding.ckpt vad.onnx", "pytorch_model.bin model.onnx tiny-q4.gguf"),
        ("unet/diffusion_pytorch_model.bin", "unet/diffusion_flax_model.msgpack"),
        ("config.json onnx/model.onnx onnx/model.onnx_data", ""),
        (
            "model_index.json unet/diffusion_pytorch_model.safetensors vae/diffusion_pytorch_model.fp16.safetensors",
            "v1-5.safetensors v1-5.ckpt unet/diffusion_pytorch_model.fp16.safetensors unet/diffusion_pytorch_model.bin",
        ),
    ],
)
def test_one_format_of_weights_is_chosen(kept, dropped):
    assert chosen_files([*dropped.split(), *kept.split()], (), ()) == kept.split()


def test_excluding_a_format_brings_the_next():
    assert chosen_files(TINY, (), ["*.safetensors"]) == ["config.json", "pytorch_model.bin"]


TRAIN = """
import os, pathlib, torch
model = pathlib.Path(os.environ["HF_HUB_CACHE"], "models--sentence-transformers--all-MiniLM-L6-v2")
weights = model / "snapshots" / (model / "refs/main").read_text() / "model.safetensors"
print(torch.VERSION, weights.stat().st_size, os.listdir(os.environ["NLTK_DATA"]))
"""


@pytest.mark.full
def test_the_manual_s_training_job(hub, index, shell):
    page = (ROOT / "docs/jobs/training.md").read_text(encoding="utf-8")
    requirements, settings = re.findall(r"(?s)```(?:toml)?\n(--extra.*?|\[\[files.*?)```", page)
    index.add_tools()
    for name in ("torch", "sentence-transformers", "nltk"):
        index.add(name, "3.0")
    hub.add("torch", "2.5+cpu")
    hub.push("sentence-transformers/all-MiniLM-L6-v2", TINY)
    requirements = re.sub(r"https://\S+", hub.url, requirements)
    write({"requirements.txt": requirements, "wheelhouse.toml": settings, "nltk_data/a": "", "train.py": TRAIN})
    os.remove("bin/python3")
    os.symlink(python("3.11"), "bin/python3")
    bundle, *others = commands("docs/jobs/training.md")[:4]
    shell(bundle)
    assert [shell(f"unset HF_HOME; {command}") for command in others][-1] == f"2.5+cpu {len(WEIGHTS)} ['a']\n"


@pytest.mark.full
def test_weights_that_differ_from_the_hubs_own_hash_are_refused(hub):
    hub.push("acme/tiny", TINY)

    def swap_weights(request):
        is_weights = request.path.endswith("/model.safetensors")
        if is_weights:
            request.answer(200, bytes(len(WEIGHTS) - 1) + b"x", {"ETag": '"other"', "X-Repo-Commit": "0" * 40})
        return is_weights

    hub.intercept = lambda request: swap_weights(request) or hub.serve(request) or True
    assert "sha256:" in wheelhouse("bundle", "--model", "acme/tiny", "-o", "out", status=1).stderr
    assert not Path("out").exists()
