"""The sections of a validation's report, in their order."""

from dataclasses import astuple, dataclass, replace
from functools import partial
from typing import cast

from markupsafe import Markup

from logitreport.document.numbers import exact
from logitreport.document.vocabulary import THRESHOLD_AIMS
from logitreport.document.words import Subject, Validation, Words
from logitreport.sections.appendix import page as appendix
from logitreport.sections.data import page as data
from logitreport.sections.external import exhibits
from logitreport.sections.external.checklist import tripod
from logitreport.sections.external.result import ValidationResults
from logitreport.sections.external.summary import summary_facts
from logitreport.sections.findings.context import Context
from logitreport.sections.findings.page import cautions
from logitreport.sections.section import Section, subject_of
from logitreport.sections.table_one.page import tests_used
from logitreport.text import to_translate


@dataclass(frozen=True)
class AppendixFacts:
    software: str
    table_one_tests: Markup
    threshold_aim: Markup | None  # if the threshold was chosen on these rows


def _appendix(r: ValidationResults, say: Words) -> AppendixFacts:
    own = r.threshold
    return AppendixFacts(
        ", ".join(f"{name} {version}" for name, version in r.run.versions.items()),
        tests_used(exhibits.as_analysis(r), say),
        say(THRESHOLD_AIMS[own.rule], target=exact(own.target)) if own and own.chosen_on else None,
    )


BORROWED = {
    "main_performance": to_translate("Performance of the given model"),
    "confusion": to_translate("Confusion matrix"),
    "performance": None,
    "subgroups": to_translate("Discrimination and calibration in subgroups"),
    "subgroup_classification": to_translate("Classification in subgroups"),
}
VALIDATION_SECTIONS: tuple[Section[ValidationResults], ...] = (
    Section("summary", facts=summary_facts),
    cast(Section[ValidationResults], data.SECTION),  # see `exhibits.as_analysis`
    Section("unscored", {"unscored": exhibits.unscored_table, "novelty": exhibits.novelty_table}),
    Section(
        "evaluation",
        {
            **{key: partial(exhibits.of_probabilities, key, own) for key, own in BORROWED.items()},
            "ranking": exhibits.ranking_table,
            "risk_groups": exhibits.risk_table,
            "updating": exhibits.updating_table,
        },
        exhibits.validation_figures,
    ),
    Section(
        "appendix",
        {
            "equation": exhibits.equation_table,
            "checks": lambda r, say: appendix.SECTION.tables["checks"](
                exhibits.as_analysis(r), say
            ),
            "tripod": tripod,
        },
        facts=_appendix,
    ),
    Section("cautions", facts=lambda r, say: cautions(r.findings, r.checks, say, Context())),
)


def validation_subject(r: ValidationResults, level: float) -> Subject:
    threshold = astuple(r.threshold) if r.threshold else ()
    return replace(
        subject_of(level, r.data.dividers | r.data.variables, r.data.outcome),
        terms=r.given.wordings,
        columns=r.given.columns,
        validation=Validation(None, None, None, *threshold),
    )
