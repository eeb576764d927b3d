import random

from wheelhouse.model.graph import discoverers, install_layers


def test_a_cycle_is_installed_together_after_what_it_needs():
    graph = {"app": ["y", "z"], "y": ["a", "base"], "a": ["y"], "base": [], "m": ["base"], "z": []}
    assert install_layers(graph) == [["base", "z"], ["a", "y", "m"], ["app"]]


def test_the_order_is_topological_and_stable_on_random_graphs():
    for seed in range(200):
        chance = random.Random(seed)
        names = [f"p{number}" for number in range(12)]
        graph = {name: chance.sample(names, chance.randint(0, 2)) for name in names}
        layers = install_layers(graph)
        level = {name: number for number, layer in enumerate(layers) for name in layer}
        assert sorted(level) == sorted(names)
        for name, needs in graph.items():
            for need in needs:
                in_cycle = name in discoverers(graph, [need])
                assert level[need] == level[name] if in_cycle else level[need] < level[name]
        assert install_layers({name: graph[name][::-1] for name in chance.sample(names, 12)}) == layers
