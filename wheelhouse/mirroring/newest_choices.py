"""Finds, in one pass over a mirror, the releases that install with the newest match for each requirement."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from wheelhouse.model.closure import Need
from wheelhouse.model.graph import install_layers
from wheelhouse.wheels.metadata import Metadata

Node = tuple[Metadata, str]  # a release, and one of its extras or ""


class NewestChoices:
    """A walk from each release would cost the square of a mirror's size. Here each release reuses its dependencies'.

    Each release that some requirement selects has a bit. A node holds the bits of all that it reaches, and the bits
    of the other releases of those projects. Where the two overlap, only the resolver can decide.
    """

    def __init__(
        self,
        releases: Iterable[Metadata],
        needs: Callable[[Metadata, str], Sequence[Need] | None],
        best: Callable[[Need], Metadata | None],
    ) -> None:
        """Index the releases.

        `needs` gives None for requirements that cannot be read.
        """
        self._edges: dict[Node, list[Node]] = {}
        self._unmet: set[Node] = set()
        waiting = [(release, extra) for release in releases for extra in ("", *release.extras)]
        while waiting:
            node = waiting.pop()
            if node not in self._edges:
                self._edges[node] = [*self._selected_by(node, needs(*node), best)]
                waiting += self._edges[node]
        self._bit: dict[Metadata, int] = {}
        self._project_bits: dict[str, int] = {}
        for release, _ in (node for selected in self._edges.values() for node in selected):
            if release not in self._bit:
                self._bit[release] = 1 << len(self._bit)
                self._project_bits[release.name] = self._project_bits.get(release.name, 0) | self._bit[release]
        self._reached = self._spread()

    def settles(self, release: Metadata, extras: Iterable[str]) -> bool:
        """Return whether the newest matches meet every requirement, with one release of each project."""
        taken, ruled_out = 0, self._rivals(release)
        for extra in ("", *extras):
            if (release, extra) in self._unmet:
                return False
            for node in self._edges[release, extra]:
                taken |= self._reached[node][0]
                ruled_out |= self._reached[node][1]
        return not taken & ruled_out

    def follow(self, nodes: Iterable[Node], seen: set[Node]) -> Iterator[Metadata]:
        """Yield the releases that these reach, without those of the nodes in `seen`, which grows."""
        waiting = [*nodes]
        while waiting:
            node = waiting.pop()
            if node not in seen:
                seen.add(node)
                waiting += self._edges[node]
                yield node[0]

    def _selected_by(
        self, node: Node, needs: Sequence[Need] | None, best: Callable[[Need], Metadata | None]
    ) -> Iterator[Node]:
        if needs is None:
            self._unmet.add(node)
        for need in needs or ():
            if release := best(need):
                yield from ((release, extra) for extra in ("", *need.extras))
            else:
                self._unmet.add(node)

    def _rivals(self, release: Metadata) -> int:
        return self._project_bits.get(release.name, 0) & ~self._bit.get(release, 0)

    def _spread(self) -> Mapping[Node, tuple[int, int]]:
        """Compute, for each selected node, the bits that it reaches and the bits that these rule out."""
        nodes = [*dict.fromkeys(node for selected in self._edges.values() for node in selected)]
        labels = {node: str(number) for number, node in enumerate(nodes)}
        graph = {labels[node]: [labels[other] for other in self._edges[node]] for node in nodes}
        reached = {}
        for node in nodes:
            bit = self._bit[node[0]]
            reached[node] = bit, self._rivals(node[0])
            if node in self._unmet:  # it rules itself out, and so all that reach it
                reached[node] = bit, bit
        for layer in install_layers(graph):
            changed = True
            while changed:  # a cycle needs several rounds
                changed = False
                for node in (nodes[int(label)] for label in layer):
                    taken, ruled_out = reached[node]
                    for other in self._edges[node]:
                        taken, ruled_out = taken | reached[other][0], ruled_out | reached[other][1]
                    changed |= (taken, ruled_out) != reached[node]
                    reached[node] = taken, ruled_out
        return reached
