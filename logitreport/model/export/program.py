"""A saved model as the steps that score one row, for every target alike."""

from collections.abc import Iterator
from itertools import pairwise

from logitreport.data.cells.levels import MISSING_LEVEL
from logitreport.errors import listing, shown
from logitreport.model.export.predictor import LinearPredictor
from logitreport.model.export.reading import Reader, number_of, text_of
from logitreport.model.export.steps import (
    PROBLEM,
    Branch,
    Input,
    Program,
    Stage,
    Step,
    cases,
    cell_number,
    cell_text,
    step,
)
from logitreport.model.expression import (
    Expression,
    Node,
    all_of,
    choose,
    is_blank,
    larger,
    one_of,
    product_of,
    sum_of,
    value_of,
)
from logitreport.model.saved.record import SavedModel
from logitreport.model.saved.refusals import Reason, may_be_blank, refusals

LARGEST_POWER = 700  # of e; PostgreSQL raises an error a little beyond it, in either direction
WORDS: dict[Reason, str] = {
    "far": "is far outside the training range",
    "not_allowed": "is outside the numbers that the model scores",
    "code": "looks like a code, outside the training range",
    "unseen_code": "is a code that training lacked",
    "undefined": "has no logarithm or log-odds",
    "empty_group": "falls in a group that training had no rows in",
}


def caveats(model: SavedModel) -> list[str]:
    """Where the export scores fewer rows than `predict`."""
    reader = Reader(model)
    filled = [name for name in model.variables if model.filler and may_be_blank(reader, name)]
    return [
        f"This model has missing: multiple, so logitreport predict fills blanks in "
        f"{listing(filled)} from the other values. "
        "The export doesn't: it scores complete rows only."
    ] * bool(filled)


def _scores_blanks(reader: Reader, name: str) -> bool:
    return reader.model.filler is None and may_be_blank(reader, name)


def _input(reader: Reader, name: str) -> Input:
    model, levels = reader.model, tuple[str, ...]()
    if (variable := model.variables.get(name)) is None:
        return Input(name, name, "a number, which is added to the log-odds")
    coding = next(own for own in model.encoding.codings if own.variable == name)
    if variable.levels is not None:
        levels = tuple(variable.levels[k] for k in sorted(coding.present))
        if reader.spec.missing.kind == "impute":
            levels = tuple(level for level in levels if level != MISSING_LEVEL)
        accepts = f"one of {listing(levels)}"
    else:
        extent = model.baselines[name].extent
        accepts = "a number" + (f" in {variable.unit}" if variable.unit else "")
        accepts += f" (training had {extent[0]:.10g} to {extent[1]:.10g})" if extent else ""
        accepts += "".join(f", or the code {code:.10g}" for code in coding.marked)
    return Input(
        name, variable.label, accepts + ", or blank" * _scores_blanks(reader, name), levels
    )


def _reading(reader: Reader, inputs: list[Input]) -> list[Stage]:
    model, numbers, values, problems = reader.model, [], [], list[Branch]()
    if (segment := model.segment) is not None:
        own, inside = step("segment"), reader.in_segment(segment.column, segment.value)
        values.append(Step(own, "in segment", choose(inside, 1, 0)))
        wording = f"the model is for {segment.column} = {shown(segment.value)}"
        problems.append((one_of(own, [0]), wording))
    for name in dict.fromkeys(reader.needed):
        optional, x = _scores_blanks(reader, name), value_of(name)
        read, variable = reader.read(name, with_markers=optional), model.variables.get(name)
        wrong = "a level that training lacked" if variable and variable.levels else "not a number"
        if read.needs_number:
            number = cell_number(name, text_of(name))
            numbers.append(Step(number_of(name), f"{name} number", number))
        values.append(Step(x, name, read.value))
        if optional:
            gap = step("missing", name)
            values.append(Step(gap, f"{name} missing", choose(read.is_missing, 1, 0)))
            problems.append((all_of([is_blank(x), one_of(gap, [0])]), f"{name} is {wrong}"))
        else:
            problems.append((is_blank(x), f"{name} is missing, or {wrong}"))
        found = (own for own in refusals(reader, name) if own.reason != "blank")
        problems += dict.fromkeys((own.when, f"{name} {WORDS[own.reason]}") for own in found)
    texts = [Step(text_of(own.name), f"{own.name} text", cell_text(own.name)) for own in inputs]
    return [
        Stage("texts", "Each cell as text, whatever its type.", texts),
        Stage("numbers", "The cells that are numbers.", numbers),
        Stage("values", "What each cell means: a number, a level or nothing.", values),
        Stage(
            "checks",
            "The first reason not to score the row, if there is one.",
            [Step(PROBLEM, "problem", cases(problems))],
        ),
    ]


def _exp(x: Expression) -> Node:
    return Node("exp", (larger(x, -LARGEST_POWER),))


def _logistic(log_odds: Node) -> Node:
    against = Node("min", (product_of([-1, log_odds]), LARGEST_POWER))
    return Node("divide", (1, sum_of([1, _exp(against)])))


def _chances(model: SavedModel, predictor: LinearPredictor) -> tuple[list[Stage], list[Node]]:
    """The steps from the values on, and the probability of the event or of each class."""
    classes, weights, total = model.outcome.classes, model.beta, step("log_odds")
    if classes is None:
        own = Step(total, "log-odds", predictor.sum(weights))
        return [Stage("equation", "The model's equation.", [own])], [_logistic(total)]
    if classes.ordered:  # the splits differ only in their constants
        own = Step(total, "log-odds", predictor.sum(weights[:, 0]))
        shifts = zip(classes.names, (weights[0] - weights[0, 0]).tolist(), strict=False)
        above = [
            Step(step("above", name), f"above {name}", _logistic(sum_of([total, shift])))
            for name, shift in shifts
        ]
        edges: list[Expression] = [1, *(split.reference for split in above), 0]
        return [
            Stage("equation", "The log-odds of lying above the lowest class.", [own]),
            Stage("splits", "The probability of lying above each class.", above),
        ], [Node("subtract", pair) for pair in pairwise(edges)]
    sums = [
        Step(step("log_odds", name), f"log-odds {name}", predictor.sum(column))
        for name, column in zip(classes.names[1:], weights.T, strict=True)
    ]
    log_odds: list[Expression] = [0, *(own.reference for own in sums)]
    top = Step(step("top"), "largest log-odds", Node("max", tuple(log_odds)))
    odds = [
        Step(step("odds", name), f"odds {name}", _exp(Node("subtract", (own, top.reference))))
        for name, own in zip(classes.names, log_odds, strict=True)
    ]
    return [
        Stage("equation", "The log-odds of each class against the first.", sums),
        Stage("largest", "Subtracting the largest keeps the powers in range.", [top]),
        Stage("odds", "The odds of each class against the likeliest.", odds),
    ], [own.reference / sum_of(each.reference for each in odds) for own in odds]


def _card(model: SavedModel) -> tuple[list[Stage], dict[str, Expression]]:
    if (card := model.card) is None:
        return [], {}
    points = [
        Step(step("points", name), f"{name} points", expression)
        for name, expression in card.point_expressions(model.encoding).items()
    ]
    total = sum_of([own.reference for own in points] or [card.neutral])
    score = Step(step("score"), "score", total)
    marks = score.reference, card.grade_expression(score.reference)
    return [
        Stage("card", "The scorecard: each characteristic's points.", points),
        Stage("total", "The score is their sum.", [score]),
    ], dict(zip(card.columns, marks, strict=True))


def _notes(model: SavedModel) -> Iterator[str]:
    title = model.spec.title
    yield f"{f'{title}: the' if title else 'The'} probability of {model.outcome.described}."
    yield "Exported by logitreport. A row that can't be scored gets no result, and a problem."
    yield from caveats(model)


def program_of(model: SavedModel) -> Program:
    reader, predictor, classes = Reader(model), LinearPredictor(model), model.outcome.classes
    inputs = [_input(reader, name) for name in dict.fromkeys(reader.needed)]
    if (segment := model.segment) is not None and segment.column not in reader.needed:
        name, value = segment.column, segment.value
        inputs.insert(0, Input(name, name, f"only {shown(value)}", (value,), assumed=value))
    equation, chances = _chances(model, predictor)
    card, marks = _card(model)
    scoring = [
        *card,
        Stage("fills", "What stands in for blanks and codes.", [*predictor.fills.values()]),
        Stage("factors", "The columns that are multiplied.", [*predictor.factors.values()]),
        *equation,
    ]
    names = [f"probability_{name}" for name in classes.names] if classes else ["probability"]
    return Program(
        notes=list(_notes(model)),
        inputs=inputs,
        reading=[stage for stage in _reading(reader, inputs) if stage.steps],
        scoring=[stage for stage in scoring if stage.steps],
        results={**dict(zip(names, chances, strict=True)), **marks},
        classes=classes.names if classes else (),
    )
