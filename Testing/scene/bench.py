"""A scene of Slicer's own nodes with a workspace on it, and what a user does there. Coordinates are RAS."""

from itertools import product

import numpy as np
import slicer
import vtk
from vtk.util.numpy_support import numpy_to_vtk

from RFTimeSeriesLib.scene import marks, models
from RFTimeSeriesLib.scene.marks import Mark
from RFTimeSeriesLib.scene.workspace import Workspace

_LOGICS = ("Colors", "Markups", "Sequences", "Segmentations", "Volumes", "Tables", "Texts")
_CLASSES = {"Colors": "vtkSlicerColorLogic", "Segmentations": "vtkSlicerSegmentationsModuleLogic"}
KINDS = ("box", "turned box", "needle", "aimed needle", "curve", "segment", "whole frame")


class Bench:
    def __init__(self, folder):
        self.scene, self.changes = slicer.vtkMRMLScene(), 0
        self.application = slicer.vtkSlicerApplicationLogic()
        self.application.SetMRMLScene(self.scene)
        self.application.SetHomeDirectory(str(folder))
        self.scene.SetCacheManager(cache := slicer.vtkCacheManager())
        cache.SetRemoteCacheDirectory(str(folder))
        self.scene.SetDataIOManager(data_io := slicer.vtkDataIOManager())
        data_io.SetCacheManager(cache)
        self._logics = [getattr(slicer, _CLASSES.get(name, f"vtkSlicer{name}Logic"))() for name in _LOGICS]
        for name, logic in zip(_LOGICS, self._logics, strict=True):
            self.application.SetModuleLogic(name, logic)
            logic.SetMRMLApplicationLogic(self.application)
            logic.SetMRMLScene(self.scene)
        self.workspace = Workspace(self.scene, self._count)
        self.settings = self.workspace.settings

    def _count(self):
        self.changes += 1

    def load(self, capture, model=None):
        self.workspace.load(capture, "case")
        if model:
            self.workspace.use_model(models.add_model(self.scene, model))
        return self

    def settle(self):
        """Refresh as the panel does: only because a change was announced."""
        assert self.changes, "the change was not announced"
        self.changes = 0
        self.workspace.refresh()
        assert not self.changes

    def compute(self):
        self.workspace.compute()
        self.changes = 0

    @property
    def bmode(self):
        return self.workspace.case.bmode

    def result(self, role="likelihood"):
        return self.settings.node.GetNodeReference(role)

    def nodes(self, class_name="vtkMRMLNode"):
        return [node for node in self.scene.GetNodes() if node.IsA(class_name)]

    def tick(self, node=None, segment_id=""):
        marks.add_region(self.bmode, Mark(node, segment_id))
        return node

    def points(self, kind, *positions):
        node = self.scene.AddNewNodeByClass(f"vtkMRMLMarkups{kind}Node")
        for position in positions:
            node.AddControlPoint(position)
        return node

    def box(self, centre=(-4.5, -12.5, 0), size=(9, 7, 1), degrees=0):
        """By default 2 mm wider than the lesion all round."""
        node = self.scene.AddNewNodeByClass("vtkMRMLMarkupsROINode")
        node.SetAndObserveObjectToNodeMatrix(slicer.util.vtkMatrixFromArray(motion(centre, degrees)))
        node.SetSize(*size)
        return self.tick(node)

    def segment(self):
        """x = 0 to 9 and z = 9 to 16 mm, in a labelmap that it shares with another segment."""
        labels = np.zeros((3, 30, 30), np.uint8)
        labels[:, 4:18, 2:20], labels[:, 22:26, 2:8] = 2, 1
        volume = self.scene.AddNewNodeByClass("vtkMRMLLabelMapVolumeNode")
        image = vtk.vtkImageData()
        image.SetDimensions(labels.shape[::-1])
        image.GetPointData().SetScalars(numpy_to_vtk(labels.ravel(), deep=True))
        volume.SetAndObserveImageData(image)
        volume.SetIJKToRASDirections(-1, 0, 0, 0, -1, 0, 0, 0, 1)
        volume.SetSpacing(0.5, 0.5, 1)
        volume.SetOrigin(0.85, -7.15, -1)
        node = self.scene.AddNewNodeByClass("vtkMRMLSegmentationNode")
        node.CreateDefaultDisplayNodes()
        assert slicer.vtkSlicerSegmentationsModuleLogic.ImportLabelmapToSegmentationNode(volume, node)
        self.scene.RemoveNode(volume)
        return self.tick(node, node.GetSegmentation().GetNthSegmentID(1))

    def draw(self, kind):
        """One of `KINDS`, over the lesion of a recording without a pose."""
        if kind.endswith("box"):
            return self.box(degrees=25 if kind == "turned box" else 0)
        if kind.endswith("needle"):
            node = self.tick(self.points("Line", (-3, -3, 0), (-5, -18, 0)))
            Mark(node).set_target(self.points("Fiducial", (-4, -12.2, 0)) if kind == "aimed needle" else None)
            return node
        if kind == "curve":
            return self.tick(self.points("ClosedCurve", (-1, -10, 0), (-8, -9.7, 0), (-8, -15, 0), (-0.6, -15, 0)))
        return self.segment() if kind == "segment" else self.tick()

    def linear(self, matrix):
        node = self.scene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
        node.SetMatrixTransformToParent(slicer.util.vtkMatrixFromArray(matrix))
        return node

    def thin_plate(self, moved):
        """A transform that follows the function `moved` around the image."""
        source, target, spline = vtk.vtkPoints(), vtk.vtkPoints(), vtk.vtkThinPlateSplineTransform()
        for point in product(range(-15, 16, 5), range(-25, 6, 5), (-5, 0, 5)):
            source.InsertNextPoint(point)
            target.InsertNextPoint(moved(*point))
        spline.SetBasisToR()
        spline.SetSourceLandmarks(source)
        spline.SetTargetLandmarks(target)
        node = self.scene.AddNewNodeByClass("vtkMRMLTransformNode")
        node.SetAndObserveTransformToParent(spline)
        return node

    def save(self, node, path):
        node.AddDefaultStorageNode()
        node.GetStorageNode().SetFileName(str(path))
        assert node.GetStorageNode().WriteData(node)
        return path

    def table(self):
        table = self.result("regionTable").GetTable()
        columns = map(table.GetColumn, range(table.GetNumberOfColumns()))
        return {each.GetName(): [each.GetValue(row) for row in range(table.GetNumberOfRows())] for each in columns}


def motion(shift, degrees=0, axis=(0, 0, 1)):
    transform = vtk.vtkTransform()
    transform.Translate(shift)
    transform.RotateWXYZ(degrees, axis)
    return slicer.util.arrayFromVTKMatrix(transform.GetMatrix())


def values(volume):
    return slicer.util.arrayFromVolume(volume).copy()


def world_points(volume, chosen):
    """Where Slicer puts the voxels chosen by a boolean array, (n, 3)."""
    volume.GetIJKToRASMatrix(matrix := vtk.vtkMatrix4x4())
    slicer.vtkMRMLTransformNode.GetTransformBetweenNodes(
        volume.GetParentTransformNode(), None, to_world := vtk.vtkGeneralTransform()
    )
    local = (matrix.MultiplyDoublePoint((i, j, k, 1))[:3] for k, j, i in np.argwhere(chosen))
    return np.array([to_world.TransformDoublePoint(point) for point in local])


def hot_points(bench):
    return world_points(bench.result(), values(bench.result()) > 0.5)


def lesion_points():
    """The centres of the planted lesion's 1 mm cells, row by row, for a recording without a pose."""
    return np.array([(-x - 0.5, -z - 0.5, 0) for z in range(11, 14) for x in range(2, 7)])


def moved_by(matrix, points):
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def assert_same_points(found, expected, tolerance=1e-3):
    assert len(found) == len(expected)
    assert np.linalg.norm(found[:, None] - expected, axis=2).min(0).max() < tolerance
