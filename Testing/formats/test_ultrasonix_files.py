import numpy as np
import pytest

from RFTimeSeriesLogic.core.bmode import BMode
from RFTimeSeriesLogic.core.errors import InputError
from RFTimeSeriesLogic.core.grid import Grid
from RFTimeSeriesLogic.formats.recordings import format_name, read_capture, read_recording


def write_sonix(path, rf, kind=16, tagged=False):
    header = np.array([kind, *rf.shape, 16, *[0] * 8, 2, 6_600_000, 20_000_000, 77, 0, 0], "<i4")
    tags = [number.to_bytes(4, "little") if tagged else b"" for number in range(len(rf))]
    path.write_bytes(header.tobytes() + b"".join(tag + frame.tobytes() for tag, frame in zip(tags, rf, strict=True)))
    return path


@pytest.mark.parametrize("tagged", [False, True])
def test_frames_are_mapped_with_or_without_tags(tmp_path, rf, is_mapped, tagged):
    capture = read_capture(write_sonix(tmp_path / "a.rf", rf, tagged=tagged))
    assert np.array_equal(capture.samples, rf)
    assert is_mapped(capture.samples)
    assert capture.acquisition.stated() == {
        "sampling_frequency_mhz": 20,
        "center_frequency_mhz": 6.6,
        "frame_rate_hz": 77,
    }


@pytest.mark.parametrize(("tagged", "lost", "whole"), [(False, 1, 4), (False, 1100, 2), (True, 2, 4), (True, 700, 3)])
def test_a_short_file_says_how_many_frames_are_whole(tmp_path, rf, tagged, lost, whole):
    path = write_sonix(tmp_path / "a.rf", rf, tagged=tagged)
    path.write_bytes(path.read_bytes()[:-lost])
    with pytest.raises(InputError, match=f"{whole} of its 5 frames are whole"):
        read_capture(path)


def test_a_file_longer_than_its_header_says_is_refused(tmp_path, rf):
    path = write_sonix(tmp_path / "a.rf", rf)
    path.write_bytes(path.read_bytes() + bytes(100))
    with pytest.raises(InputError, match="header describes"):
        read_capture(path)


def test_a_pulse_inversion_pair_is_one_line(tmp_path, rf):
    capture = read_capture(write_sonix(tmp_path / "a.mrf", np.stack([rf[:, 0], -rf[:, 0]], 1), kind=2097152))
    assert np.array_equal(capture.samples, rf[:, :1])
    assert "pulse-inversion" in capture.notes[0]


@pytest.mark.parametrize(
    ("name", "shape", "sampling_mhz", "rate_hz"),
    [
        ("14-28-18.mrf", (451, 1, 1472), 40, 125),
        ("phant1.rf", (2, 256, 2864), 40, 19),
        ("14-51-09.rf", (1, 100, 2080), 10, 166),
    ],
)
def test_real_files_give_their_known_sizes_and_rates(real_data, name, shape, sampling_mhz, rate_hz):
    capture = read_capture(real_data / "sonix" / name)
    assert format_name(real_data / "sonix" / name) == "Ultrasonix RF"
    assert capture.samples.shape == shape
    assert (capture.acquisition.sampling_frequency_mhz, capture.acquisition.frame_rate_hz) == (sampling_mhz, rate_hz)


def test_the_real_phantom_has_its_bright_disc_on_the_side_that_the_scanner_shows(real_data):
    recording = read_recording(real_data / "sonix/phant1.rf", line_pitch_mm=0.15)
    ours = BMode(recording, Grid((-19.2, 31), (0.2, 0.2), (30, 192))).image().values.mean(0)
    screen = np.fromfile(real_data / "sonix/phant1.b8", np.uint8, 616 * 660, offset=76).reshape(616, 660)
    scanners = np.interp(np.linspace(151, 509, 192), np.arange(660), screen[315:370].mean(0))
    assert np.corrcoef(ours, scanners)[0, 1] > 0.7
    assert np.corrcoef(ours[::-1], scanners)[0, 1] < 0.3


def test_real_b_mode_is_refused_by_name(real_data):
    assert format_name(real_data / "sonix/phant1.b8") is None
    with pytest.raises(InputError, match=r"phant1\.b8.*B-mode"):
        read_capture(real_data / "sonix/phant1.b8")
