"""A short YAML spec and a table in; a logistic regression report out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from logitreport.errors import InputError, LogitReportError, MachineError

if TYPE_CHECKING:
    from logitreport.api import analyze, check, monitor, predict, write_predictions
    from logitreport.data.formats.sql import Query
    from logitreport.jobs.analysis import Analysis
    from logitreport.jobs.monitor import Monitoring
    from logitreport.jobs.segments import Segments
    from logitreport.model.saved.loading import load_model
    from logitreport.model.saved.scoring import Model

__all__ = [
    "Analysis", "InputError", "LogitReportError", "MachineError", "Model", "Monitoring", "Query",
    "Segments", "analyze", "check", "load_model", "monitor", "predict", "write_predictions",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    """The numeric stack loads on first use, so that `--help` answers at once."""
    if name in __all__:
        return getattr(import_module("logitreport.api"), name)
    raise AttributeError(f"module 'logitreport' has no attribute {name!r}")
