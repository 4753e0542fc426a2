"""Spec keys as short YAML, written the way people type it."""

import json
import re
import textwrap
from collections.abc import Mapping

LINE = 92


def flow(value: object) -> str:
    """On one line. Every scalar is read back as text, so quotes are seldom needed."""
    if isinstance(value, Mapping):
        pairs = (f"{flow(key)}: {flow(item)}" for key, item in value.items() if item is not None)
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(flow, value)) + "]"
    text = str(value)
    plain = re.fullmatch(r"(-?[\w./$])([\w ./()$’^+-]*[\w.)])?", text) and text != "null"
    return text if plain else json.dumps(text, ensure_ascii=False)


def dump(keys: Mapping[str, object], indent: str = "") -> str:
    lines = []
    for key, value in keys.items():
        line = f"{indent}{flow(key)}: {flow(value)}"
        if len(line) > LINE and isinstance(value, Mapping):
            line = f"{indent}{flow(key)}:\n{dump(value, indent + '  ')}"
        elif (
            len(line) > LINE
            and isinstance(value, list)
            and any(isinstance(v, Mapping) for v in value)
        ):
            line = "\n".join([f"{indent}{flow(key)}:", *(f"{indent}  - {flow(v)}" for v in value)])
        lines += [line] * (value is not None)
    return "\n".join(lines)


def comment(text: str) -> str:
    return textwrap.fill(" ".join(text.split()), 96, initial_indent="# ", subsequent_indent="# ")
