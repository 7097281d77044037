"""One recording in the scene, and the B-mode volume that stands for it.

The B-mode's coordinates are the ultrasound space. Its parent transform, of any kind, places that space in the world.
"""

import numpy as np

from RFTimeSeriesLib.scene import sequences
from RFTimeSeriesLib.scene.nodes import Node, add_display, fill_volume, lps_from_voxel, owned_node, voxels
from RFTimeSeriesLogic.core.bmode import BMode
from RFTimeSeriesLogic.core.errors import InputError
from RFTimeSeriesLogic.core.pose import Pose
from RFTimeSeriesLogic.core.recording import Recording

BMODE_ROLE = "RFTimeSeries.BMode"


class Case:
    """Raises `MissingAcquisitionError` where the sequence cannot be placed in mm. Make a new one when it changes."""

    def __init__(self, sequence: Node) -> None:
        self.sequence = sequence
        self.recording = Recording.from_capture(sequences.capture_of(sequence))
        self.browser = sequences.browser_of(sequence, self.recording.acquisition.frame_rate_hz)
        self._images = BMode(self.recording)
        self.bmode, is_new = owned_node(sequence, BMODE_ROLE, "vtkMRMLScalarVolumeNode", f"{sequence.GetName()} B-mode")
        if is_new:
            display = add_display(self.bmode, "vtkMRMLScalarVolumeDisplayNode")
            display.AutoWindowLevelOff()
            display.SetWindowLevelMinMax(0, 255)
            display.SetAndObserveColorNodeID("vtkMRMLColorTableNodeGrey")
        self._frame = self._selected_frame()
        image = self._images.image(self._frame)
        self.grid = image.grid
        self._placed = self.grid.lps_from_voxel(self.recording.pose)
        fill_volume(self.bmode, image.values[None], self._placed)
        self._signature = sequences.signature(sequence)

    def is_current(self) -> bool:
        scene = self.sequence.GetScene()
        present = scene is not None and all(scene.IsNodePresent(node) for node in (self.bmode, self.browser))
        return present and self._signature == sequences.signature(self.sequence)

    def adopt_hardened_pose(self) -> None:
        """Where a transform was hardened on the B-mode, move the RF's pose with it, so that the two never part."""
        placed = lps_from_voxel(self.bmode)
        if self._has_its_size() and np.allclose(placed, self._placed, rtol=0, atol=1e-6):
            return
        try:
            pose = Pose(placed @ np.linalg.inv(self.grid.lps_from_voxel(Pose())))
        except InputError:
            pose = None
        if pose is not None and self._has_its_size():
            sequences.restate(self.sequence, {}, pose=pose)
            return
        self._signature = ()
        raise InputError(
            "The B-mode was resampled, scaled or mirrored, which RF cannot follow, so it has been put back. "
            "Leave such a transform as its parent, and do not harden it."
        )

    def show_selected_frame(self) -> None:
        if self._selected_frame() != self._frame and self.is_current() and self._has_its_size():
            self._frame = self._selected_frame()
            voxels(self.bmode.GetImageData())[0] = self._images.image(self._frame).values
            self.bmode.GetImageData().GetPointData().GetScalars().Modified()
            self.bmode.GetImageData().Modified()

    def _has_its_size(self) -> bool:
        image = self.bmode.GetImageData()
        return image is not None and image.GetDimensions()[::-1] == (1, *self.grid.shape)

    def _selected_frame(self) -> int:
        return min(max(self.browser.GetSelectedItemNumber(), 0), len(self.recording.frames) - 1)
