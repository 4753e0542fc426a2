"""Reading stored files, and refusing a model that is damaged."""

import json
import os
from collections.abc import Iterator, Sequence
from itertools import groupby, product
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from logitreport.errors import InputError
from logitreport.model.saved.record import FORMAT, MODEL_FILE, NO_MODEL, REJECTED_FILE, Baseline
from logitreport.model.saved.scoring import Model
from logitreport.model.scorecard.card import Card
from logitreport.model.terms.coding import Coding
from logitreport.model.terms.encoding import Encoding
from logitreport.spec.report_keys import METRICS_BY_KIND
from logitreport.text import WATCHED_BY_CLASS, of_class


def read_versioned(path: Path, what: str, newest: int) -> dict[str, Any]:
    try:
        stored = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: can't read the {what} ({error.strerror}).") from None
    except (ValueError, RecursionError):
        stored = None
    if (
        not isinstance(stored, dict)
        or type(stored.get("format")) is not int
        or stored["format"] < 1
    ):
        raise InputError(
            f"{path} is not a {what} that logitreport wrote, or it is damaged. Check the path."
        )
    if stored["format"] > newest:
        raise InputError(
            f"{path} is in format {stored['format']}, newer than the format {newest} that this "
            "version reads. Upgrade logitreport."
        )
    return stored


def _finite(*numbers: float | None) -> bool:
    return all(number is None or np.isfinite(number) for number in numbers)


def _rises(values: Sequence[float]) -> bool:
    return _finite(*values) and list(values) == sorted(set(values))


def _is_sound_binning(coding: Coding) -> bool:
    if (own := coding.binning) is None or not coding.term.binned:
        return own is None and not coding.term.binned
    count = len(own.woe)
    return (
        len(own.cuts) < count == len(own.shares)
        and _rises(own.cuts)
        and _finite(*own.woe, *own.shares)
        and len(own.of_levels) == len(coding.levels or ())
        and tuple(code for code, _ in own.of_codes) == coding.special
        and {*own.of_levels, *dict(own.of_codes).values(), own.of_missing} <= set(range(count + 1))
    )


def _is_sound_card(card: Card, encoding: Encoding) -> bool:
    bins = {own.variable: own.binning and len(own.binning.woe) for own in encoding.codings}
    return (
        bins == {name: len(own) for name, own in card.points.items()}
        and _rises(card.grade_floors[::-1])
        and len(card.grade_floors) + 1 == len(card.grade_shares)
    )


def _is_sound_coding(coding: Coding, model: Model) -> bool:
    term, variable = coding.term, model.variables[coding.variable]
    levels = term.levels(variable)
    present = set(coding.present)
    return (
        coding.levels == levels
        and len(present) == len(coding.present)
        and present <= set(range(len(levels or ())))
        and len(coding.shares) == (0 if levels is None else len(present) - 1)
        and len(coding.names) == len(coding.centres) == len(coding.scales)
        and _finite(coding.fill, *coding.shares, *coding.centres, *coding.scales)
        and all(scale > 0 for scale in coding.scales)
        and _rises([knot for knot, _ in groupby(coding.knots)])
        and _rises(term.cuts)
        and (coding.fill is not None or not (coding.indicator or coding.special))
        and _is_sound_binning(coding)
        and set(coding.marked) <= set(coding.special) == set(variable.special)
    )


def _is_sound_baseline(baseline: Baseline, levels: tuple[str, ...] | None) -> bool:
    if (baseline.cuts is None) == (levels is None):
        return False
    groups = len(levels or ()) if baseline.cuts is None else len(baseline.cuts) + 1
    low, high = baseline.extent or (0, 0)
    return (
        len(baseline.counts) == groups + len(baseline.special) + 1
        and _finite(*baseline.counts, baseline.mean, low, high)
        and sum(baseline.counts) > 0
        and min(baseline.counts) > -1e-9 * sum(baseline.counts)  # weights leave rounding error
        and _rises(baseline.cuts or ())
        and low <= high
    )


def _is_sound_filler(model: Model) -> bool:
    if (filler := model.filler) is None:
        return model.spec.missing.kind != "multiple"
    width, covariance = len(model.beta), np.array(filler.covariance)
    return (
        (len(filler.means), *covariance.shape) == (width,) * 3
        and _finite(*filler.means, covariance.sum())
        and np.allclose(covariance, covariance.T)
        and np.linalg.eigvalsh(covariance)[0] > -1e-7 * max(covariance.max(), 1)
    )


def _are_sound_groups(model: Model) -> bool:
    if (groups := model.held_out_groups) is None:
        return True
    return len(groups) == len(model.group_shares) + 1 and all(
        0 <= own.size < np.inf and 0 <= own.expected <= 1 and 0 <= own.observed <= 1
        for own in groups
    )


def _weights_match_coefficients(model: Model) -> bool:
    """The two say the same, unless dependent columns were dropped and can't be compared."""
    names, classes = model.encoding.names, model.outcome.classes
    if list(model.coefficients) != (classes.parameter_names(names) if classes else names):
        return True
    mapping, coefficients = model.encoding.raw_map(), np.array([*model.coefficients.values()])
    coefficients = classes.matrix(coefficients) if classes else coefficients
    rounding = 1e-4 * (abs(mapping) @ abs(coefficients) + abs(model.beta).max())
    return bool((abs(mapping @ coefficients - model.beta) <= rounding).all())


def _damage(model: Model) -> Iterator[str]:
    """What is wrong, in an order in which each test may rely on those before it."""
    encoding, outcome = model.encoding, model.outcome
    if outcome.classes is None and not (model.threshold is not None and 0 <= model.threshold <= 1):
        yield f"its threshold, {model.threshold}, is not a probability"
    values = [value for own in outcome.values for value in own]
    if len(outcome.values) < 2 or not all(outcome.values) or len(set(values)) < len(values):
        yield "its outcome lacks an event or a non-event, or repeats a class"
    kind = "binary" if not outcome.classes else "ordinal" if outcome.classes.ordered else "nominal"
    if kind != model.spec.outcome.kind:
        yield "its outcome and its settings are of different kinds"
    if not set(encoding.variables) == model.variables.keys() == model.baselines.keys():
        yield "its variables, encoding and baselines name different columns"
    for coding in encoding.codings:
        if not _is_sound_coding(coding, model):
            yield f"its encoding of {coding.term.name} is inconsistent"
    if len(encoding.raw_map()) != len(model.beta) or not _finite(*model.scaled_coefficients):
        yield "its weights are not one finite number for each column"
    if not _weights_match_coefficients(model):
        yield "its weights and its coefficients disagree"
    if model.card is not None and not _is_sound_card(model.card, encoding):
        yield "its card's points or grades don't go with its bins"
    if not _is_sound_filler(model):
        yield "its filler is absent or inconsistent"
    for name, baseline in model.baselines.items():
        if not _is_sound_baseline(baseline, model.variables[name].levels):
            yield f"its baseline of {name} is inconsistent"
    if not _is_sound_baseline(
        model.score_baseline, outcome.classes.names if outcome.classes else None
    ):
        yield "its score_baseline is inconsistent"
    if (means := model.column_means) and not (len(means) == len(model.beta) and _finite(*means)):
        yield "its column_means are not one finite number for each column"
    if not _are_sound_groups(model):
        yield "its held-out grades or risk groups are inconsistent"
    watched = {
        of_class(*own) for own in product(WATCHED_BY_CLASS, outcome.names) if outcome.classes
    }
    if not watched | set(METRICS_BY_KIND[kind]) <= model.held_out.keys():
        yield "its held_out metrics are incomplete"


def _is_of_matched_sets(results: Path) -> bool:
    return results.is_file() and b'"estimator": "conditional"' in results.read_bytes()


def _model_file(path: Path) -> Path:
    file = path / MODEL_FILE if path.is_dir() else path
    if file.exists():
        return file
    own = sorted(file.parent.glob(f"*/{MODEL_FILE}"))
    if own and (file.parent / "index.html").exists():
        raise InputError(f"{path} has a model for each segment. Name one, such as {own[0]}.")
    if file.name == MODEL_FILE and _is_of_matched_sets(file.with_name("results.json")):
        raise InputError(NO_MODEL)
    if file.name == MODEL_FILE and (rejected := file.with_name(REJECTED_FILE)).exists():
        raise InputError(
            f"{file} doesn't exist, because no run has passed its checks. To use the model that "
            f"failed them, name {rejected}."
        )
    return file


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read a `model.json`, or the one in a report's folder."""
    file = _model_file(Path(path))
    stored = read_versioned(file, MODEL_FILE, FORMAT)
    try:
        model = TypeAdapter(Model).validate_python(stored)
        problem = next(_damage(model), None) if model.spec else None
    except ValidationError as error:
        problem = f"its {'.'.join(map(str, error.errors()[0]['loc']))} is absent or wrong"
    except (LookupError, ValueError):
        problem = "its encoding is inconsistent"
    if problem is not None:
        raise InputError(
            f"{file} is not a whole model.json: {problem}. Use the one that logitreport run wrote."
        )
    return model
