"""YAML as text: every scalar stays as typed, and every key remembers its line."""

from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from logitreport.errors import InputError, Problems

KeyPath = tuple[str | int, ...]
LARGEST_SPEC = 1_000_000
DEEPEST = 20
TOO_LARGE = "the spec is over the limit of 1 MB once its aliases are expanded. Shorten it."


class _Walk:
    def __init__(self, name: str) -> None:
        self.name = name
        self.lines: dict[KeyPath, int] = {}
        self.size = 0
        self.problems = Problems()

    def value(self, node: Node, path: KeyPath) -> Any:
        self.size += 4 + (len(node.value) if isinstance(node.value, str) else 0)
        if self.size > LARGEST_SPEC or len(path) > DEEPEST:
            raise InputError(f"{self.name}: {TOO_LARGE}")
        self.lines.setdefault(path, node.start_mark.line + 1)
        if isinstance(node, SequenceNode):
            return [self.value(item, (*path, index)) for index, item in enumerate(node.value)]
        if isinstance(node, MappingNode):
            return self.mapping(node, path)
        return node.value

    def mapping(self, node: MappingNode, path: KeyPath, depth: int = 0) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        seen = set()
        for key_node, item in node.value:
            line = key_node.start_mark.line + 1
            if not isinstance(key_node.value, str):
                raise InputError(
                    f"{self.name}, line {line}: a list or mapping can't be a key. "
                    "Put text that starts with { or [ in quotes."
                )
            name = key_node.value.strip()
            self.size += 4 + len(name)
            if self.size > LARGEST_SPEC or depth > DEEPEST:
                raise InputError(f"{self.name}: {TOO_LARGE}")
            if name == "<<" and isinstance(item, MappingNode):
                merged |= self.mapping(item, path, depth + 1)
                continue
            if name in seen:
                self.problems.add(
                    InputError(f"{self.name}, line {line}: {name!r} is repeated. Keep one of them.")
                )
            seen.add(name)
            self.lines[(*path, name)] = line
            # A key with nothing after it is unset, but {event yes} is a mistake to report.
            unset = item.value in ("", "~", "null") and not getattr(item, "style", None)
            if not unset or (node.flow_style and item.value == ""):
                own[name] = self.value(item, (*path, name))
        return merged | own


def parse_yaml(text: str, name: str) -> tuple[Any, dict[KeyPath, int], Problems]:
    """The document, each key's line, and any repeated keys."""
    try:
        node = YAML(typ="base", pure=True).compose(
            text.replace("\u00a0", " ")
        )  # as pasted from the web
    except RecursionError:
        raise InputError(f"{name}: {TOO_LARGE}") from None
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f", line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        fix = (
            "Indent with spaces, not tabs."
            if "'\\t'" in problem
            else "Check the indentation, and put text that holds : # , [ { % or @ in quotes."
        )
        raise InputError(f"{name}{place}: this is not valid YAML ({problem}). {fix}") from None
    walk = _Walk(name)
    return (None if node is None else walk.value(node, ())), walk.lines, walk.problems
