"""`texture` as a scikit-image loop over cells, and `radiomics` from MIRP, which may live in `MIRP_PYTHON`."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy import ndimage, signal
from skimage.feature import graycomatrix, graycoprops

MIRP_PYTHON = os.environ.get("MIRP_PYTHON", sys.executable)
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


def has_mirp():
    return subprocess.run([MIRP_PYTHON, "-c", "import mirp"], capture_output=True).returncode == 0


def run_mirp(maps, inside):
    """Its `features` of each map, and the CPU `seconds` that they took on one thread."""
    one_thread = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS"], "1")
    with tempfile.TemporaryDirectory() as folder:
        given, found = Path(folder, "maps.npz"), Path(folder, "features.json")
        np.savez(given, maps=maps, inside=inside)
        command = [MIRP_PYTHON, Path(__file__).with_name("mirp_peer.py"), given, found]
        subprocess.run(command, check=True, env=os.environ | one_thread, stdout=subprocess.DEVNULL)
        return json.loads(found.read_text())
