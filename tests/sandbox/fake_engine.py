"""Stands for podman and docker. It takes only what both document, and runs containers with bubblewrap.

Images are folders in $ENGINE_HOME/images, and those that can be pulled are in $ENGINE_HOME/registry.
"""

# ruff: noqa: T201
import argparse
import csv
import os
import shutil
import sys
import tarfile
from pathlib import Path

HOME = Path(os.environ["ENGINE_HOME"])


def image(name, store="images"):
    return HOME / store / name.replace("/", "_")


def arguments():
    parser = argparse.ArgumentParser(allow_abbrev=False)
    verbs = parser.add_subparsers(dest="verb", required=True)

    def verb(name, *positional, switches=(), values=()):
        added = verbs.add_parser(name, allow_abbrev=False)
        for word in positional:
            added.add_argument(word)
        for flag in switches:
            added.add_argument(flag, action="store_true")
        for flag in values:
            added.add_argument(flag, action="append", default=[])

    verb("image", "inspect", "image", values=["--format"])
    verb("pull", "image")
    verb("load", values=["--input"])
    verb("import", "file", "image", values=["--change"])
    verb("create", "image", values=["--entrypoint", "--name"])
    verb("export", "container", values=["--output"])
    verb("rm", "container", switches=["--force", "--volumes"])
    verb("rmi", "image")
    values = ["--name", "--network", "--user", "--security-opt", "--entrypoint", "--mount", "--hostname", "--add-host"]
    verb("run", "image", switches=["--rm", "--interactive"], values=values)
    return parser.parse_args()


def unpack(archive, name):
    assert ":" not in archive, "podman forbids a colon in the file's name"
    with tarfile.open(archive) as opened:
        opened.extractall(image(name), filter="fully_trusted")


def run(given):
    assert given.rm and given.interactive and given.network == ["none"] and given.user == ["0:0"]
    container = shutil.copytree(image(given.image), HOME / "containers" / given.name[0], symlinks=True)
    words = ["bwrap", "--unshare-all", "--uid", "0", "--bind", container, "/", "--dev", "/dev", "--proc", "/proc"]
    for fields in csv.reader(given.mount):
        mount = dict(field.partition("=")[::2] for field in fields)
        assert mount.keys() <= {"type", "source", "target", "readonly"} and mount["type"] == "bind"
        assert os.path.isabs(mount["source"]) and os.path.exists(mount["source"])
        words += ["--ro-bind" if "readonly" in mount else "--bind", mount["source"], mount["target"]]
    print("WARNING: an engine may speak first", file=sys.stderr, flush=True)
    os.execve(shutil.which("bwrap"), [*words, *given.entrypoint], {"PATH": "/usr/bin:/bin", "https_proxy": "passed on"})


given = arguments()
if given.verb == "image":
    sys.exit(0 if given.inspect == "inspect" and image(given.image).exists() else 125)
elif given.verb == "pull":
    if not image(given.image, "registry").exists():
        sys.exit("Error: manifest unknown")
    shutil.copytree(image(given.image, "registry"), image(given.image), symlinks=True)
elif given.verb == "load":
    unpack(given.input[0], "archive")
    for blob in filter(tarfile.is_tarfile, image("archive").glob("blobs/*/*")):
        unpack(str(blob), "sha256-1234")
    print("Loaded image: sha256-1234" if sys.argv[0].endswith("podman") else "Loaded image ID: sha256-1234")
elif given.verb == "import":
    unpack(given.file, given.image)
elif given.verb == "create":
    print(shutil.copytree(image(given.image), HOME / "containers" / given.name[0], symlinks=True).name)
elif given.verb == "export":
    with tarfile.open(given.output[0], "w") as packing:
        packing.add(HOME / "containers" / given.container, ".")
elif given.verb == "rm":
    shutil.rmtree(HOME / "containers" / given.container)
elif given.verb == "rmi":
    shutil.rmtree(image(given.image))
else:
    run(given)
