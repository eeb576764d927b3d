import random

import pytest

from tests.resolve.shelf import catalog_of, solve
from wheelhouse.errors import ResolutionError
from wheelhouse.resolve import search
from wheelhouse.resolve.prefetcher import Prefetcher


@pytest.mark.full
def test_a_chain_2000_deep():
    graph = {f"c{n}": {1: [f"c{n + 1}"] if n < 1999 else []} for n in range(2000)}
    assert list(solve(graph, ["c0"])) == [f"c{n}" for n in reversed(range(2000))]


@pytest.mark.full
def test_a_conflict_at_the_end_of_a_long_chain_is_told_briefly():
    graph = {f"c{n}": {1: [f"c{n + 1}"]} for n in range(1500)}
    with pytest.raises(ResolutionError, match="c1500 was not found in any index") as raised:
        solve(graph, ["c0"])
    assert len(str(raised.value).splitlines()) < 30


@pytest.mark.full
def test_a_closure_of_1000():
    graph = {
        f"w{n}": {v: [f"w{m}>=1" for m in (2 * n + 1, 2 * n + 2, n + 7) if m < 1000] for v in (1, 2)}
        for n in range(1000)
    }
    assert solve(graph, ["w0"]) == dict.fromkeys(graph, "2")


def test_a_family_that_moves_in_step():
    graph = {
        "client": {n: [f"engine>={n}"] for n in range(1, 301)},
        "engine": {n: ["wire>=2" if n > 40 else "wire"] for n in range(1, 301)},
        "wire": {1: [], 2: []},
    }
    assert solve(graph, ["client", "wire<2"]) == {"client": "40", "engine": "40", "wire": "1"}


def test_a_cap_holds_back_the_capped_project_not_the_one_that_caps_it():
    filler = {f"w{n}": {1: []} for n in range(500)}  # more than the first pass takes on
    graph = {"arrays": {1: [], 2: []}, "jit": {1: ["arrays"], 2: ["arrays<2"]}, **filler}
    assert solve(graph, list(graph)).items() >= {"arrays": "1", "jit": "2"}.items()


def test_a_hopeless_search_ends_and_names_what_it_was_stuck_on(monkeypatch):
    monkeypatch.setattr(search, "MAX_STEPS", 500_000)
    graph = {f"bird{b}": {h: [f"hole{h}=={b}"] for h in range(1, 13)} for b in range(1, 14)}
    graph |= {f"hole{h}": {b: [] for b in range(1, 14)} for h in range(1, 13)}
    with pytest.raises(ResolutionError, match=r"limit of 500,000 steps\n  most of the time was spent on .*bird"):
        solve(graph, [name for name in graph if name.startswith("bird")])


def searched(graph, roots):
    catalog, pins = catalog_of(graph, roots), []
    exact = search.Search(catalog, Prefetcher(catalog), pins.append)
    return {name: release.version.major for name, release in exact.run().items()}, len(pins)


def test_a_run_of_releases_with_one_fault_is_ruled_out_together():
    """Each conflict undoes the 50 decisions in between."""
    graph = {f"w{n}": {1: [], 2: []} for n in range(50)}
    graph |= {"wire": {1: [], 2: []}, "engine": {n: ["wire>=2" if n > 40 else "wire"] for n in range(1, 1001)}}
    found, decisions = searched(graph, ["wire<2", *graph])
    assert found["engine"] == 40
    assert decisions < 2000


@pytest.mark.parametrize("seed", range(30))
def test_ranges_lose_no_answer(seed):
    """Needs change every few releases, as they do in real families."""
    chance = random.Random(seed)
    floors, caps = ({n: chance.randint(1, 60) for n in range(9)} for _ in range(2))
    graph = {
        "client": {n: [f"engine>={floors[n // 7]}", "wire"] for n in range(1, 61)},
        "engine": {n: [f"wire>={caps[n // 7]}"] for n in range(1, 61)},
        "wire": {n: [] for n in range(1, 61)},
    }
    valid = [(c, e) for c in range(1, 61) for e in range(floors[c // 7], 61) if caps[e // 7] <= 12]
    if valid:
        found, _ = searched(graph, ["client", "wire<=12"])
        assert (found["client"], found["engine"]) == max(valid)
    else:
        with pytest.raises(ResolutionError):
            solve(graph, ["client", "wire<=12"])


@pytest.mark.full
def test_a_chain_of_3000_extras():
    chain = [f"app[e{n + 1}]; extra == 'e{n}'" for n in range(3000)]
    graph = {"app": {1: ["app[e0]", *chain, "end; 'E3000' == extra"]}, "end": {1: []}}
    assert solve(graph, ["app"]) == {"app": "1", "end": "1"}
