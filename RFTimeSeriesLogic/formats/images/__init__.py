"""The headers and voxels of NRRD, MetaImage and NIfTI files."""
