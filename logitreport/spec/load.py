"""From a file or a dict to a checked spec that can say where each key was written."""

import copy
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from logitreport.errors import Finding, InputError, Problems, shown, suggestion
from logitreport.spec.given_keys import outcome_of_model
from logitreport.spec.keys import Spec
from logitreport.spec.yaml_text import LARGEST_SPEC, TOO_LARGE, KeyPath, parse_yaml
from logitreport.text import decode

BRIEF_FORMS = {"data": "path", "outcome": "column", "exposure": "column", "missing": "kind"}
MOST_HOPS = 20  # of `data.from`, which may lead in a circle


class KeyProblem(str):
    """A message about one of the spec's keys, as against one about the table."""


@dataclass(frozen=True)
class Origin:
    name: str | None = "spec"  # None for keys that came from a command's options
    folder: Path = Path()
    lines: dict[KeyPath, int] = field(default_factory=dict)
    file: Path | None = None  # that holds the same `data`

    def error(self, path: KeyPath, message: str) -> InputError:
        written = path
        while written and self.lines and written not in self.lines:
            written = written[:-1]
        place = f", line {self.lines[written]}" if written and self.lines else ""
        named = ".".join(part for part in path if isinstance(part, str))
        places = [self.name and self.name + place, named]
        return InputError(KeyProblem(": ".join([*filter(None, places), message])))

    def path(self, written: str) -> Path:
        return self.folder / os.path.expanduser(written.replace("\\", "/"))


@dataclass(frozen=True)
class Job:
    """A spec, as it was written and as it was understood."""

    spec: Spec
    origin: Origin
    written: dict[str, Any]
    assumed: tuple[Finding, ...] = ()  # what was decided for a user who wrote no spec


def relative_path(path: Path, folder: Path) -> str:
    try:
        return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
    except ValueError:  # another drive
        return path.resolve().as_posix()


def models_in(annotation: object) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from models_in(argument)


def _keys_at(path: KeyPath) -> list[str]:
    model: type[BaseModel] = Spec
    named_entry = False
    for part in ("existing", *path[1:]) if path[:1] == ("given",) else path:
        if named_entry or isinstance(part, int):
            named_entry = False
        elif part in model.model_fields:
            annotation = model.model_fields[part].annotation
            named_entry = getattr(annotation, "__origin__", None) is dict
            model = next(models_in(annotation), model)
    return [info.alias or name for name, info in model.model_fields.items()]


def _explain(error: ErrorDetails) -> tuple[KeyPath, str]:
    path, kind, found = error["loc"], error["type"], error["input"]
    if kind == "extra_forbidden":
        return path, f"unknown key. {suggestion(str(path[-1]), _keys_at(path[:-1]))}"
    if kind == "missing":
        return path, "this key is required. Add it."
    if kind == "value_error":
        return path, f"{error['ctx']['error']}."
    if kind == "literal_error":
        choices = error["ctx"]["expected"].replace(" or ", ", ")[1:-1].split("', '")
        return path, f"{shown(found)} is not allowed. {suggestion(str(found), choices)}"
    if kind in ("model_type", "dict_type"):
        return path, f"found {shown(found)}, but it takes keys and values, as in {{key: value}}."
    return path, f"found {shown(found)}. {error['msg'].replace('Input', 'It')}."


def _override(written: dict[str, Any], assignment: str) -> None:
    dotted, equals, text = assignment.partition("=")
    if not equals or not dotted:
        raise InputError(f"--set {shown(assignment)}: write KEY=VALUE, as in --set seed=2.")
    *parents, last = dotted.strip().split(".")
    if parents[:1] == ["variables"] and len(parents) > 2 and parents[-1] != "recode":
        parents[1:] = [".".join(parents[1:])]  # a name such as Sepal.Length
    for parent in parents:
        inner = written.get(parent)
        if not isinstance(inner, dict):
            brief = BRIEF_FORMS.get(parent)
            written[parent] = {brief: inner} if brief and inner else {}
        written = written[parent]
    structured = text.startswith(("[", "{", '"', "'")) and not text.startswith("{date}")
    value = parse_yaml(text, f"--set {dotted}")[0] if structured else text
    if text in ("", "null", "~"):
        written.pop(last, None)
    else:
        written[last] = value


def _read(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_SPEC + 1)
    except OSError as error:
        raise InputError(f"{path}: can't read the spec ({error.strerror}).") from None
    if len(content) > LARGEST_SPEC:
        raise InputError(f"{path}: {TOO_LARGE}")
    return decode(content)[0]


def parse_job(text: str, name: str, folder: Path, overrides: Sequence[str] = ()) -> Job:
    written, lines, problems = parse_yaml(text, name)
    if not isinstance(written, dict):
        raise InputError(
            f"{name}: this is {'not a spec' if written else 'empty'}. A spec has at least the keys "
            "data and outcome; to start from a table, add --outcome COLUMN."
        )
    return _validate(written, Origin(name, folder, lines), overrides, problems)


def load_job(
    source: str | os.PathLike[str] | Mapping[str, Any], overrides: Sequence[str] = ()
) -> Job:
    if isinstance(source, Mapping):
        return _validate(copy.deepcopy(dict(source)), Origin(), overrides, Problems())
    job = parse_job(_read(Path(source)), str(source), Path(source).parent, overrides)
    if any(assignment.startswith("data.") for assignment in overrides):
        return job
    return replace(job, origin=replace(job.origin, file=Path(source).absolute()))


class SpecError(InputError):
    """Carries what was valid, so that `check` can go on to the data."""

    salvaged: Job | None = None


def _without(written: dict[str, Any], errors: list[ErrorDetails]) -> dict[str, Any] | None:
    """The spec less its faulty keys; None if the data's problems would then be imaginary."""
    usable = copy.deepcopy(written)
    for path in (error["loc"] for error in errors if error["loc"]):
        if path[0] in ("data", "exclude", "exposure", "given", "matched", "missing") or path in (
            ("predictors",),
            ("variables",),
        ):
            return None
        if path[0] == "predictors" and isinstance(usable["predictors"], list):
            usable["predictors"][int(path[1])] = None
        elif path[0] == "variables":
            usable["variables"][path[1]] = {}
        else:
            usable.pop(str(path[0]), None)
    if isinstance(usable.get("predictors"), list):
        usable["predictors"] = [entry for entry in usable["predictors"] if entry is not None]
    return usable


def _borrow_data(written: dict[str, Any], origin: Origin, hops: int = 0) -> None:
    """`data.from` stands for the `data` of another spec, under any keys beside it."""
    data = written.get("data")
    if not isinstance(data, dict) or "from" not in data:
        return
    file = origin.path(str(data.pop("from")))
    other = parse_yaml(_read(file), str(file))[0]
    if not isinstance(other, dict) or not other.get("data") or hops > MOST_HOPS:
        raise origin.error(("data", "from"), f"{file} has no data of its own. Name another spec.")
    own = Origin(str(file), file.parent)
    _borrow_data(other, own, hops + 1)
    lent = other["data"] if isinstance(other["data"], dict) else {"path": other["data"]}
    if "path" in lent:
        lent["path"] = relative_path(own.path(str(lent["path"])), origin.folder)
    written["data"] = lent | data


def _borrow_outcome(written: dict[str, Any], origin: Origin) -> None:
    """Without `outcome`, a given model's own stands."""
    given = written.get("given")
    if "outcome" not in written and isinstance(given, dict) and given.get("model"):
        file = origin.path(str(given["model"]))
        if (outcome := outcome_of_model(file)) is None:
            message = f"{file} is no model.json, nor a report's folder with one. Check the path."
            raise origin.error(("given", "model"), message)
        written["outcome"] = outcome


def _validate(
    written: dict[str, Any], origin: Origin, overrides: Sequence[str], problems: Problems
) -> Job:
    _borrow_data(written, origin)
    for assignment in overrides:
        _override(written, assignment)
    _borrow_outcome(written, origin)
    usable: dict[str, Any] | None = written
    try:
        job = Job(Spec.model_validate(written), origin, written)
        if not problems.found:
            return job
    except ValidationError as invalid:
        for detail in invalid.errors():
            problems.add(origin.error(*_explain(detail)))
        usable = _without(written, invalid.errors())
    error = SpecError(*problems.found)
    try:
        error.salvaged = Job(Spec.model_validate(usable), origin, written)
    except ValidationError:
        error.salvaged = None
    raise error
