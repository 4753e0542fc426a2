"""The keys that say where the table is and what its columns mean."""

import codecs
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, field_validator, model_validator

from logitreport.spec.base import Keys, Limits, Positive, Scalar, Share, Text, Texts, key, shorthand

NUMBER_KEYS = ("per", "at", "summary", "score_range")


class Condition(Keys):
    min: Text | None = key(None, "Keep values at or above this number or date.")
    max: Text | None = key(None, "Keep values at or below this number or date.")
    values: Texts | None = key(None, "Keep these values. A bare value or list means the same.")


ConditionEntry = Annotated[
    Condition, shorthand(lambda values: {"values": values}, Scalar | list[Scalar] | Condition)
]


class ReadKeys(Keys):
    """How a file is read. All of these are detected unless the file is ambiguous."""

    sheet: Text | None = key(None, "The workbook's sheet, by name or by number from 1.")
    encoding: Text | None = key(None, "The text encoding, such as `cp932`.")
    separator: str | None = key(None, "The character between cells, or `tab` or `space`.")
    decimal: Literal[".", ","] | None = key(None, "The decimal mark.")
    header_row: int | None = key(
        None, "The line or row that holds the column names.", ge=1, le=100_000
    )
    missing_values: Texts | None = key(None, "More values that mean missing, in any column.")

    @field_validator("separator")
    @classmethod
    def _one_character(cls, value: str | None) -> str | None:
        value = {"tab": "\t", "\\t": "\t", "space": " "}.get(value or "", value)
        if value is not None and (len(value) != 1 or not value.isascii() or value in '"\r\n\0'):
            raise ValueError(f"{value!r} is not a separator; write one character, or tab")
        return value

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, value: str | None) -> str | None:
        try:
            "a".encode(value or "ascii")
        except (LookupError, ValueError):
            raise ValueError(f"{value!r} is not an encoding; try utf-8, cp949 or cp1252") from None
        return value and codecs.lookup(value).name


class DataKeys(ReadKeys):
    path: Annotated[str, BeforeValidator(str)] | None = key(
        None, "The table's file, relative to the spec. `data: FILE` means the same."
    )
    source: Text | None = key(
        None, "Another spec, whose `data` supplies the keys not given here.", alias="from"
    )
    query: str | None = key(None, "A SQL query to read instead of a file.")
    url_env: Text | None = key(None, "The environment variable that holds the database URL.")
    where: dict[Text, ConditionEntry] = key({}, "Keep only the rows that meet every condition.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.path is not None and self.query is not None:
            raise ValueError("give path or query, not both")
        if (self.query is None) != (self.url_env is None):
            raise ValueError("query and url_env go together")
        if self.url_env is not None and not self.url_env.isidentifier():
            raise ValueError("url_env takes the name of an environment variable, not the URL")
        return self


class OutcomeKeys(Keys):
    column: Text | None = key(None, "The outcome's column. `outcome: NAME` means the same.")
    kind: Literal["binary", "nominal", "ordinal"] = key(
        "binary", "`nominal` and `ordinal` model up to 20 classes, without or with an order."
    )
    event: Texts | None = key(
        None, "The value or values modelled. Inferred for 0/1, true/false, yes/no, y/n, 예/아니오."
    )
    non_event: Texts | None = key(None, "The other values, where there are more than two in all.")
    events: Text | None = key(None, "For grouped data: the column that counts events.")
    non_events: Text | None = key(None, "For grouped data: the column that counts non-events.")
    population_rate: Share | None = key(
        None, "The population's event rate, where rows were sampled by their outcome."
    )

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        counts = self.given("events", "non_events")
        if self.column is None and len(counts) < 2:
            raise ValueError("name its column, or both count columns: events and non_events")
        if counts and self.given("column", "event", "non_event"):
            raise ValueError(
                "events and non_events name count columns; for a value of column, write event"
            )
        return self


class VariableKeys(Keys):
    label: Text | None = key(None, "The name that the report uses.")
    unit: Text | None = key(None, "What one unit is, such as `years` or `$1000`.")
    per: Positive | None = key(None, "The step, in units, of its odds ratio.")
    type: Literal["numeric", "categorical"] | None = key(None, "Overrides the detected type.")
    reference: Text | None = key(None, "The level or number that others are compared with.")
    at: Texts | None = key(
        None, "The numbers at which odds ratios are quoted.", min_length=1, max_length=12
    )
    summary: Literal["mean", "median"] | None = key(
        None, "How Table 1 describes a number. The default is the median if it is skewed."
    )
    levels: Texts | None = key(None, "Every level, in order. Any other value is refused.")
    recode: dict[Text, Text] = key({}, "Replaces values before anything else reads them.")
    missing_values: Texts | None = key(
        None,
        "More values that mean missing. An empty list says that every value is real, be it 99 "
        "among numbers or `NA` among levels.",
    )
    special_values: Texts | None = key(
        None,
        "Codes among numbers, each of which gets its own indicator. An empty list says that "
        "there are none.",
        max_length=20,
    )
    score_range: Limits | None = key(
        None, "The numbers that `predict` scores, in place of those near the training range."
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.type == "numeric" and self.levels is not None:
            raise ValueError("levels needs type: categorical")
        if (self.type == "categorical" or self.levels) and self.given("at", "summary"):
            raise ValueError("at and summary are for numbers, not levels")
        if (self.type == "categorical" or self.levels) and (
            self.special_values or self.score_range
        ):
            raise ValueError("special_values and score_range are for numbers, not levels")
        if both := set(self.special_values or ()) & set(self.missing_values or ()):
            raise ValueError(f"{min(both)} is in both missing_values and special_values; keep one")
        if self.levels and len(set(self.levels)) < len(self.levels):
            raise ValueError("levels lists a value twice")
        return self

    @property
    def all_real(self) -> bool:
        """Whether the spec vouches for the numbers that it doesn't list as codes."""
        return [] in (self.missing_values, self.special_values)

    @property
    def categorical(self) -> bool:
        """A `reference` alone says so too, unless `Reader.rules` finds that it is an amount."""
        of_numbers = self.type == "numeric" or self.special_values or self.given(*NUMBER_KEYS)
        by_reference = self.reference is not None and not of_numbers
        return self.type == "categorical" or self.levels is not None or by_reference


class WeightKeys(Keys):
    column: Text = key(..., "The column of weights.")
    kind: Literal["frequency", "sampling"] = key(
        ..., "`frequency`: a row stands for that many. `sampling`: survey weights."
    )
