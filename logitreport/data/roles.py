"""Which columns the spec names, and in what role."""

from collections.abc import Iterator

from logitreport.data.table import Table
from logitreport.errors import Problems
from logitreport.spec.keys import Spec
from logitreport.spec.load import Job
from logitreport.spec.terms import TermKeys
from logitreport.spec.yaml_text import KeyPath

Mention = tuple[KeyPath, str]


def special_mentions(spec: Spec) -> Iterator[Mention]:
    """Columns with a role that keeps them from being predictors."""
    single: dict[KeyPath, str | None] = {
        ("outcome", "column"): spec.outcome.column,
        ("outcome", "events"): spec.outcome.events,
        ("outcome", "non_events"): spec.outcome.non_events,
        ("id",): spec.id,
        ("offset",): spec.offset,
        ("weights", "column"): spec.weights.column if spec.weights else None,
        ("validation", "column"): spec.validation.column,
        ("validation", "date"): spec.validation.date,
        ("validation", "fold_column"): spec.validation.fold_column,
        ("selection", "lasso", "fold_column"): spec.selection.lasso.fold_column,
        ("strata",): spec.strata,
        ("matched",): spec.sets,
        ("by",): spec.by,
        ("given", "score"): spec.existing.score if spec.existing else None,
    }
    single |= {("cluster", index): name for index, name in enumerate(spec.cluster)}
    single |= {("compare", name, "score"): rival.score for name, rival in spec.compare.items()}
    yield from ((path, name) for path, name in single.items() if name is not None)


def term_mentions(spec: Spec) -> Iterator[tuple[KeyPath, TermKeys]]:
    yield from ((("predictors", i), entry) for i, entry in enumerate(spec.predictors or ()))
    if spec.exposure is not None:
        yield ("exposure", "column"), TermKeys(column=spec.exposure.column)
        for name, entries in spec.exposure.models.items():
            yield from ((("exposure", "models", name, i), own) for i, own in enumerate(entries))
    if spec.missing.kind == "multiple":  # these are imputed with the predictors
        for index, name in enumerate(spec.exposure.subgroups if spec.exposure else ()):
            yield ("exposure", "subgroups", index), TermKeys(column=name)
        for index, name in enumerate(spec.missing.auxiliary):
            yield ("missing", "auxiliary", index), TermKeys(column=name)
    for name, rival in spec.compare.items():
        yield from ((("compare", name, i), entry) for i, entry in enumerate(rival.predictors or ()))


def group_mentions(spec: Spec) -> Iterator[Mention]:
    """Columns that divide the rows for a table, and need not be predictors."""
    yield from ((("subgroups", index), name) for index, name in enumerate(spec.subgroups))
    for index, name in enumerate(spec.exposure.subgroups if spec.exposure else ()):
        yield ("exposure", "subgroups", index), name
    if spec.table_one.by is not None:
        yield ("table_one", "by"), spec.table_one.by


def _other_mentions(spec: Spec) -> Iterator[Mention]:
    for path, entry in term_mentions(spec):
        yield from ((path, name) for name in entry.variables)
    yield from ((("variables", name), name) for name in spec.variables)
    yield from group_mentions(spec)
    for index, effect in enumerate(spec.effects):
        yield from ((("effects", index, role), name) for role, name in effect.roles.items())
    for index, scenario in enumerate(spec.scenarios):
        yield from ((("scenarios", index, name), name) for name in scenario)
    yield from ((("exclude", index), name) for index, name in enumerate(spec.exclude))
    yield from ((("data", "where", name), name) for name in spec.data.where)


def in_spec_spelling(job: Job, table: Table, problems: Problems) -> Table:
    """The table with each column that the spec names spelt as the spec first spells it."""
    spelling: dict[str, str] = {}
    for path, name in (*special_mentions(job.spec), *_other_mentions(job.spec)):
        if (own := table.find(name)) is None:
            problems.add(job.origin.error(path, table.lacks(name)))
        else:
            spelling.setdefault(own, name)
    return table.with_same_cells(
        columns={spelling.get(own, own): column for own, column in table.columns.items()},
        codes={spelling.get(own, own): codes for own, codes in table.codes.items()},
        labels={spelling.get(own, own): label for own, label in table.labels.items()},
    )
