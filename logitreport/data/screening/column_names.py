"""What a column's name says that it holds."""

import re
from collections.abc import Iterable

_ID = re.compile(
    r"(^| )(id|uuid|guid|identifier|ssn|mrn|social security.*|passport.*|phone( number)?)$"
    r"|(^| )(first|last|full|sur) ?name$|^(이름|성명)$|(아이디|학번|사번|[가-힣 ]*번호)$"
    r"|^(pat(ient)?|pt|subj(ect)?|usubj|user|cust(omer)?|client|person|case|row|record|member"
    r"|account|loan|order|study|student|employee|hh|house(hold)?|resp(ondent)?|participant"
    r"|sample)id$"
)
_PERSON = re.compile(
    r"(patient|subject|participant|respondent|person|customer|client|employee|student|account"
    r"|member|case|record|serial|(first|last|full|user|sur)? ?name|e ?mail|phone"
    r"|이름|성명|환자|고객)"
    r"( (no|nr|num|number|code|key|name))?|no|index|seq|pid|id .*"
)
_KEY = re.compile(r" (no|nr|nbr|num|number|key|ref)$|^(seqn|acct)$")
_NOTES = re.compile(r"(^| )(notes?|comments?|remarks?|memo)$|비고|메모")
_ROW_NAMES = re.compile(r"unnamed 0|row ?names?|row ?(no|num|number)")
_CATEGORY = re.compile(
    r"(^| )(race|ethnic\w*|region|state|country|site|cent(re|er)|hospital|clinic|branch|store|type"
    r"|code|category|group|arm|occupation|job|industry|marital( status)?|religion)"
    r"( (cd|cat|\d+))?$|(지역|직업|종류|유형|코드|구분)$"
)
_QUANTITY = re.compile(
    r"(^| )(years?|yrs?|months?|weeks?|days?|hours?|age|time|tenure|count|n|num|number of|no of"
    r"|size|length|distance|per|pct|percent|rate|score|total|in|at|on|with|from|to|since|income"
    r"|salary|wages?|pay|amount|amt|price|cost|balance|revenue|sales|value|limit|loan|debt|assets"
    r"|population|pop|x|y|easting|northing|odometer|mileage|miles|km|apprais\w+|valuation)( |$)"
    r"|기간|년수|연수|횟수|소득|금액|연봉|급여|가격|잔액|매출|자산"
)
_STRATA_OR_UNITS = re.compile(
    r"(k|v|var|sdmv|sd|pseudo|design|survey)? ?(strata?|stratum|stra|psu)( ?(id|\d+))?|ststr|fpc\d?"
    r"|.*(pseudo.?(psu|stratum)|sampling (unit|stratum)).*|분산추정층|층화변수|조사구"
)
_WEIGHT = re.compile(
    r"(sampl(e|ing)|samp|survey|svy|fnl|design|pers?|hh|household|pop|llcp|replicate|psp)"
    r" ?(weight|wgt|wght|wt) ?\d*|([pds]|an)weight|(asec|earn|cmp)wt|wtfinl|"
    r"finalw\w*t|pw|wt(mec|int|saf|dr|ss|fa)\w*"
    r"|wt (itv|ex|ntr|tot|hs)\w*|.*((sampl(e|ing)|survey|exam|interview) weights?|가중치).*"
)
_SETS = re.compile(
    r"(^| )(sets?|pairs?|match\w*|strat(um|a)|group|grp|triplet)(id|no)?( |$)|짝|매칭"
)
_ANY_WEIGHT = re.compile(r"(final |person )?(weights?|wgt|wt|w)( \w+)?")
_FOLLOW_UP = re.compile(
    r"(.* )?(follow ?up|fu|fup|surv(ival)?|os |dfs|pfs|rfs|event|censor(ing)?|death"
    r"|observation) ?"
    r"(time|days?|weeks?|months?|mos?|years?|yrs?|duration|length|period)( .*)?"
    r"|(time|days|weeks|months|years|length|duration) (of |to |until )?(last |first )?"
    r"(follow ?up|fu|event|death|censor(ing)?|relapse|recurrence|progression|failure"
    r"|default|churn|drop ?out|readmission)( .*)?"
    r"|follow ?up|lenfol|tte|person ?(years|time)|permth (int|exm)"
    r"|(추적|추적 ?관찰|관찰|생존) ?(기간|일수|개월|시간).*"
)
_TIME = re.compile(r"[a-z]?time|time (days|months|years)|days|months|duration")
_STATUS = re.compile(
    r"(.* )?[a-z]?(cens(or(ed)?)?|death|dead|died|fustat|사망.*)"
    r"|((vital|surv(ival)?|event|censor(ing)?|death|fu|os|dfs|pfs|rfs|final) )?[a-z]?status"
    r"|[a-z]?(event|delta)"
)
_EARLIER = re.compile(r"(^| )(prior|prev(ious)?|past|since|before)( |$)")
_MASS = re.compile(r" (m?g|kg|grams?|lbs?|oz)$")


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z0-9가-힣])(?=I[dD]\b|[A-Z][a-z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced)).casefold()


def names_rows(name: str) -> bool:
    return _ROW_NAMES.fullmatch(_words(name)) is not None


def names_an_identifier(name: str) -> bool:
    words = _words(name)
    about_one = re.match(r"(has|is|with|valid) ", words)  # a yes or no
    return not about_one and _ID.search(words) is not None


def names_a_person(name: str) -> bool:
    return _PERSON.fullmatch(_words(name)) is not None


def ends_like_a_key(name: str) -> bool:
    return _KEY.search(_words(name)) is not None


def names_notes(name: str) -> bool:
    return _NOTES.search(_words(name)) is not None


def names_a_quantity(name: str) -> bool:
    return _QUANTITY.search(_words(name)) is not None


def names_categories(name: str) -> bool:
    return _CATEGORY.search(_words(name)) is not None and not names_a_quantity(name)


def names_strata_or_units(name: str) -> bool:
    return _STRATA_OR_UNITS.fullmatch(_words(name)) is not None


def names_sampling_units(name: str) -> bool:
    return names_strata_or_units(name) and bool(re.search("psu|unit|조사구", _words(name)))


def names_a_population_size(name: str) -> bool:
    return _words(name).startswith("fpc")


def names_matched_sets(name: str) -> bool:
    return _SETS.search(_words(name)) is not None


def names_a_stratum_or_floor(name: str) -> bool:
    return _words(name) == "층"


def names_strata_of_any_study(name: str) -> bool:
    """A trial's, a matched study's or a survey's."""
    return names_a_stratum_or_floor(name) or _words(name) in ("stratum", "strata", "strat")


def suggest_a_survey(names: Iterable[str]) -> bool:
    tests = names_strata_or_units, names_a_sampling_weight
    return any(test(name) or _words(name) in ("wt", "wgt", "w") for name in names for test in tests)


def names_a_sampling_weight(name: str) -> bool:
    return _WEIGHT.fullmatch(words := _words(name)) is not None and not _MASS.search(words)


def names_some_weight(name: str) -> bool:
    """A body's, unless its table and its values say otherwise."""
    return _ANY_WEIGHT.fullmatch(words := _words(name)) is not None and not _MASS.search(words)


def names_follow_up(name: str) -> bool:
    return _FOLLOW_UP.fullmatch(words := _words(name)) is not None and not _EARLIER.search(words)


def names_time_to_a_status(name: str, columns: Iterable[str]) -> bool:
    """A bare `time`, beside a column such as `status`."""
    timed = _TIME.fullmatch(_words(name)) is not None
    return timed and any(_STATUS.fullmatch(_words(other)) for other in columns)
