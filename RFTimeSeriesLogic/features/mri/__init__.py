"""Features of multiparametric MRI."""
