"""Writes the key tables of docs/spec.md from the spec's models. A test keeps them current."""

from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic import BaseModel

from logitreport.spec.dump import flow
from logitreport.spec.keys import Spec
from logitreport.spec.load import models_in

PAGE = Path(__file__).with_name("spec.md")
MARK = "<!-- Below this line, write_spec_reference.py writes the page. -->\n"


def choices(annotation: object) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for argument in get_args(annotation) for choice in choices(argument)]


def tables(model: type[BaseModel], path: str, done: set[type]) -> list[str]:
    lines = [
        f"\n## {f'`{path}`' if path else 'Top level'}\n",
        "| Key | Default | Meaning |",
        "|---|---|---|",
    ]
    nested = []
    for name, field in model.model_fields.items():
        key, default, meaning = field.alias or name, field.default, field.description
        plain = isinstance(default, str | int | float | list) and default != []
        shown = (
            "required"
            if field.is_required()
            else f"`{flow(default).lower() if isinstance(default, bool) else flow(default)}`"
            * plain
        )
        if options := choices(field.annotation):
            meaning += " Values: " + ", ".join(f"`{option}`" for option in options) + "."
        lines.append(f"| `{key}` | {shown} | {meaning} |")
        inner = next(models_in(field.annotation), None)
        if inner is not None and inner not in done:
            done.add(inner)
            entry = ".NAME" * (get_origin(field.annotation) is dict)
            nested += tables(inner, f"{path}.{key}{entry}".lstrip("."), done)
    return lines + nested


def page() -> str:
    introduction = PAGE.read_text("utf-8").partition(MARK)[0]
    return introduction + MARK + "\n".join(tables(Spec, "", set())) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
