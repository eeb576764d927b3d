"""Small conda packages, in the channel in the folder "channel"."""

import io
import json
import tarfile
import zipfile
from pathlib import Path

from tests.assets.support import sha256, write
from wheelhouse.host.zstd import zstd

PLACEHOLDER = "/opt/" + "placeholder_" * 20


def add_conda(
    name, version, depends=(), files=None, *, noarch=False, commands=(), channel="channel", built=0, **listed
):
    """Add a .conda package, and return its path. A file's text may name PLACEHOLDER; "-> END" makes a link."""
    subdir, files = "noarch" if noarch else "linux-64", files or {f"share/{name}": version}
    index = {"name": name, "version": version, "build": "h0_0", "build_number": 0, "subdir": subdir}
    index |= {"depends": [*depends], "license": "MIT", **({"noarch": "python"} if noarch else {})}
    if built:
        index["timestamp"] = built
    paths = []
    for path, text in files.items():
        paths.append({"_path": path, "sha256": sha256(text.encode())})
        if PLACEHOLDER in text:
            paths[-1] |= {"prefix_placeholder": PLACEHOLDER, "file_mode": "binary" if "\0" in text else "text"}
    info = {"index": index, "paths": {"paths": paths}, "link": {"noarch": {"entry_points": commands}}}
    buffer, stem = io.BytesIO(), f"{name}-{version}-h0_0"
    with zipfile.ZipFile(buffer, "w") as outer:
        for part, members in (("info", {f"info/{key}.json": json.dumps(info[key]) for key in info}), ("pkg", files)):
            outer.writestr(zipfile.ZipInfo(f"{part}-{stem}.tar.zst"), zstd.compress(_tar(members)))
    listing = Path(channel, subdir, "repodata.json")
    known = json.loads(listing.read_bytes())["packages.conda"] if listing.exists() else {}
    known[f"{stem}.conda"] = {**index, "sha256": sha256(buffer.getvalue()), **listed}
    write({f"{stem}.conda": buffer.getvalue(), "repodata.json": json.dumps({"packages.conda": known})}, listing.parent)
    return listing.with_name(f"{stem}.conda")


def python_package(name, version, text="", requires=()):
    """Return the files of a noarch package with one module."""
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    return {
        f"site-packages/{name}.py": f"VERSION = {version!r}\n{text}",
        f"site-packages/{name}-{version}.dist-info/METADATA": metadata
        + "".join(f"Requires-Dist: {r}\n" for r in requires),
    }


def _tar(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.mode = 0o755 if name.startswith("bin/") else 0o644
            if text.startswith("-> "):
                entry.type, entry.linkname = tarfile.SYMTYPE, text[3:]
            else:
                entry.size = len(text.encode())
            archive.addfile(entry, io.BytesIO(text.encode()))
    return buffer.getvalue()
