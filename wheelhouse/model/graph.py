"""Orders and paths in a dependency graph. Nothing here recurses: real chains can be thousands deep."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping

Graph = Mapping[str, Iterable[str]]


def install_layers(graph: Graph) -> list[list[str]]:
    """Group the nodes so that each depends only on earlier layers, or on members of its own cycle.

    The result depends on the graph alone, not on the order in which it was written down.
    """
    depth: dict[str, int] = {}
    layers: list[list[list[str]]] = []
    for cycle in _components(graph):
        level = max((depth[other] + 1 for node in cycle for other in graph[node] if other in depth), default=0)
        depth.update(dict.fromkeys(cycle, level))
        if level == len(layers):
            layers.append([])
        layers[level].append(sorted(cycle))
    return [[node for cycle in sorted(layer) for node in cycle] for layer in layers]


def _components(graph: Graph) -> Iterator[list[str]]:
    """Return Tarjan's strongly connected components, dependencies first."""
    number: dict[str, int] = {}
    low: dict[str, int] = {}
    unfinished: dict[str, None] = {}
    path: list[tuple[str, Iterator[str]]] = []

    def enter(node: str) -> None:
        number[node] = low[node] = len(number)
        unfinished[node] = None
        path.append((node, iter(graph[node])))

    for start in graph:
        if start not in number:
            enter(start)
        while path:
            node, others = path[-1]
            for other in others:
                if other not in number:
                    enter(other)
                    break
                if other in unfinished:
                    low[node] = min(low[node], number[other])
            else:
                path.pop()
                if path:
                    low[path[-1][0]] = min(low[path[-1][0]], low[node])
                if low[node] == number[node]:
                    component = []
                    while node in unfinished:
                        component.append(unfinished.popitem()[0])
                    yield component


def discoverers(graph: Graph, roots: Iterable[str]) -> dict[str, str | None]:
    """Map each reachable node to the node before it on a shortest path from a root."""
    before: dict[str, str | None] = dict.fromkeys(roots)
    queue = deque(before)
    while queue:
        node = queue.popleft()
        for other in graph.get(node, ()):
            if other not in before:
                before[other] = node
                queue.append(other)
    return before


def path_to(node: str, before: Mapping[str, str | None]) -> list[str]:
    """Return the path from a root to `node`, given `discoverers`."""
    path = [node]
    while (previous := before.get(path[-1])) is not None:
        path.append(previous)
    return path[::-1]
