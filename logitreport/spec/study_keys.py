"""The keys that say what a study asks, and how its rows are described."""

from typing import Annotated, Literal, Self

from pydantic import model_validator

from logitreport.spec.base import Keys, OneOrMore, Scalar, Text, Texts, key, shorthand
from logitreport.spec.terms import EachOnce, TermEntry

CRUDE_MODEL, FINAL_MODEL_NAME = "crude", "final"


class ExposureKeys(Keys):
    column: Text = key(..., "The exposure or treatment. `exposure: NAME` means the same.")
    models: dict[Text, Annotated[OneOrMore[TermEntry], EachOnce]] = key(
        {}, "Models between the crude and the final one: each name's covariates.", max_length=10
    )
    cuts: OneOrMore[float] | None = key(
        None,
        "Rising cut points of a number's left-closed groups. The default is its quartiles.",
        min_length=1,
        max_length=11,
    )
    subgroups: Texts = key([], "Columns within whose groups the odds ratio is given.")
    randomised: bool = key(False, "Whether it was assigned at random, as in a trial.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.cuts and self.cuts != sorted(set(self.cuts)):
            raise ValueError(f"cuts must rise, but they are {self.cuts}")
        if taken := [n for n in self.models if n.casefold() in (CRUDE_MODEL, FINAL_MODEL_NAME)]:
            raise ValueError(
                f"the {taken[0].casefold()} model is always shown, so take {taken[0]!r} out of "
                "models; the final one adjusts for predictors"
            )
        return self


ExposureEntry = Annotated[
    ExposureKeys, shorthand(lambda name: {"column": name}, Scalar | ExposureKeys)
]


class TableOneKeys(Keys):
    by: Text | None = key(
        None, "The column whose groups are compared: by default an exposure's, or the outcome's."
    )


class MissingKeys(Keys):
    kind: Literal["drop", "impute", "multiple"] = key(
        "drop",
        "`impute` fills in the median, and `multiple` is multiple imputation. A bare word means "
        "the same.",
    )
    imputations: int | None = key(
        None, "The default is the percentage of incomplete rows, at least 20.", ge=5, le=1000
    )
    auxiliary: Texts = key([], "Columns that inform the imputations, and are no predictors.")

    @model_validator(mode="after")
    def _of_multiple(self) -> Self:
        if self.kind != "multiple" and (self.imputations or self.auxiliary):
            raise ValueError("imputations and auxiliary need kind: multiple")
        return self


MissingEntry = Annotated[
    MissingKeys,
    shorthand(lambda kind: {"kind": kind}, Literal["drop", "impute", "multiple"] | MissingKeys),
]
