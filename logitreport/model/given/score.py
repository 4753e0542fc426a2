"""A column of scores, which is a model of one term if it holds probabilities."""

from dataclasses import replace

import numpy as np

from logitreport.data.rows import Rows, Variable
from logitreport.data.split import has_both_outcomes
from logitreport.data.study_design import GIVEN_SCORE
from logitreport.data.table import Table
from logitreport.model.given.model import Given, GivenModel, with_keys
from logitreport.model.preparation import prepare
from logitreport.model.terms.coding import Coding
from logitreport.model.terms.encoding import INTERCEPT, Encoding
from logitreport.model.terms.kinds import Logit
from logitreport.spec.base import Limits, name_key
from logitreport.spec.dump import flow
from logitreport.spec.load import Job
from logitreport.stats.arrays import Values
from logitreport.stats.metrics.scored import Scored, auc


def _check_direction(job: Job, name: str, rows: Rows) -> None:
    scored = Scored(rows.y, np.zeros(len(rows)), rows.sampling, given=rows.columns[name])
    if (found := auc(scored, 0.99)).high < 0.5:
        raise job.origin.error(
            ("given", "score"),
            f"events have lower values of {name} (AUC {found.value:.2f}). If a higher score is "
            f"safer, write {flow({'score': name, 'higher': 'safer'})} or add --set "
            "given.higher=safer. To show it as it is, write higher: riskier.",
        )


def is_probability(values: Values) -> bool:
    """A column of only 0 and 1 is a verdict, which has no log-odds."""
    return bool(((values >= 0) & (values <= 1)).all() and ((values > 0) & (values < 1)).any())


def given_score(job: Job, table: Table) -> Given:
    keys, entries = job.spec.existing, job.spec.predictors or []
    assert keys is not None and keys.score is not None
    job = with_keys(job, predictors=entries)
    prepared = prepare(job, table.copy)
    dataset, account = prepared.dataset, prepared.dataset.account
    name = next(own for own in dataset.rules if name_key(own) == name_key(keys.score))
    if name == dataset.outcome.name:
        raise job.origin.error(("given", "score"), "that is the outcome. Name the predictions.")
    values, rules = dataset.rows.roles.scores[GIVEN_SCORE], dataset.rules[name]
    rows = replace(dataset.rows, columns=dataset.rows.columns | {name: values})
    if keys.higher is None and has_both_outcomes(rows):
        _check_direction(job, name, rows)
    label = rules.label or table.labels.get(table.find(name) or name, name)
    model = None
    if is_probability(values):
        term, sign = Logit((name,)), -1.0 if keys.higher == "safer" else 1.0
        encoding = Encoding((term,), (Coding(term, centres=(0.0,), scales=(1.0,)),))
        model = GivenModel(encoding, np.array([0, sign]), {INTERCEPT: 0.0, term.name: sign})
        # `predict` takes any probability, however far from this table's.
        rules = rules.model_copy(update={"score_range": rules.score_range or Limits(min=0, max=1)})
    unused = {own: why for own, why in account.unused_columns.items() if own != name}
    dataset = replace(
        dataset,
        rows=rows,
        variables={name: Variable(name, label, unit=rules.unit)} | dataset.variables,
        rules=dataset.rules | {name: rules},
        account=replace(account, unused_columns=unused),
    )
    return Given(job, dataset, prepared.terms, model)
