"""MIRP's features of maps and their sub-bands. `textures_peer.py` runs this in a Python that has MIRP."""

import json
import sys
import time
from pathlib import Path

import numpy as np
from mirp import extract_features

FAMILIES = ["statistics", "intensity_histogram", "glcm", "glrlm", "glszm", "ngtdm"]


def features(image, inside):
    (table,) = extract_features(
        image=image[None],
        mask=inside[None],
        by_slice=True,
        ibsi_compliant=False,
        base_feature_families=FAMILIES,
        base_discretisation_method="fixed_bin_number",
        base_discretisation_n_bins=32,
        glcm_spatial_method="2d_average",
        glrlm_spatial_method="2d_average",
        glszm_spatial_method="2d",
        ngtdm_spatial_method="2d",
        filter_kernels="separable_wavelet",
        separable_wavelet_families="coif1",
        separable_wavelet_set=["ll", "lh", "hl", "hh"],
        separable_wavelet_rotation_invariance=False,
        separable_wavelet_boundary_condition="reflect",
        response_map_feature_families=FAMILIES,
        response_map_discretisation_method="fixed_bin_number",
        response_map_discretisation_n_bins=32,
    )
    return {name: float(values.iloc[0]) for name, values in table.select_dtypes("number").items()}


if __name__ == "__main__":
    given = np.load(sys.argv[1])
    # The first call pays for imports.
    features(np.random.default_rng(0).random((12, 12)), np.ones((12, 12), bool))
    start = time.process_time()
    found = [features(image, given["inside"]) for image in given["maps"]]
    seconds = time.process_time() - start
    Path(sys.argv[2]).write_text(json.dumps({"seconds": seconds, "features": found}))
