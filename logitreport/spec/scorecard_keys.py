"""`scorecard`: the scale of its points, and its grades."""

from typing import Self

from pydantic import model_validator

from logitreport.spec.base import Keys, key


class ScorecardKeys(Keys):
    points: float = key(600, "The score at which the odds are `odds`.", ge=-1e6, le=1e6)
    odds: float = key(50, "Good outcomes for each bad one, at that score.", ge=1e-6, le=1e6)
    double: float = key(20, "The points that double those odds.", ge=5, le=1e4)
    grades: int = key(10, "How many grades, of about equal size. Grade 1 is the best.", ge=2, le=30)
    grade_cuts: list[int] = key(
        [], "In place of `grades`: the lowest score of each grade but the worst.", max_length=29
    )
    cutoff: int | None = key(None, "The lowest score that is approved, for page one.")

    @model_validator(mode="after")
    def _one_way_to_grade(self) -> Self:
        if self.grade_cuts and "grades" in self.model_fields_set:
            raise ValueError("grade_cuts settles how many grades there are; remove grades")
        if len(set(self.grade_cuts)) < len(self.grade_cuts):
            raise ValueError(f"grade_cuts repeats a score: {self.grade_cuts}")
        return self
