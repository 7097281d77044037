"""General files of arrays: NumPy, MATLAB and HDF5."""
