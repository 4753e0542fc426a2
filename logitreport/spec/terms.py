"""How the spec writes a term."""

from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, model_validator

from logitreport.spec.base import Keys, OneOrMore, Scalar, Text, key, name_key, shorthand

Kind = Literal["column", "square", "log", "bins", "woe", "spline", "interaction"]
KINDS: tuple[Kind, ...] = get_args(Kind)
KNOTS = 4


class TermKeys(Keys):
    column: Text | None = key(None, "A column as it is. Its bare name means the same.")
    square: Text | None = key(None, "The square of a numeric column.")
    log: Text | None = key(None, "The natural logarithm of a positive column.")
    bins: Text | None = key(None, "A numeric column in left-closed groups, split at `cuts`.")
    cuts: OneOrMore[float] | None = key(None, "Rising cut points for `bins` or `woe`.")
    woe: Text | None = key(None, "A column's weight of evidence, in bins that are learned or cut.")
    monotonic: bool | Literal["increasing", "decreasing"] | None = key(
        None, "How the event rate must run over `woe`'s learned bins. Unset, it may turn once."
    )
    spline: Text | None = key(None, "A natural cubic spline with knots at Harrell's quantiles.")
    knots: int | None = key(None, "Knots for `spline`, 3 to 7. The default is 4.", ge=3, le=7)
    interaction: list[Text] | None = key(
        None, "The product of two to four columns.", min_length=2, max_length=4
    )

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if len(self.given(*KINDS)) != 1:
            raise ValueError("write a column's name, or exactly one of " + ", ".join(KINDS[1:]))
        if self.monotonic is not None and (self.woe is None or self.cuts):
            raise ValueError("monotonic goes with learned bins, as in {woe: age, monotonic: true}")
        if self.woe is None and (self.bins is None) != (not self.cuts):
            raise ValueError("bins and cuts go together, as in {bins: age, cuts: [40, 60]}")
        if self.cuts and self.cuts != sorted(set(self.cuts)):
            raise ValueError(f"cuts must rise, but they are {self.cuts}")
        if self.knots and self.spline is None:
            raise ValueError("knots goes with spline, as in {spline: age, knots: 4}")
        if self.interaction and len(set(map(name_key, self.interaction))) < len(self.interaction):
            raise ValueError("an interaction needs different columns; for a square use {square: x}")
        return self

    @property
    def kind(self) -> Kind:
        return next(kind for kind in KINDS if getattr(self, kind) is not None)

    @property
    def shape(self) -> Literal["auto", "monotone", "increasing", "decreasing", "free"]:
        if isinstance(self.monotonic, bool):
            return "monotone" if self.monotonic else "free"
        return self.monotonic or "auto"

    @property
    def variables(self) -> list[str]:
        return self.interaction or [getattr(self, self.kind)]


TermEntry = Annotated[TermKeys, shorthand(lambda name: {"column": name}, Scalar | TermKeys)]


def _each_once(entries: list[TermKeys]) -> list[TermKeys]:
    first: dict[object, TermKeys] = {}
    for entry in entries:
        earlier = first.setdefault((entry.kind, name_key(entry.variables[0])), entry)
        if (earlier.cuts, earlier.knots or KNOTS) != (entry.cuts, entry.knots or KNOTS):
            name, setting = f"{entry.kind}({entry.variables[0]})", "cuts" if entry.cuts else "knots"
            raise ValueError(f"{name} is listed twice, with different {setting}; keep one")
    return entries


EachOnce = AfterValidator(_each_once)
