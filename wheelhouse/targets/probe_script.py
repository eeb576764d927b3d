"""Joins the server's probe.py, and the modules that it imports, into one file that runs alone."""

import ast
import re
from pathlib import Path

from wheelhouse.offline import system

_TYPE_COMMENT = re.compile(r"\n *# type: .*|  # (?:type|noqa): .*")


def probe_script() -> str:
    folder = Path(system.__file__).parent
    sources = [(folder / name).read_text(encoding="utf-8") for name in ("machine.py", "packages.py", "probe.py")]
    probe = sources[-1]
    head, *_, start = ast.parse(probe).body
    imports = sorted({line for source in sources for line in _imports(source)}, key=lambda line: (line[0] == "f", line))
    parts = [_lines(probe, head, head), "\n".join(imports), *map(_body, sources), _lines(probe, start, start)]
    return "#!/usr/bin/env python3\n" + _TYPE_COMMENT.sub("", "\n\n\n".join(parts)) + "\n"


def _imports(source: str) -> list[str]:
    nodes = ast.parse(source).body
    return [
        ast.unparse(node)
        for node in nodes
        if isinstance(node, ast.Import) or (isinstance(node, ast.ImportFrom) and not node.level)
    ]


def _body(source: str) -> str:
    """Return what stands between the imports for the type checker and the module's own start."""
    nodes = ast.parse(source).body
    conditions = {ast.unparse(node.test): n for n, node in enumerate(nodes) if isinstance(node, ast.If)}
    end = conditions.get("__name__ == '__main__'", len(nodes))
    return _lines(source, nodes[conditions["TYPE_CHECKING"] + 1], nodes[end - 1])


def _lines(source: str, first: ast.stmt, last: ast.stmt) -> str:
    return "\n".join(source.splitlines()[first.lineno - 1 : last.end_lineno])
