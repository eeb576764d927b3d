"""On seeded repositories, the closure holds an answer whenever libsolv finds one. -s prints the sizes."""

import json
import statistics
from pathlib import Path

import pytest

from tests.rpm.generated import primary, tangled
from tests.support.tools import lacking, run
from wheelhouse.assets.rpm.closure import rpm_closure
from wheelhouse.assets.rpm.installed import installed_packages
from wheelhouse.assets.rpm.metadata import read_primary
from wheelhouse.assets.rpm.pool import Pool
from wheelhouse.assets.rpm.search import Clause
from wheelhouse.errors import ResolutionError
from wheelhouse.targets.facts import SystemPackage

pytestmark = pytest.mark.full

SYSTEM_PYTHON = "/usr/bin/python3"


def libsolv(cases):
    """Each case has the installed records, the available ones, and the wanted names."""
    if not Path(SYSTEM_PYTHON).exists() or run(SYSTEM_PYTHON, "-c", "import solv", status=None).returncode:
        lacking("python3-solv")
    listed = []
    for number, (*repositories, wanted) in enumerate(cases):
        paths = [f"{number}-{side}.xml" for side in range(2)]
        for path, records in zip(paths, repositories, strict=True):
            Path(path).write_text(primary(records), encoding="utf-8")
        listed.append([*paths, wanted])
    judge = Path(__file__).with_name("libsolv_judge.py")
    return json.loads(run(SYSTEM_PYTHON, judge, stdin=json.dumps(listed)).stdout)


def repository(seed):
    records = [*tangled(seed)]
    return dict(
        zip(read_primary((part for part in [primary(records).encode()]), {"x86_64", "noarch"}), records, strict=True)
    )


def closure(packages, installed, wanted):
    probed = [SystemPackage(package.name, str(package.evr), package.arch) for package in installed]
    pool = Pool([*packages], installed_packages(probed, packages), "x86_64")
    try:
        return rpm_closure(pool, [Clause((), tuple(pool.named(name))) for name in wanted])
    except ResolutionError:
        return None


@pytest.mark.slow
def test_the_closure_holds_an_answer_that_libsolv_accepts():
    repositories, wanted = [*map(repository, range(500))], ["p10", "p11"]
    earlier = libsolv([([], records.values(), ["p20", "p21"]) for records in repositories])
    servers = [  # every other one has something installed
        [package for package in records if seed % 2 and before and f"{package.name} {package.evr}" in before["new"]]
        for seed, (records, before) in enumerate(zip(repositories, earlier, strict=True))
    ]
    cases = [*zip(repositories, servers, strict=True)]
    ours = [closure(records, installed, wanted) for records, installed in cases]

    def judged(choose):
        return libsolv(
            ([*map(records.get, installed)], [*map(records.get, choose(records, found))], wanted)
            for (records, installed), found in zip(cases, ours, strict=True)
        )

    whole = judged(lambda records, found: records)
    exact = judged(lambda records, found: found.answer if found else ())
    generous = judged(lambda records, found: (*found.answer, *found.alternatives) if found else ())
    ratios = []
    for seed, (found, theirs) in enumerate(zip(ours, whole, strict=True)):
        assert found or not theirs or theirs["removes"], f"seed {seed} is refused"
        assert not found or (exact[seed] and not exact[seed]["removes"] and generous[seed]), f"seed {seed} is wrong"
        if found and theirs and theirs["new"]:
            ratios.append((len(found.answer) + len(found.alternatives)) / len(theirs["new"]))
    assert len(ratios) > 300
    deciles = statistics.quantiles(ratios, n=10)
    print(f"{len(ratios)} solvable; size against libsolv's: median {deciles[4]:.2f}, 90th percentile {deciles[8]:.2f}")
