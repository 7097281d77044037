from dataclasses import replace

import pytest

from RFTimeSeriesLogic import read_cohort, train_model
from RFTimeSeriesLogic.studies.mri_cohort import gland_of
from RFTimeSeriesLogic.studies.simulated_mri import write_mri_cohort


@pytest.fixture(scope="session")
def mri_cohort(tmp_path_factory):
    return read_cohort(write_mri_cohort(tmp_path_factory.mktemp("mri"), 9, 0))


@pytest.fixture(scope="session")
def scan(mri_cohort):
    """Of p02, which has cancers and a benign lesion."""
    return gland_of(mri_cohort, next(row for row in mri_cohort.rows if row.patient == "p02")).scan


@pytest.fixture(scope="session")
def voxel_model(mri_cohort):
    return train_model(replace(mri_cohort, rows=tuple(r for r in mri_cohort.rows if r.patient != "p02")), "mri-voxel")
