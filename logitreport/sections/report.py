"""The sections of an analysis's report, in their usual order."""

from dataclasses import astuple, replace

from logitreport.document.words import Subject, Validation, Words
from logitreport.sections.appendix import page as appendix
from logitreport.sections.calculator import page as calculator
from logitreport.sections.changes import page as changes
from logitreport.sections.comparison import page as comparison
from logitreport.sections.data import page as data
from logitreport.sections.diagnostics import page as diagnostics
from logitreport.sections.effects import page as effects
from logitreport.sections.evaluation import page as evaluation
from logitreport.sections.exposure import page as exposure
from logitreport.sections.findings.context import Context
from logitreport.sections.findings.page import cautions
from logitreport.sections.imputation import page as imputation
from logitreport.sections.model import page as model
from logitreport.sections.primer import page as primer
from logitreport.sections.rebalancing import page as rebalancing
from logitreport.sections.results import Results
from logitreport.sections.scorecard import page as scorecard
from logitreport.sections.section import Section, subject_of
from logitreport.sections.selection import page as selection
from logitreport.sections.summary import page as summary

SECTIONS: tuple[Section[Results], ...] = tuple(
    page.SECTION
    for page in (
        summary, changes, primer, data, exposure, selection, scorecard, model, imputation,
        effects, diagnostics, evaluation, comparison, rebalancing, calculator, appendix,
    )
)  # fmt: skip


def _cautions(r: Results, say: Words) -> object:
    alone = not r.model.terms and r.appendix.settings["offset"] is not None
    return cautions(r.findings, r.checks, say, Context(offset_alone=alone))


# It has no template of its own, and every report has it.
CAUTIONS = Section("cautions", facts=_cautions)


def _validation(r: Results) -> Validation | None:
    if r.headline is None:
        return None
    test, test_from = r.evaluation.get("test"), r.appendix.settings["validation"]["test_from"]
    threshold = astuple(r.threshold) if r.threshold else ()
    return Validation(test.n if test else None, r.headline.folds, test_from, *threshold)


def subject(r: Results) -> Subject:
    return replace(
        subject_of(r.model.level, r.data.dividers | r.data.variables, r.data.outcome),
        terms={name: (term.wording, term.variables) for name, term in r.model.term_parts.items()},
        columns=r.model.columns,
        validation=_validation(r),
    )
