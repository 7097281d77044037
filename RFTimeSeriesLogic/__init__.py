"""Tissue typing from ultrasound RF time series."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Resolved on first use, so that Slicer's start-up and `rfts --help` import nothing heavy.
_HOMES = {
    "Acquisition": "core.acquisition",
    "Box": "core.regions",
    "InputError": "core.errors",
    "LiveMap": "mapping.live",
    "Needle": "core.regions",
    "Polygon": "core.regions",
    "Pose": "core.pose",
    "Recording": "core.recording",
    "Status": "core.status",
    "assess_quality": "quality.assessment",
    "build_cohort": "studies.intake.building",
    "dask_cluster": "studies.cluster",
    "evaluate": "studies.evaluation",
    "extract_features": "pipeline.extraction",
    "load_model": "pipeline.model_file",
    "load_recipe": "pipeline.recipe",
    "map_likelihood": "mapping.likelihood",
    "measure_motion": "quality.motion",
    "read_aim": "pipeline.aims",
    "map_mri": "mapping.mri",
    "read_cohort": "studies.cohort",
    "read_mri": "formats.mri",
    "read_recording": "formats.recordings",
    "save_evaluation": "studies.report.export",
    "save_model": "pipeline.model_file",
    "sweep": "studies.sweep",
    "train_model": "studies.training",
}
_MODULES = {"disturbances": "simulation.disturbances"}
__all__ = [*_HOMES, *_MODULES]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"{__name__}.{_MODULES[name]}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
