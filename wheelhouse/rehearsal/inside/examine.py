"""Run by the new environment's Python, in a folder that the host reads too.

examine.py prepare            sets the watch, and writes what each package installed to installed.json
examine.py import SECONDS     imports each module of modules.json in a process of its own, and writes imports.json
"""

import csv
import glob
import io
import json
import os
import re
import subprocess
import sys
import sysconfig
import threading
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HERE = os.path.dirname(os.path.abspath(__file__))
MAX_PROCESSES = 4  # each may load gigabytes
# A program's own folder comes first on its path; an import's working folder must not.
IMPORT = "import sys; del sys.path[0]; __import__(sys.argv.pop())"


def text_of(path):
    # type: (str) -> str
    try:
        with io.open(path, encoding="utf-8", errors="replace") as file:
            return file.read()
    except EnvironmentError:
        return ""


def save(name, value):
    # type: (str, Any) -> None
    with open(os.path.join(HERE, name), "w") as file:
        json.dump(value, file)


def prepare():
    # type: () -> None
    site, installed = sysconfig.get_paths()["purelib"], []
    for info in sorted(glob.glob(os.path.join(site, "*.dist-info"))):
        record = text_of(os.path.join(info, "RECORD")).encode("ascii", "replace").decode()  # for 2.7's csv
        paths = [row[0] for row in csv.reader(record.splitlines()) if row]
        installed.append(
            {
                "folder": os.path.basename(info),
                "files": [path for path in paths if path.endswith((".py", ".so", ".pyd"))],
                "programs": [path.rpartition("/")[2] for path in paths if re.match(r"(\.\./)+bin/", path)],
                "entry_points": text_of(os.path.join(info, "entry_points.txt")),
                "requires": re.findall(r"(?m)^Requires-Dist: *(.*)", text_of(os.path.join(info, "METADATA"))),
            }
        )
    save("installed.json", installed)
    with open(os.path.join(site, "_wheelhouse_watch.py"), "w") as file:
        file.write(text_of(os.path.join(HERE, "watch.py")))
    with open(os.path.join(site, "_wheelhouse_watch.pth"), "w") as file:
        file.write("import _wheelhouse_watch; _wheelhouse_watch.start()\n")


def try_import(module, limit):
    # type: (str, float) -> dict[str, Any]
    """Import a module in a new process.

    Its output goes to a file: a daemon that the import leaves behind would hold a pipe open.
    """
    log, notes = (os.path.join(HERE, module + suffix) for suffix in (".log", ".notes"))
    start = time.time()
    with open(log, "wb") as file:
        environment = dict(os.environ, WHEELHOUSE_NOTES=notes, PYTHONUNBUFFERED="1")
        process = subprocess.Popen([sys.executable, "-c", IMPORT, module], stdout=file, stderr=file, env=environment)
        timer = threading.Timer(limit, process.kill)
        timer.start()
        status = process.wait()
        timer.cancel()
    is_late = time.time() - start >= limit
    return {"status": None if is_late else status, "output": text_of(log)[-(2**16) :], "notes": text_of(notes)}


def try_imports(limit):
    # type: (float) -> None
    waiting, results = iter(json.loads(text_of(os.path.join(HERE, "modules.json")))), {}

    def work():
        # type: () -> None
        for module in waiting:
            results[module] = try_import(str(module), limit)

    count = min(MAX_PROCESSES, getattr(os, "cpu_count", int)() or 1)
    threads = [threading.Thread(target=work) for _ in range(count)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    save("imports.json", results)


if __name__ == "__main__":
    if sys.argv[1] == "prepare":
        prepare()
    else:
        try_imports(float(sys.argv[2]))
