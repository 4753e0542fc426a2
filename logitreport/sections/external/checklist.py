"""The items of TRIPOD+AI that concern the evaluation of an existing model."""

from logitreport.document.tables import Table
from logitreport.document.words import Words
from logitreport.sections.appendix.checklists import SECTION_NAMES, Items, checklist_table
from logitreport.sections.external.result import ValidationResults
from logitreport.text import to_translate

ITEMS: Items = (
    (
        "1–4",
        to_translate("Title, abstract, background, aims"),
        ["summary"],
        to_translate("The setting, intended use and users"),
    ),
    (
        "5–6",
        to_translate("Source of data, participants"),
        [],
        to_translate("Design, dates, eligibility, treatments"),
    ),
    (
        "7, 11",
        to_translate("Preparation, missing data"),
        ["data"],
        to_translate("Earlier cleaning, and why values are missing"),
    ),
    (
        "8–9",
        to_translate("Outcome and predictors"),
        ["data"],
        to_translate("Definitions, timing and blinding"),
    ),
    ("10", to_translate("Sample size"), ["summary"], to_translate("How the size was arrived at")),
    (
        "12e–g",
        to_translate("Measures, updating, how risks were calculated"),
        ["appendix"],
        to_translate("The model’s source and version"),
    ),
    (
        "12d, 13",
        to_translate("Clusters, class imbalance"),
        [],
        to_translate("Differences between centres; any rebalancing"),
    ),
    ("14", to_translate("Fairness"), ["subgroups"], to_translate("Which groups matter, and why")),
    (
        "16, 20c",
        to_translate("Differences from the development data"),
        [],
        to_translate("Its setting, definitions and characteristics"),
    ),
    (
        "17–19",
        to_translate("Ethics, open science, involvement"),
        ["appendix"],
        to_translate("Approval, funding, protocol, data sharing"),
    ),
    (
        "20–21",
        to_translate("Flow and characteristics"),
        ["data"],
        to_translate("Exclusions before this table was made"),
    ),
    (
        "23–24",
        to_translate("Performance, updating"),
        ["evaluation"],
        to_translate("Any update that was adopted"),
    ),
    (
        "25–27",
        to_translate("Interpretation, limits, use"),
        ["summary"],
        to_translate("Other evidence, and next steps"),
    ),
)


def tripod(r: ValidationResults, say: Words) -> Table:
    chosen = r.appendix.settings["output"]["sections"] or SECTION_NAMES
    names = {name: text for name, text in say.each(SECTION_NAMES).items() if name in chosen}
    if r.subgroups and "evaluation" in names:
        names["subgroups"] = names["evaluation"]
    return checklist_table("tripod", ITEMS, names, say)
