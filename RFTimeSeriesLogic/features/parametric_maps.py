"""Nakagami, energy-attenuation and skewness maps of one frame. `docs/reference/parametric.md` defines them."""

import math
from dataclasses import dataclass

import numpy as np

from RFTimeSeriesLogic.core.bmode import envelope
from RFTimeSeriesLogic.core.errors import InputError
from RFTimeSeriesLogic.core.geometry import Geometry
from RFTimeSeriesLogic.core.recording import Recording
from RFTimeSeriesLogic.core.samples import ALL
from RFTimeSeriesLogic.features.feature_set import Options
from RFTimeSeriesLogic.features.window_sums import sliding_sums, window_sums

MAP_NAMES = ("nakagami_m", "energy_attenuation", "rf_skewness")
OPTIONS = {"window_mm": "The side of the sliding window. By default three pulse lengths, measured from the echoes."}

_PULSES_IN_A_WINDOW = 3
_FEWEST_WINDOW_SAMPLES = 8
_SEGMENT, _SEGMENT_STEP = 64, 16
# So many equal samples in a row are padding or a dead line.
_SILENT_RUN = 16
_BASELINE_REACH = 32
_MOST_CLIPPED = 0.01
# A variance this small beside the mean square is rounding.
_NO_VARIANCE = 1e-12
# A Gaussian pulse's duration at -20 dB, over the lag at which the autocorrelation of its echoes has halved.
_DURATION_PER_LAG = math.sqrt(2 * math.log(10) / math.log(2))


@dataclass(frozen=True, eq=False)
class FrameEchoes:
    """Whole lines of the first valid frame; each array is `(line, sample)`.

    Attributes:
        rf: Float64 less its baseline; 0 where nothing was heard.
        heard: False for padding, dead lines and samples that are not finite.
    """

    rf: np.ndarray
    heard: np.ndarray
    clipped: np.ndarray


def frame_echoes(recording: Recording, lines: slice = ALL) -> FrameEchoes:
    frame = int(np.argmax(recording.valid_frames))
    rf = np.array(recording.samples[frame : frame + 1, lines, ALL][0], float)
    finite, (low, high) = np.isfinite(rf), recording.converter_limits
    clipped = finite & ((rf <= low) | (rf >= high))
    repeats = np.pad(rf[:, 1:] == rf[:, :-1], ((0, 0), (0, 1)))
    run_starts = sliding_sums(repeats, 0, _SILENT_RUN - 2) == _SILENT_RUN - 1
    heard = finite & (sliding_sums(run_starts, _SILENT_RUN - 1, 0) == 0)
    rf[~heard] = 0
    return FrameEchoes(rf - _baseline(rf, heard), heard, clipped)


def _baseline(rf: np.ndarray, heard: np.ndarray) -> np.ndarray:
    """A running mean, taken twice. A whole line's mean would put an offset from its bright echoes on its faint ones."""
    weight = heard / np.maximum(sliding_sums(heard, _BASELINE_REACH, _BASELINE_REACH), 1)
    for _ in range(2):
        rf = weight * sliding_sums(rf, _BASELINE_REACH, _BASELINE_REACH)
    return rf


def parametric_maps(
    recording: Recording, options: Options, lines: slice = ALL, samples: slice = ALL
) -> dict[str, np.ndarray]:
    """A `(line, sample)` float64 block of each map, by `MAP_NAMES`; NaN where it is undefined.

    Windows reach outside the block, so it equals its part of the whole. `energy_attenuation` is in dB/cm.
    """
    geometry = recording.geometry
    window_mm = {**options.values, **measure(recording, options)}["window_mm"]
    line_reach, sample_reach = _reaches(geometry, window_mm)
    wanted, margin = np.arange(geometry.lines)[lines], int(line_reach[samples].max(initial=0))
    if not len(wanted):
        return {name: np.empty((0, len(line_reach[samples]))) for name in MAP_NAMES}
    first, last = max(int(wanted.min()) - margin, 0), min(int(wanted.max()) + margin + 1, geometry.lines)
    echoes = frame_echoes(recording, slice(first, last))
    with np.errstate(divide="ignore", invalid="ignore"):
        nakagami, skewness = _window_statistics(echoes, line_reach, sample_reach)
        attenuation = _energy_attenuation(echoes, geometry.sample_spacing_mm)
    maps = (nakagami, attenuation, skewness)
    return {name: values[wanted - first, samples] for name, values in zip(MAP_NAMES, maps, strict=True)}


def measure(recording: Recording, options: Options) -> dict[str, float]:
    if "window_mm" in options.values:
        return {}
    window_mm = _PULSES_IN_A_WINDOW * pulse_length_mm(recording)
    return {"window_mm": float(f"{window_mm:.3g}")}


def pulse_length_mm(recording: Recording) -> float:
    """The pulse's length in tissue at -20 dB, from the envelope of the echoes' autocorrelation along depth."""
    rf = frame_echoes(recording).rf
    length = rf.shape[1]
    # The taper keeps the probe's ringing, in the first samples, from standing for the whole frame.
    power = (np.abs(np.fft.rfft(rf * np.hanning(length), 2 * length)) ** 2).sum(0)
    correlation = np.abs(np.fft.ifft(power, 2 * length))[: length // 8 + 1]
    below = np.flatnonzero(correlation < correlation[0] / 2)
    if not len(below):
        raise InputError(
            f"{recording.source}: the first frame holds no echoes from which to measure a pulse length. "
            "Check that it is RF, or state the option window_mm."
        )
    after = below[0]
    lag = np.interp(correlation[0] / 2, correlation[[after, after - 1]], [after, after - 1])
    # Sound goes two sample spacings in one sample's time.
    return float(_DURATION_PER_LAG * lag * 2 * recording.geometry.sample_spacing_mm)


def _reaches(geometry: Geometry, window_mm: float) -> tuple[np.ndarray, int]:
    """How many lines, at each sample, and how many samples lie within half a window on either side."""
    least = _FEWEST_WINDOW_SAMPLES * geometry.sample_spacing_mm
    if not least <= window_mm < math.inf:
        raise InputError(
            f"A window_mm of {window_mm:g} cannot be used. "
            f"Make it at least {_FEWEST_WINDOW_SAMPLES} samples, {least:.3g} mm."
        )
    half_mm = window_mm / 2 + 1e-9
    range_mm = geometry.start_depth_mm + np.arange(geometry.samples) * geometry.sample_spacing_mm
    lines = half_mm / np.maximum(geometry.line_spacing_mm(range_mm), 1e-12)
    return np.minimum(lines, geometry.lines - 1).astype(int), int(half_mm / geometry.sample_spacing_mm)


def _window_statistics(echoes: FrameEchoes, line_reach: np.ndarray, sample_reach: int) -> tuple[np.ndarray, np.ndarray]:
    """Nakagami m and the skewness."""
    count = window_sums(echoes.heard, line_reach, sample_reach)

    def mean(values: np.ndarray) -> np.ndarray:
        return window_sums(values, line_reach, sample_reach) / count

    rf = echoes.rf
    intensity = envelope(rf) ** 2 * echoes.heard
    squared_mean = mean(intensity) ** 2
    spread = mean(intensity**2) - squared_mean
    first, second, third = mean(rf), mean(rf * rf), mean(rf * rf * rf)
    variance = second - first**2
    defined = echoes.heard & (variance > _NO_VARIANCE * second)
    if echoes.clipped.any():
        defined &= mean(echoes.clipped) <= _MOST_CLIPPED
    skewness = (third - first * (3 * variance + first**2)) / (variance * np.sqrt(variance))
    nakagami = np.where(defined & (spread > _NO_VARIANCE * squared_mean), squared_mean / spread, np.nan)
    return nakagami, np.where(defined, skewness, np.nan)


def segments_fit(usable: np.ndarray) -> np.ndarray:
    """Where the two segments of the energy attenuation hold only `(line, sample)` usable samples."""
    span = _SEGMENT + _SEGMENT_STEP
    return np.asarray(sliding_sums(usable, span // 2, span // 2 - 1) == span)


def _energy_attenuation(echoes: FrameEchoes, sample_spacing_mm: float) -> np.ndarray:
    """Each value sits at the middle of its two segments."""
    energy_db = 10 * np.log10(sliding_sums(echoes.rf**2, _SEGMENT // 2, _SEGMENT // 2 - 1))
    loss_db = np.roll(energy_db, _SEGMENT_STEP // 2, 1) - np.roll(energy_db, -_SEGMENT_STEP // 2, 1)
    return np.where(
        segments_fit(echoes.heard & ~echoes.clipped), loss_db / (_SEGMENT_STEP * sample_spacing_mm / 10), np.nan
    )
