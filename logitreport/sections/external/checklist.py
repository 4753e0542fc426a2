"""The items of TRIPOD+AI that concern the evaluation of an existing model."""

from logitreport.document.tables import Table
from logitreport.document.words import Words
from logitreport.sections.appendix.checklists import SECTION_NAMES, TRIPOD, Items, checklist_table
from logitreport.sections.external.result import ValidationResults
from logitreport.text import to_translate

_AS_IN_DEVELOPMENT = {item[0]: item for item in TRIPOD}


def _shared(*numbers: str) -> Items:
    return tuple(_AS_IN_DEVELOPMENT[own] for own in numbers)


ITEMS: Items = (
    *_shared("1–4", "5–6", "7, 11", "8–9"),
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
    *_shared("14"),
    (
        "16, 20c",
        to_translate("Differences from the development data"),
        [],
        to_translate("Its setting, definitions and characteristics"),
    ),
    *_shared("17–19", "20–21"),
    (
        "23–24",
        to_translate("Performance, updating"),
        ["evaluation"],
        to_translate("Any update that was adopted"),
    ),
    *_shared("25–27"),
)


def tripod(r: ValidationResults, say: Words) -> Table:
    chosen = r.appendix.settings["output"]["sections"] or SECTION_NAMES
    names = {name: text for name, text in say.each(SECTION_NAMES).items() if name in chosen}
    if r.subgroups and "evaluation" in names:
        names["subgroups"] = names["evaluation"]
    return checklist_table("tripod", ITEMS, names, say)
