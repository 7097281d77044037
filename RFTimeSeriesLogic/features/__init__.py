"""Feature sets, one file for each."""

# Each module defines FEATURE_SET.
SET_MODULES = {
    "temporal": "temporal",
    "temporal-bins": "temporal_bins",
    "temporal-shape": "temporal_shape",
    "coherence": "coherence",
    "series": "series",
    "spectral": "spectral",
    "harmonic-bands": "harmonic_bands",
    "texture": "texture",
    "parametric": "parametric",
    "radiomics": "radiomics",
}
MRI_SET_MODULES = {"mri-voxel": "mri.voxel", "mri-lesion": "mri.lesion"}
