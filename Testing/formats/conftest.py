import mmap

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from RFTimeSeriesLogic.core.pose import Pose


@pytest.fixture
def rf():
    """(frame, line, sample), with no two axes alike."""
    return np.random.default_rng(0).integers(-2000, 2000, (5, 4, 64)).astype(np.int16)


@pytest.fixture
def tilted_pose():
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_euler("xyz", (70, -20, 35), degrees=True).as_matrix()
    matrix[:3, 3] = (11, -23, 40)
    return Pose(matrix)


@pytest.fixture
def is_mapped():
    def check(values):
        while isinstance(values, np.ndarray):
            values = values.base
        return isinstance(values, mmap.mmap)

    return check


@pytest.fixture
def slicer():
    return pytest.importorskip("slicer", reason="slicer-core has no wheel for this platform")


@pytest.fixture
def scene(slicer):
    return slicer.vtkMRMLScene()


@pytest.fixture
def storage(slicer, scene):
    """Makes one of Slicer's storage nodes, by class name, for a path."""

    def make(class_name, path):
        node = scene.AddNode(getattr(slicer, class_name)())
        node.SetFileName(str(path))
        return node

    return make
