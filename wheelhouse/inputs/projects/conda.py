"""The pip: part of a conda environment.yml."""

import re
from collections.abc import Sequence

import yaml

from wheelhouse.inputs.document import Document
from wheelhouse.inputs.reader import BadInputError, Reader
from wheelhouse.inputs.requirements_file import RequirementsFile
from wheelhouse.targets.target import Target


def read_environment(document: Document, file: RequirementsFile, targets: Sequence[Target], reader: Reader) -> None:
    """Adds the pip: lines to `file`, and names the conda packages, which no wheel stands for."""
    try:
        root = yaml.compose(document.text, yaml.SafeLoader)  # nodes keep their lines, and aliases stay unexpanded
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        raise BadInputError(f"this is not valid YAML{where}: {getattr(error, 'problem', None) or error}") from None
    lines, left = [], []
    for item in _items(root, "dependencies"):
        number = item.start_mark.line + 1
        if not isinstance(item, yaml.ScalarNode):
            with reader.at(f"{document.name}:{number}"):
                for each in _items(item, "pip"):
                    if isinstance(each, yaml.ScalarNode):
                        lines.append((each.start_mark.line + 1, " ".join(each.value.split("\n"))))
                    else:
                        reader.fault(f"{document.name}:{each.start_mark.line + 1}", "this is not a requirement")
        elif python := re.match(r"python\s*=+\s*(\d+\.\d+)", item.value):
            for target in targets:
                if target.minor_version != python[1]:
                    reader.warn(f"{document.name}:{number}", f"it asks for Python {python[1]}, unlike {target.name}")
        elif (name := re.split(r"[\s=<>!~\[]", item.value.rpartition("::")[2])[0]) not in ("python", "pip", ""):
            left.append(name)
    if not lines:
        reader.fault(document.name, f"it has no pip: lines, only conda packages: {', '.join(left) or 'none'}")
    elif left:
        reader.warn(document.name, f"these conda packages are not bundled: {', '.join(left)}")
    file.read_lines(lines, document)


def _items(node: yaml.Node | None, key: str) -> list[yaml.Node]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    lists = [value for name, value in pairs if name.value == key and isinstance(value, yaml.SequenceNode)]
    if not lists:
        raise BadInputError(f"there is no list under {key}:; check the indentation")
    return [item for each in lists for item in each.value]
