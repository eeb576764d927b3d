"""Reads environment.yml."""

import re
from collections.abc import Iterable, Iterator

import yaml

from wheelhouse.inputs.conda.environment import Environment, Spec
from wheelhouse.inputs.document import Document
from wheelhouse.inputs.reader import BadInputError, Reader

_SELECTOR = re.compile(r"sel\((linux|osx|win|unix)\)")  # micromamba's


def read_environment_yml(document: Document, reader: Reader) -> Environment:
    root = document.parsed(_compose, "YAML")
    environment = Environment(document.name, document.folder)
    seen: set[int] = set()  # an alias repeats a node, and so adds nothing
    for item in _unseen(_items(root, "dependencies", set()), seen):
        origin = f"{document.name}:{item.start_mark.line + 1}"
        if isinstance(item, yaml.ScalarNode):
            environment.specs += [Spec(item.value, origin)] if item.value else []
        elif selected := _selected(item, origin):
            environment.specs += selected
        else:
            with reader.at(origin):
                for node in _items(item, "pip", seen):
                    if isinstance(node, yaml.ScalarNode):
                        environment.pip_lines.append((node.start_mark.line + 1, " ".join(node.value.split("\n"))))
                    else:
                        reader.fault(f"{document.name}:{node.start_mark.line + 1}", "this is not a requirement")
    for key, value in _pairs(root):
        if key.value == "channels":
            nodes = value.value if isinstance(value, yaml.SequenceNode) else [value]
            environment.channels += [node.value for node in nodes if isinstance(node, yaml.ScalarNode) and node.value]
        elif key.value == "variables":
            environment.variables += [str(name.value) for name, _ in _pairs(value)]
    return environment


def _compose(text: str) -> yaml.Node | None:
    if odd := re.search(r"^[^#\n]*[:-][\xa0\u3000]|^ *[\xa0\u3000]", text, re.MULTILINE):  # YAML would take it for text
        raise ValueError(f"line {text.count(chr(10), 0, odd.start()) + 1} has an unusual space")
    try:
        root: yaml.Node | None = yaml.compose(text, yaml.SafeLoader)  # nodes keep their lines, and aliases stay short
    except yaml.YAMLError as error:
        raise ValueError(yaml_problem(error)) from None
    return root


def yaml_problem(error: yaml.YAMLError) -> str:
    mark = getattr(error, "problem_mark", None)
    return f"{getattr(error, 'problem', error)}" + (f" at line {mark.line + 1}" if mark else "")


def _selected(item: yaml.Node, origin: str) -> list[Spec]:
    """Return the specs of an item such as `sel(linux): gdb`."""
    specs = []
    for key, value in _pairs(item):
        is_text = isinstance(key, yaml.ScalarNode) and isinstance(value, yaml.ScalarNode)
        if is_text and (selector := _SELECTOR.fullmatch(key.value)):
            specs.append(Spec(value.value, origin, selector[1]))
    return specs


def _pairs(node: yaml.Node | None) -> list[tuple[yaml.Node, yaml.Node]]:
    return node.value if isinstance(node, yaml.MappingNode) else []


def _items(node: yaml.Node | None, key: str, seen: set[int]) -> list[yaml.Node]:
    lists = [value for name, value in _pairs(node) if name.value == key and isinstance(value, yaml.SequenceNode)]
    if not lists:
        raise BadInputError(f"there is no list under {key}:; check the indentation")
    return [item for sequence in _unseen(lists, seen) for item in sequence.value]


def _unseen(nodes: Iterable[yaml.Node], seen: set[int]) -> Iterator[yaml.Node]:
    for node in nodes:
        if id(node) not in seen:
            seen.add(id(node))
            yield node
