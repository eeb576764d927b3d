"""The pip: part of a conda environment.yml."""

import re
from collections.abc import Iterable, Iterator, Sequence

import yaml

from wheelhouse.inputs.document import Document
from wheelhouse.inputs.frozen import from_index, index_name
from wheelhouse.inputs.reader import BadInputError, Reader
from wheelhouse.inputs.requirements.file import RequirementsFile
from wheelhouse.targets.target import Target


def read_environment(
    document: Document, file: RequirementsFile, targets: Sequence[Target], named: frozenset[str], reader: Reader
) -> None:
    """Adds the pip: lines to `file`, and names the conda packages, which no wheel stands for unless it is `named`."""
    lines, left = [], {}
    seen: set[int] = set()  # an alias repeats a node, and so adds nothing
    for item in _unseen(document.parsed(_dependencies, "YAML"), seen):
        number = item.start_mark.line + 1
        if not isinstance(item, yaml.ScalarNode):
            with reader.at(f"{document.name}:{number}"):
                for node in _items(item, "pip", seen):
                    if isinstance(node, yaml.ScalarNode):
                        lines.append((node.start_mark.line + 1, " ".join(node.value.split("\n"))))
                    else:
                        reader.fault(f"{document.name}:{node.start_mark.line + 1}", "this is not a requirement")
        elif python := re.match(r"python\s*=+\s*(\d+\.\d+)", item.value):
            for target in targets:
                if target.minor_version != python[1]:
                    reader.warn(
                        f"{document.name}:{number}",
                        f"it requires Python {python[1]}, but {target.name} has a different version",
                    )
        elif (name := re.split(r"[\s=<>!~\[]", item.value.rpartition("::")[2])[0]) not in ("python", "pip", ""):
            left[name] = item.value
    has_named = any(index_name(name) in named for name in left)
    left = {name: spec for name, spec in left.items() if index_name(name) not in named}
    words = from_index(left.values())
    if not lines and not has_named:
        reader.fault(document.name, f"it has no pip: lines, only conda packages: {', '.join(left) or 'none'}")
        reader.suggested_arguments += filter(None, [words])
    elif left:
        offer = f". If the index has these same packages, add this to the command: {words}" if words else ""
        reader.warn(document.name, f"these conda packages are not bundled: {', '.join(left)}{offer}")
    file.read_lines(lines, document)


def _dependencies(text: str) -> list[yaml.Node]:
    if odd := re.search(r"^[^#\n]*[:-][\xa0\u3000]|^ *[\xa0\u3000]", text, re.MULTILINE):  # YAML would take it for text
        raise ValueError(f"line {text.count(chr(10), 0, odd.start()) + 1} has an unusual space")
    try:
        root = yaml.compose(text, yaml.SafeLoader)  # nodes keep their lines, and aliases stay unexpanded
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise ValueError(
            f"{getattr(error, 'problem', error)}" + (f" at line {mark.line + 1}" if mark else "")
        ) from None
    return _items(root, "dependencies", set())


def _items(node: yaml.Node | None, key: str, seen: set[int]) -> list[yaml.Node]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    lists = [value for name, value in pairs if name.value == key and isinstance(value, yaml.SequenceNode)]
    if not lists:
        raise BadInputError(f"there is no list under {key}:; check the indentation")
    return [item for sequence in _unseen(lists, seen) for item in sequence.value]


def _unseen(nodes: Iterable[yaml.Node], seen: set[int]) -> Iterator[yaml.Node]:
    for node in nodes:
        if id(node) not in seen:
            seen.add(id(node))
            yield node
