"""Band-limited shifts of RF, which keep its phase and its amplitude."""

import numpy as np

_UPSAMPLING = 8
_LANCZOS_LINES = 6


def shifted_along_lines(rf: np.ndarray, away: np.ndarray) -> np.ndarray:
    """`(frame, line, sample)` float32 RF, moved away from the probe by `away` samples, which broadcasts to it.

    What comes into view is the mirror image of the line's end.
    """
    from scipy import fft

    frames, lines, length = rf.shape
    margin = int(np.abs(away).max()) + 16
    padded = fft.next_fast_len(length + 2 * margin, real=True)
    spectrum = fft.rfft(np.pad(rf, ((0, 0), (0, 0), (margin, padded - length - margin)), "reflect"))
    if away.shape[2] == 1:
        angle = (-2 * np.pi * away * fft.rfftfreq(padded)).astype(np.float32)
        spectrum *= np.cos(angle) + 1j * np.sin(angle)
        return np.ascontiguousarray(fft.irfft(spectrum, padded)[..., margin : margin + length])
    shifted, fine_length = np.empty_like(rf), _UPSAMPLING * padded
    away = np.broadcast_to(away, (frames, *away.shape[1:]))
    for frame in range(frames):
        fine = fft.irfft(spectrum[frame], fine_length).ravel() * _UPSAMPLING
        position = _UPSAMPLING * (margin + np.arange(length) - away[frame])
        before = position.astype(np.intp)
        fraction, before = (position - before).astype(np.float32), before + fine_length * np.arange(lines)[:, None]
        low = fine.take(before)
        shifted[frame] = low + fraction * (fine[1:].take(before) - low)
    return shifted


def shifted_across_lines(rf: np.ndarray, later: np.ndarray) -> np.ndarray:
    """`(frame, line, sample)` float32 RF, each frame moved towards later lines by its `(frame,)` lines."""
    lines = np.arange(rf.shape[1])
    apart = np.clip(lines - later[:, None], 0, lines[-1])[..., None] - lines
    weights = np.sinc(apart) * np.sinc(apart / _LANCZOS_LINES) * (abs(apart) < _LANCZOS_LINES)
    return np.asarray((weights / weights.sum(-1, keepdims=True)).astype(np.float32) @ rf)
