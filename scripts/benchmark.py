"""Times wheelhouse beside pip and uv on generated workloads, over a simulated link on loopback, with cold caches.

Run it with the Python of scripts/setup:  .venv/bin/python scripts/benchmark.py [--rtt-ms 40] [--runs 3] [WORKLOAD...]
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.support.index import Index

BIN = Path(sys.executable).parent


def tree(index, size):
    """`size` packages of three releases each, about eight levels deep, with shared dependencies."""
    chance = random.Random(size)
    for number in range(size):
        children = {*range(3 * number + 1, 3 * number + 4), chance.randrange(number + 1, size + 1)}
        requires = [f"p{child}>=1" for child in sorted(children) if child < size]
        for version in "123":
            data = {f"p{number}/data.bin": chance.randbytes(100_000 if version == "3" else 0)}
            index.add(f"p{number}", version, requires, files=data)
    return ["p0"]


def chain(index, depth):
    for number in range(depth):
        index.add(f"p{number}", "1", [f"p{number + 1}"] * (number + 1 < depth))
    return ["p0"]


def lockstep(index, releases):
    """Two projects released together, of which only the oldest tenth suits the user's cap."""
    for number in range(releases):
        index.add("client", f"1.{number}", [f"engine>=1.{number}"])
        index.add("engine", f"1.{number}", ["wire>=2" if number > releases // 10 else "wire"])
    index.add("wire", "1")
    index.add("wire", "2")
    return ["client", "wire<2"]


WORKLOADS = {
    "tree-100": lambda index: tree(index, 100),
    "tree-1000": lambda index: tree(index, 1000),
    "lockstep-600": lambda index: lockstep(index, 600),
    "chain-2000": lambda index: chain(index, 2000),
}
COMMANDS = {
    "wheelhouse lock": "wheelhouse lock -q -r in.txt --cache-dir cache -o out",
    "wheelhouse bundle": "wheelhouse bundle -q -r in.txt --cache-dir cache -o out",
    "uv pip compile": "uv pip compile -q in.txt --cache-dir cache -o pylock.toml",
    "pip download": "pip download -q -r in.txt --no-cache-dir -d out",
}

# A small parent of its own, since a child's peak memory begins at its parent's.
STOPWATCH = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


def measure(command, requirements, url):
    """Seconds on the clock, seconds of CPU, and the peak memory in MB."""
    environment = {key: value for key, value in os.environ.items() if not key.startswith(("PIP_", "UV_"))}
    environment.update(PIP_CONFIG_FILE=os.devnull, PIP_INDEX_URL=url, PIP_DISABLE_PIP_VERSION_CHECK="1")
    environment.update(UV_NO_CONFIG="1", UV_DEFAULT_INDEX=url, UV_PYTHON=sys.executable, UV_PYTHON_DOWNLOADS="never")
    program, *arguments = command.split()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.txt").write_text("\n".join(requirements), encoding="utf-8")
        done = subprocess.run(
            [sys.executable, "-c", STOPWATCH, BIN / program, *arguments],
            cwd=folder,
            env=environment,
            stdout=subprocess.PIPE,
            check=True,
        )
    seconds, cpu, peak = map(float, done.stdout.split()[-3:])
    return seconds, cpu, peak / (1e6 if sys.platform == "darwin" else 1e3)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=", ".join(WORKLOADS))
    parser.add_argument("--rtt-ms", type=float, default=40)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", default="", help="only the commands that hold one of these words, joined by commas")
    options = parser.parse_args()
    print("| Workload | Command | Seconds | CPU seconds | Peak MB |\n| --- | --- | --- | --- | --- |")
    for name in options.workloads or ["tree-100", "tree-1000", "lockstep-600"]:
        with Index() as index:
            index.add_tools()
            requirements = WORKLOADS[name](index)
            index.intercept = lambda request: time.sleep(options.rtt_ms / 1000)
            for label, command in COMMANDS.items():
                if any(word in label for word in options.only.split(",")):
                    runs = [measure(command, requirements, index.url) for _ in range(options.runs)]
                    seconds, cpu, peak = map(statistics.median, zip(*runs, strict=True))
                    print(f"| {name} | {label} | {seconds:.2f} | {cpu:.2f} | {peak:.0f} |", flush=True)


if __name__ == "__main__":
    main()
