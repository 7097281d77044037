"""A model's likelihood for each cell of a region."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from RFTimeSeriesLogic.core.cells import Cells, tile
from RFTimeSeriesLogic.core.grid import PlaneImage
from RFTimeSeriesLogic.core.recording import Recording
from RFTimeSeriesLogic.core.regions import Region
from RFTimeSeriesLogic.core.status import Status
from RFTimeSeriesLogic.core.table import FeatureTable
from RFTimeSeriesLogic.pipeline.extraction import features_of_cells, resolve_region
from RFTimeSeriesLogic.pipeline.model import Model


class Label(IntEnum):
    """The values of a label map."""

    OUTSIDE_REGION = 0
    NEGATIVE = 1
    POSITIVE = 2
    NO_ESTIMATE = 3


@dataclass(frozen=True, eq=False)
class LikelihoodMap:
    """Attributes:
    recording: Holds just the frames that were used.
    likelihood: For each cell, that of the model's positive class; NaN where there is no estimate.
    status: For each cell, the `Status` that says why there is none.
    in_sample: Whether the model was trained on this recording.
    """

    recording: Recording
    model: Model
    region: Region
    cells: Cells
    features: FeatureTable
    likelihood: np.ndarray
    status: np.ndarray
    in_sample: bool

    @property
    def simulated(self) -> bool:
        return self.model.training.simulated or self.recording.capture.simulated

    @property
    def labels(self) -> np.ndarray:
        """For each cell, a `Label`."""
        decided = (self.status == Status.OK) & self.model.is_informative
        positive = self.likelihood >= self.model.recipe.classifier.threshold
        return np.select([~decided, positive], [Label.NO_ESTIMATE, Label.POSITIVE], Label.NEGATIVE).astype(np.uint8)

    def likelihood_image(self) -> PlaneImage:
        """Float32, one pixel for each cell; NaN outside the region and where there is no estimate."""
        return self.cells.image(self.likelihood.astype(np.float32), np.nan)

    def label_image(self) -> PlaneImage:
        return self.cells.image(self.labels, Label.OUTSIDE_REGION)

    def cautions(self) -> list[str]:
        """What a reader of this map must know, in words."""
        unchecked = [key for key, value in self.model.training.acquisition.items() if value is None]
        cautions = {
            "Simulated: this map says nothing about real tissue.": self.simulated,
            "In-sample: the model was trained on this recording, so the map flatters it.": self.in_sample,
            "The model did no better than chance in training, so no cell is labelled.": not self.model.is_informative,
            f"Not checked, since the training cohort did not state it: {', '.join(unchecked)}.": bool(unchecked),
        }
        return [text for text, applies in cautions.items() if applies]

    def summary(self) -> dict[str, Any]:
        """Ready for JSON. The percentage and the mean are over the cells that have an estimate."""
        estimated = self.status == Status.OK
        decided = self.labels[self.labels != Label.NO_ESTIMATE]
        reasons, counts = np.unique(self.status[~estimated], return_counts=True)
        frames = self.recording.frames
        return {
            "negative_class": self.model.training.classes[0],
            "positive_class": self.model.training.classes[1],
            "threshold": self.model.recipe.classifier.threshold,
            "cells": len(self.cells),
            "cells_without_estimate": int(counts.sum()),
            "reasons": {Status(reason).word: int(count) for reason, count in zip(reasons, counts, strict=True)},
            "percent_positive": float(100 * np.mean(decided == Label.POSITIVE)) if len(decided) else None,
            "mean_likelihood": float(self.likelihood[estimated].mean()) if estimated.any() else None,
            "frames": [frames.start, frames[-1] + 1],
            "recipe": self.model.recipe.name,
            "simulated": self.simulated,
            "in_sample": self.in_sample,
            "cautions": self.cautions(),
        }


def map_likelihood(
    recording: Recording, model: Model, region: Region | str | None = None, frames: slice | None = None
) -> LikelihoodMap:
    """Map a region, by default the whole frame. Raises `InputError` where the model does not fit the recording.

    Args:
        region: As for `extract_features`.
        frames: Which frames; by default the first, as many as the model was trained on.
    """
    recording = model.admit(recording, frames)
    region = resolve_region(region, recording)
    return map_cells(recording, model, region, tile(region, recording.geometry, model.recipe.features.cell_mm))


def map_cells(recording: Recording, model: Model, region: Region, cells: Cells) -> LikelihoodMap:
    """For a recording that the model has admitted, and a region that is already tiled at the model's cell size."""
    features = features_of_cells(recording, cells, model.recipe.features.sets)
    predicted = model.predict(features)
    in_sample = model.has_seen(recording)
    return LikelihoodMap(recording, model, region, cells, features, predicted.likelihood, predicted.status, in_sample)
