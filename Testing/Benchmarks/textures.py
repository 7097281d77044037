"""`texture` against a scikit-image loop, and `radiomics` against MIRP, in CPU time on one thread.

python -m Testing.Benchmarks.textures DATA_FOLDER [PYTHON_THAT_HAS_MIRP]
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from scipy import ndimage, signal
from skimage.feature import graycomatrix, graycoprops

from RFTimeSeriesLogic.core.cells import tile
from RFTimeSeriesLogic.core.recording import Recording
from RFTimeSeriesLogic.core.regions import WholeFrame
from RFTimeSeriesLogic.features import radiomics, texture
from RFTimeSeriesLogic.features.feature_set import Options
from RFTimeSeriesLogic.features.parametric_maps import parametric_maps
from RFTimeSeriesLogic.features.textures.patches import Patches, brightness
from RFTimeSeriesLogic.formats.recordings import read_recording
from Testing.Benchmarks.timing import cores, least_cpu_seconds

ROUNDS = 3
DISTANCES = np.arange(1, 11)
CLOSENESS = 1 / (1 + np.abs(np.subtract.outer(np.arange(8), np.arange(8))))


def peer_patch(patch):
    levels = patch // 32
    matrices = np.empty((8, 8, 10, 4))
    # scikit-image measures diagonal distances as the crow flies.
    matrices[..., ::2] = graycomatrix(levels, DISTANCES, [0, np.pi / 2], 8, True, True)
    matrices[..., 1::2] = graycomatrix(levels, DISTANCES * np.sqrt(2), [np.pi / 4, 3 * np.pi / 4], 8, True, True)
    mean = patch.mean()
    deviations = patch.ravel() - mean
    squares = deviations * deviations
    variance = squares.mean() or 1.0
    shape = [squares @ deviations / patch.size / variance**1.5, squares @ squares / patch.size / variance**2 - 3]
    properties = [graycoprops(matrices, name) for name in ("correlation", "ASM", "contrast")]
    return np.concatenate([[mean, variance**0.5, *shape], *properties, np.tensordot(CLOSENESS, matrices)], None)


def peer_frame(recording, cells):
    rf = recording.samples[:1, :, :][0].astype(np.float32)
    amplitude = np.abs(signal.hilbert(rf - rf.mean(1, keepdims=True)))
    grey = 255 * (1 + 20 / 55 * np.log10(np.clip(amplitude / np.percentile(amplitude[:, ::4], 99.9), 10**-2.75, 1)))
    steps = (np.arange(26) - 12.5) / 26
    indices = recording.geometry.indices_from_plane(cells.centres[:, None, None] + np.dstack(np.meshgrid(steps, steps)))
    patches = np.rint(ndimage.map_coordinates(grey, indices, order=1, mode="nearest")).astype(np.uint8)
    return np.array([peer_patch(patch) for patch in patches])


def compare_texture(name, recording):
    cells = tile(WholeFrame(), recording.geometry)
    cut = Patches(brightness(recording.samples[:1, :, :][0]), recording.geometry, cells.grid)
    usable = texture.texture_features(recording, cells, Options()).usable
    patches = cut(cells.centres[usable])
    gap = np.abs(texture.patch_features(patches, cut.inside) - [peer_patch(patch) for patch in patches]).max()
    rivals = (
        lambda: texture.patch_features(patches, cut.inside),
        lambda: [peer_patch(patch) for patch in patches],
        lambda: texture.texture_features(recording, cells, Options()),
        lambda: peer_frame(recording, cells),
    )
    ours, peer, ours_whole, peer_whole = least_cpu_seconds(rivals, ROUNDS)
    print(f"texture, {name}: {usable.sum()} of {len(cells)} cells usable, largest difference {gap:.1e}")
    print(f"  from the same patches: {ours:.3f} s against {peer:.3f} s, {peer / ours:.1f}x")
    print(f"  from RF: {ours_whole:.3f} s against {peer_whole:.3f} s, {peer_whole / ours_whole:.1f}x")


def run_mirp(python, maps, inside):
    one_thread = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS"], "1")
    with tempfile.TemporaryDirectory() as folder:
        given, found = Path(folder, "maps.npz"), Path(folder, "features.json")
        np.savez(given, maps=maps, inside=inside)
        peer = Path(__file__).with_name("textures_peer.py")
        command = [python, peer, given, found, str(ROUNDS)]
        subprocess.run(command, check=True, env=os.environ | one_thread, stdout=subprocess.DEVNULL)
        return json.loads(found.read_text())


def mirp_value(features, band, tag):
    # MIRP names the filter along the lines first.
    own = {name: value for name, value in features.items() if name.startswith("wavelet") != (band == "original")}
    if band != "original":
        own = {name.split("level_1_")[1]: value for name, value in own.items() if f"_{band[::-1]}_" in name}
    (value,) = (value for name, value in own.items() if name == tag or name.startswith(mirp_names(tag)))
    return value


def mirp_names(tag):
    return tuple(f"{tag}_{ending}" for ending in ("fbn", "2d", "d1_2d"))


def compare_radiomics(data, python):
    rf, label = (
        sitk.GetArrayFromImage(sitk.ReadImage(data / f"itkultrasound/MouseLiverRF{end}.mha")) for end in ("", "-label")
    )
    recording = Recording.from_array(rf[:1], line_pitch_mm=0.1, sampling_frequency_mhz=60)
    maps = np.array(list(parametric_maps(recording, Options()).values()))
    inside = (label[0] > 0) & np.isfinite(radiomics.sub_bands(maps)).all((0, 1))
    # Both get the block that the product would compute.
    block = tuple(slice(max(at.min() - 3, 0), at.max() + 4) for at in np.nonzero(inside))
    maps, inside = np.nan_to_num(maps[:, *block]), inside[block]
    (ours,) = least_cpu_seconds([lambda: radiomics.map_features(maps, inside)], ROUNDS)
    peer = run_mirp(python, maps, inside)
    expected = np.array(
        [
            [[mirp_value(own, band, tag) for tag in radiomics.TAGS] for band in radiomics.BANDS]
            for own in peer["features"]
        ]
    )
    gaps = np.abs(radiomics.map_features(maps, inside) / expected - 1)
    worst = radiomics.TAGS[gaps.max((0, 1)).argmax()]
    print(f"radiomics, {inside.sum()} samples of mouse liver: {ours:.3f} s against {peer['seconds']:.1f} s", end=", ")
    print(f"{peer['seconds'] / ours:.0f}x")
    print(
        f"  {(gaps < 1e-6).sum()} of {gaps.size} agree to 1e-6; largest relative difference {gaps.max():.1e}, {worst}"
    )


if __name__ == "__main__":
    data = Path(sys.argv[1])
    with cores(1):
        compare_texture("linear", read_recording(data / "sonix/phant1.rf", line_pitch_mm=0.15))
        plus = data / "plus"
        device_set = plus / "PlusDeviceSet_fCal_BkProFocus_OpenIGTLinkTracker.xml"
        convex = read_recording(plus / "BkCurvilinearRfData.igs.mhd", device_set, demodulation_frequency_mhz=6)
        compare_texture("convex", convex)
        if len(sys.argv) > 2:
            compare_radiomics(data, sys.argv[2])
