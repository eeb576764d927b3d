"""The dependency graph as SVG, narrow enough for a printed page."""

from collections.abc import Mapping, Sequence

from wheelhouse.auditing.reports.markup import Markup, tag
from wheelhouse.auditing.subjects.subject import Component, roots_of
from wheelhouse.model.graph import install_layers

MAX_NODES = 400
_WIDTH, _HEIGHT, _GAP, _ROW, _LETTER, _LONGEST_LABEL = 900, 22, 10, 52, 6.7, 40

Box = tuple[float, float, float]  # left, top, width


def draw_graph(packages: Sequence[Component], flagged: set[str], trails: set[tuple[str, str]]) -> Markup:
    """Draw the dependency graph.

    Each package lies above what it needs. `flagged` keys and the edges in `trails` stand out.
    """
    keys = {component.key for component in packages}
    graph = {component.key: sorted(component.requires & keys) for component in packages}
    askers: dict[str, list[str]] = {key: [] for key in graph}
    for key, needs in graph.items():
        for need in needs:
            askers[need].append(key)
    boxes = _lay_out(askers)
    roots = set(roots_of(packages)) if all(component.requires <= keys for component in packages) else set()
    edges = sorted(((key, need) for key, needs in graph.items() for need in needs), key=trails.__contains__)
    height = max((top for _, top, _ in boxes.values()), default=0) + _HEIGHT + 2
    return tag(
        "svg",
        *(_edge(boxes[one], boxes[other], "trail" if (one, other) in trails else "") for one, other in edges),
        *(
            _node(key, box, "flagged" if key in flagged else "root" if key in roots else "")
            for key, box in boxes.items()
        ),
        viewBox=f"0 0 {_WIDTH} {height:.0f}",
        role="img",
        aria_label="Dependency graph",
    )


def _label(key: str) -> str:
    return key if len(key) <= _LONGEST_LABEL else key[: _LONGEST_LABEL - 1] + "…"


def _lay_out(askers: Mapping[str, list[str]]) -> dict[str, Box]:
    boxes: dict[str, Box] = {}

    def pull(key: str) -> float:
        """Return the position under the middle of its dependents, where the fewest edges cross."""
        middles = [boxes[asker][0] + boxes[asker][2] / 2 for asker in askers[key] if asker in boxes]
        return sum(middles) / len(middles) if middles else _WIDTH / 2

    top = 2.0
    for layer in install_layers(askers):
        widths = {key: len(_label(key)) * _LETTER + 12 for key in sorted(layer, key=pull)}
        count = 1
        while any(sum(widths[key] + _GAP for key in [*widths][start::count]) > _WIDTH for start in range(count)):
            count += 1
        for row in ([*widths][start::count] for start in range(count)):
            gap = min((_WIDTH - sum(widths[key] for key in row)) / (len(row) + 1), 6 * _GAP)
            left = (_WIDTH - sum(widths[key] + gap for key in row) + gap) / 2
            for key in row:
                boxes[key] = left, top, widths[key]
                left += widths[key] + gap
            top += _HEIGHT + _GAP
        top += _ROW - _HEIGHT - _GAP
    return boxes


def _edge(one: Box, other: Box, kind: str) -> Markup:
    x1, y1, x2, y2 = one[0] + one[2] / 2, one[1] + _HEIGHT, other[0] + other[2] / 2, other[1]
    bend = max((y2 - y1) / 2, 12)
    return tag(
        "path", d=f"M{x1:.0f} {y1:.0f}C{x1:.0f} {y1 + bend:.0f} {x2:.0f} {y2 - bend:.0f} {x2:.0f} {y2:.0f}", class_=kind
    )


def _node(key: str, box: Box, kind: str) -> Markup:
    left, top, width = box
    shape = tag("rect", x=round(left), y=round(top), width=round(width), height=_HEIGHT, rx=4)
    words = tag("text", _label(key), x=round(left + width / 2), y=round(top + 15))
    return tag("g", tag("title", key), shape, words, class_=kind)
