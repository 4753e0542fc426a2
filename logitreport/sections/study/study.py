"""A checked job, with its fit, its predictions and its predictors' usual values."""

from copy import copy
from functools import cached_property, partial

import numpy as np

from logitreport.data.rows import Rows
from logitreport.data.split import split_rows
from logitreport.model.family import Predictor
from logitreport.model.preparation import Prepared
from logitreport.model.references import resolve_references
from logitreport.model.terms.term import Term
from logitreport.model.validation import ModelName
from logitreport.sections.study.development import Development
from logitreport.sections.study.landmarks import Landmarks
from logitreport.sections.study.predictions import ExistingScore, Predictions
from logitreport.sections.study.typical import Held, Plotted
from logitreport.spec.keys import Spec
from logitreport.spec.load import Job
from logitreport.stats.arrays import Floats, map_threads
from logitreport.stats.classes import Classes

ON_PROBABILITIES = ("primer", "effects", "evaluation", "comparison", "rebalancing", "calculator")


def serves_the_question(spec: Spec, section: str) -> bool:
    """An exposure's report has a section on prediction only if the spec's keys call for it."""
    if spec.sets is not None:
        return section not in ON_PROBABILITIES
    if spec.scorecard is not None:
        drawn = section == "effects" and bool(spec.effects or spec.scenarios)
        return drawn or section not in ("model", "effects", "diagnostics", "calculator")
    if spec.exposure is None:
        return section != "diagnostics" or not spec.model.is_smooth
    scoring = {"validation", "threshold", "subgroups", "compare", "rebalancing"}
    called_for = {
        "effects": bool(spec.effects or spec.scenarios),
        "evaluation": not scoring.isdisjoint(spec.model_fields_set),
        "comparison": bool(spec.compare),
        "calculator": False,
    }
    return called_for.get(section, True)


class Study:
    """Building one checks the spec against the data; nothing is fitted until it is needed."""

    whole: "Study | None" = None  # that this is one class's view of

    def __init__(self, job: Job, prepared: Prepared) -> None:
        self.job, self.spec, self.level = job, job.spec, job.spec.model.level
        self.dataset, self.terms, self.rivals = prepared.dataset, prepared.terms, prepared.rivals
        self.split = split_rows(job, self.dataset)
        self.references = resolve_references(job, prepared, self.split.train)
        self.exposure = self.references.exposure
        self.fit = Development(self.spec, prepared, self.split, self.references)

    @property
    def train(self) -> Rows:
        """As they are fitted: if there are imputations, filled in by the first."""
        return self.fit.trained.full.rows

    @cached_property
    def population(self) -> Rows:
        return self.train.as_population()

    @property
    def predicts(self) -> bool:
        """Matched sets give no probabilities."""
        return self.spec.sets is None

    @property
    def classes(self) -> Classes | None:
        return self.dataset.outcome.classes

    @property
    def has_event(self) -> bool:
        """Whether there is one probability to speak of: of the event, or of a class in focus."""
        return self.predicts and (self.classes is None or self.fit.focus is not None)

    def is_event(self, rows: Rows) -> Floats:
        """For counts and rates. Without a focus, the last class stands in."""
        if self.classes is None:
            return rows.y
        event = len(self.classes) - 1 if self.fit.focus is None else self.fit.focus
        return np.asarray(rows.y == event, dtype=float)

    @cached_property
    def by_class(self) -> dict[str, "Study"]:
        """The same study with each class in focus, for the parts that speak of one event."""
        _ = self.held, self.plotted, self.population  # for the copies to share
        views = {name: copy(self) for name in (self.classes.names if self.classes else ())}
        for focus, view in enumerate(views.values()):
            view.fit, view.whole = self.fit.focused(focus), self
        return views

    @property
    def with_odds_ratios(self) -> dict[str | None, "Study"]:
        """Itself, or a nominal study's view of each class but the first."""
        if self.fit.final.has_odds_ratios:
            return {None: self}
        return dict(list(self.by_class.items())[1:])

    def concerns(self, term: Term) -> bool:
        """Whether the study is about this term's own estimate, which a covariate's is not."""
        return self.exposure is None or term.variables == (self.exposure.name,)

    def shows(self, section: str) -> bool:
        """Whether its charts may be drawn. A theme's own sections can draw anything."""
        output = self.spec.output
        if not self.predicts and section in ON_PROBABILITIES:
            return False
        if output.sections is None and not output.templates:
            return serves_the_question(self.spec, section)
        return bool(output.templates) or section in (output.sections or ())

    @cached_property
    def existing_scores(self) -> dict[str, ExistingScore]:
        return {
            name: ExistingScore(
                name,
                bool(own.min() >= 0 and own.max() <= 1),
                self.spec.compare[name].higher == "safer",
            )
            for name, own in self.dataset.rows.roles.scores.items()
        }

    @cached_property
    def predictions(self) -> Predictions:
        predictors: dict[ModelName, Predictor] = {**self.fit.models}
        predictors |= {ModelName(name): score for name, score in self.existing_scores.items()}
        held_out = self.fit.cross_validate()
        return Predictions(self.split, predictors, held_out, self.spec.threshold_in_use, self.level)

    @cached_property
    def landmarks(self) -> dict[str, Landmarks]:
        """Each candidate predictor's usual values in the training rows."""
        variables = list(self.dataset.variables.values())
        rows = self.split.train.as_population()
        found = map_threads(partial(Landmarks.of, rows=rows), variables, len(rows) * len(variables))
        return dict(zip(self.dataset.variables, found, strict=True))

    @cached_property
    def held(self) -> Held:
        return Held.of(self.landmarks, self.fit.final, self.fit.estimates)

    @cached_property
    def plotted(self) -> Plotted:
        return Plotted(self.dataset.variables, self.landmarks, self.spec.seed)
