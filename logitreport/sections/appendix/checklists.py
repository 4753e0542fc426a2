"""Reporting guidelines' items, and where a report covers them."""

from markupsafe import Markup

from logitreport.document.language import listed
from logitreport.document.tables import Table
from logitreport.document.words import Words
from logitreport.sections.results import Results
from logitreport.text import to_translate

SECTION_NAMES = {
    "summary": to_translate("Summary"),
    "data": to_translate("Data"),
    "exposure": to_translate("The exposure"),
    "selection": to_translate("Variable selection"),
    "model": to_translate("The model"),
    "diagnostics": to_translate("Diagnostics"),
    "evaluation": to_translate("Performance"),
    "rebalancing": to_translate("Rebalancing"),
    "appendix": to_translate("Appendix"),
}

# Each guideline's items, their topic, the sections that cover them, and what is left to the author.
Items = tuple[tuple[str, str, list[str], str], ...]
TRIPOD: Items = (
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
    (
        "10",
        to_translate("Sample size"),
        ["diagnostics"],
        to_translate("How the size was arrived at"),
    ),
    (
        "12",
        to_translate("Analytical methods"),
        ["selection", "appendix"],
        to_translate("Why these candidates"),
    ),
    (
        "13",
        to_translate("Class imbalance"),
        ["rebalancing"],
        to_translate("A statement that the model was not rebalanced"),
    ),
    ("14", to_translate("Fairness"), ["subgroups"], to_translate("Which groups matter, and why")),
    (
        "15–16",
        to_translate("Output, threshold, evaluation data"),
        ["evaluation"],
        to_translate("Why this threshold; how the samples differ"),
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
        "22",
        to_translate("The full model"),
        ["model", "appendix"],
        to_translate("Any limits on its reuse"),
    ),
    (
        "23–24",
        to_translate("Performance, updating"),
        ["evaluation"],
        to_translate("Any external validation or updating"),
    ),
    (
        "25–27",
        to_translate("Interpretation, limits, use"),
        ["summary"],
        to_translate("Other evidence, and next steps"),
    ),
)
STROBE: Items = (
    (
        "1–3",
        to_translate("Title, abstract, background, aims"),
        ["summary"],
        to_translate("The design’s name, and the hypothesis"),
    ),
    (
        "4–6",
        to_translate("Design, setting, participants"),
        [],
        to_translate("Places, dates, eligibility, follow-up or matching"),
    ),
    (
        "7–8",
        to_translate("Variables and their measurement"),
        ["data"],
        to_translate("Definitions, sources, and why these confounders"),
    ),
    (
        "9–10",
        to_translate("Bias and study size"),
        ["diagnostics"],
        to_translate("Steps against bias; how the size was arrived at"),
    ),
    (
        "11–12",
        to_translate("Quantitative variables, statistical methods"),
        ["appendix"],
        to_translate("Why these groups; which analyses were planned"),
    ),
    (
        "13",
        to_translate("Flow of participants"),
        ["data"],
        to_translate("Exclusions before this table was made"),
    ),
    (
        "14–15",
        to_translate("Characteristics, missing values, events"),
        ["data"],
        to_translate("The length of follow-up"),
    ),
    (
        "16",
        to_translate("Crude and adjusted estimates, absolute risks"),
        ["exposure"],
        to_translate("The period that the risks cover"),
    ),
    (
        "17",
        to_translate("Subgroups and sensitivity analyses"),
        ["exposure"],
        to_translate("Any analysis done elsewhere"),
    ),
    (
        "18–21",
        to_translate("Key results, limitations, interpretation"),
        ["summary"],
        to_translate("The likely direction of bias; other evidence"),
    ),
    ("22", to_translate("Funding"), [], to_translate("Its source, and the funders’ role")),
)
CONSORT: Items = (
    (
        "1–7",
        to_translate("Title, abstract, open science, aims"),
        ["summary"],
        to_translate("Registration, protocol, funding, rationale"),
    ),
    (
        "8–15",
        to_translate("Design, participants, treatments, outcomes"),
        [],
        to_translate("Setting, eligibility, definitions, any changes"),
    ),
    (
        "16–20",
        to_translate("Sample size, randomisation, blinding"),
        [],
        to_translate("All of these"),
    ),
    (
        "21",
        to_translate("Statistical methods"),
        ["appendix"],
        to_translate("Which analyses were planned; who was analysed"),
    ),
    (
        "22–24",
        to_translate("Flow of participants"),
        ["data"],
        to_translate("Those screened, losses by arm, dates, adherence"),
    ),
    (
        "25",
        to_translate("Baseline characteristics"),
        ["data"],
        to_translate("Any that the model does not use"),
    ),
    (
        "26",
        to_translate("Numbers analysed, relative and absolute effects"),
        ["exposure"],
        to_translate("The other outcomes"),
    ),
    (
        "27–28",
        to_translate("Harms and further analyses"),
        ["exposure"],
        to_translate("Harms; which subgroups were planned"),
    ),
    (
        "29–30",
        to_translate("Interpretation and limitations"),
        ["summary"],
        to_translate("Benefits against harms; other evidence"),
    ),
)

GUIDELINES = {
    "tripod": ("TRIPOD+AI", TRIPOD, to_translate("Collins and others, BMJ 2024;385:e078378")),
    "strobe": ("STROBE", STROBE, to_translate("von Elm and others, Lancet 2007;370:1453")),
    "consort": ("CONSORT", CONSORT, to_translate("Hopewell and others, PLoS Med 2025;22:e1004587")),
}


def guideline(r: Results) -> str:
    if r.exposure is None:
        return "strobe" if r.model.sets else "tripod"
    return "consort" if r.exposure.randomised else "strobe"


def _covering(r: Results, say: Words) -> dict[str, Markup]:
    """The name of each section that this report has."""
    chosen = r.appendix.settings["output"]["sections"] or SECTION_NAMES
    empty = {
        "selection": not r.selection,
        "diagnostics": r.model.estimator == "smooth",
        "rebalancing": not r.rebalancing,
    }
    names = {
        n: text for n, text in say.each(SECTION_NAMES).items() if n in chosen and not empty.get(n)
    }
    names |= {"data": say("Participants")} if r.exposure and "data" in names else {}
    if r.exposure is None:  # a matched study's estimates are in the model's section
        names = {n: text for n, text in names.items() if n != "exposure"}
        names |= {"exposure": names["model"]} if "model" in names else {}
    return names | (
        {"subgroups": names["evaluation"]} if r.subgroups and "evaluation" in names else {}
    )


def checklist(key: str, r: Results, say: Words) -> Table | None:
    if key != guideline(r) or r.scorecard:
        return None
    return checklist_table(key, GUIDELINES[key][1], _covering(r, say), say)


def checklist_table(key: str, items: Items, names: dict[str, Markup], say: Words) -> Table:
    name, _, source = GUIDELINES[key]
    caption = say(
        "%(name)s’s items, where this report covers them, and what the author must add", name=name
    )
    note = say(
        "Items are paraphrased from %(source)s. Use the original checklist when submitting.",
        source=say(source),
    )
    table = Table(key, caption, note, folded=True)
    table.head(say("Items"), say("Topic"), say("Section"), say("The author adds"))
    for numbers, topic, sections, rest in items:
        covering = listed(names[section] for section in sections if section in names)
        table.row(numbers, say(topic), covering or "—", say(rest))
    return table
