"""How strong the echoes are."""

import numpy as np

from RFTimeSeriesLogic.core.cells import Cells
from RFTimeSeriesLogic.core.recording import Recording
from RFTimeSeriesLogic.core.samples import frame_of


def echo_level_db(recording: Recording, cells: Cells) -> np.ndarray:
    """For each cell, the variance of its samples in the first frame, in dB re the file's unit; 0 for no echo."""
    runs, count = cells.runs, np.maximum(cells.sample_counts, 1)
    lengths = runs.stop - runs.start
    sample = np.arange(lengths.sum()) + np.repeat(runs.stop - lengths.cumsum(), lengths)
    values = np.nan_to_num(
        frame_of(recording.samples, 0)[np.repeat(runs.line, lengths), sample].astype(float), posinf=0, neginf=0
    )
    cell = np.repeat(runs.cell, lengths)
    centred = values - (np.bincount(cell, values, len(cells)) / count)[cell]
    variance = np.bincount(cell, centred**2, len(cells)) / count
    return 10 * np.log10(np.where(variance > 0, variance, 1))
