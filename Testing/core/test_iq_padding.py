import numpy as np

from RFTimeSeriesLogic import Recording


def test_zero_padding_of_iq_stays_zero():
    iq = np.random.default_rng(0).normal(size=(3, 2, 80, 2)) @ [1, 1j]
    iq[..., 50:] = 0
    rf = Recording.from_array(iq, sampling_frequency_mhz=10, demodulation_frequency_mhz=5, line_pitch_mm=1).samples
    values, factor = rf[:, :, :], rf.shape[2] // 80
    assert values[..., : 50 * factor].all()
    assert not values[..., 50 * factor :].any()
