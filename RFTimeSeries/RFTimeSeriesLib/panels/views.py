"""The application's views: what they show, from where, and the mouse mode."""

from typing import Any

import numpy as np
import slicer

from RFTimeSeriesLib.panels import plot_layout
from RFTimeSeriesLib.panels.plot_layout import layout_node
from RFTimeSeriesLib.scene import cell_plots
from RFTimeSeriesLib.scene.case import Case
from RFTimeSeriesLib.scene.nodes import FLIP, Node, owned_node, remove_owned
from RFTimeSeriesLib.scene.workspace import Workspace

_PLOT_VIEWS = dict(zip((cell_plots.SERIES, cell_plots.SPECTRUM), plot_layout.VIEW_TAGS, strict=True))
_EMPTY_CHART = "emptyChart"


def face(case: Case) -> None:
    """Show the B-mode upright in the red view, from straight in front of its plane."""
    if (logic := _red()) is None:
        return
    if layout_node().GetViewArrangement() != plot_layout.NUMBER:
        show_plots(False)
    logic.GetSliceCompositeNode().SetBackgroundVolumeID(case.bmode.GetID())
    slicer.modules.sequences.setToolBarActiveBrowserNode(case.browser)
    if len(case.recording.frames) > 1:
        slicer.modules.sequences.setToolBarVisible(True)

    outline = case.recording.geometry.outline()
    middle, size = (outline.min(0) + outline.max(0)) / 2, np.ptp(outline, axis=0)
    centre, right, down = (_world(case, middle + step) for step in ((0, 0), (1, 0), (0, 1)))
    right = (right - centre) / np.linalg.norm(right - centre)
    normal = np.cross(right, centre - down)
    normal /= np.linalg.norm(normal)
    world_from_slice = np.eye(4)
    # Left-handed like Slicer's own presets, so that a recording without a pose is plainly "Axial".
    world_from_slice[:3] = np.column_stack([right, np.cross(normal, right), -normal, centre])
    view = logic.GetSliceNode()
    slicer.app.processEvents(1)
    width, height, _ = view.GetDimensions()
    # The margin at the sides leaves room for the legend.
    mm_per_pixel = max(1.35 * size[0] / width, 1.12 * size[1] / height)
    with slicer.util.NodeModify(view):
        slicer.util.updateVTKMatrixFromArray(view.GetSliceToRAS(), world_from_slice)
        view.SetXYZOrigin(0, 0, 0)
        view.SetFieldOfView(mm_per_pixel * width, mm_per_pixel * height, view.GetFieldOfView()[2])
        view.SetRulerType(view.RulerTypeThin)
        view.UpdateMatrices()


def show_overlay(workspace: Workspace) -> None:
    """Put the chosen result over the B-mode, and take the others off."""
    shown = workspace.overlays.shown
    if (logic := _red()) is None or shown is None:
        return
    layers, is_labels = logic.GetSliceCompositeNode(), shown.IsA("vtkMRMLLabelMapVolumeNode")
    with slicer.util.NodeModify(layers):
        layers.SetForegroundVolumeID(None if is_labels else shown.GetID())
        layers.SetLabelVolumeID(shown.GetID() if is_labels else None)
        layers.SetForegroundOpacity(workspace.settings.opacity)
        layers.SetLabelOpacity(workspace.settings.opacity)
    workspace.overlays.show_legend()


def show_plots(wanted: bool) -> None:
    if node := layout_node():
        node.SetViewArrangement(plot_layout.NUMBER if wanted else node.SlicerLayoutOneUpRedSliceView)


def attach_plots(workspace: Workspace) -> None:
    for kind, tag in _PLOT_VIEWS.items():
        view = workspace.scene.GetSingletonNode(tag, "vtkMRMLPlotViewNode")
        if view is not None and workspace.settings.probe is not None:
            view.SetPlotChartNodeID((cell_plots.chart(workspace.settings, kind) or _empty_chart(workspace)).GetID())
    for view in _plot_views():
        view.chart().SetRenderEmpty(True)
    if workspace.settings.probe is None:
        remove_owned(workspace.settings.node, _EMPTY_CHART)


def fit_plots() -> None:
    """A plot keeps the range of its first data."""
    for view in _plot_views():
        view.fitToContent()


def leave_plot_layout() -> None:
    if (node := layout_node()) and node.GetViewArrangement() == plot_layout.NUMBER:
        show_plots(False)


def place_points(markup: Node, keep_placing: bool = False) -> None:
    """The next clicks in a view go to this markup."""
    logic = slicer.app.applicationLogic()
    logic.GetSelectionNode().SetReferenceActivePlaceNodeClassName(markup.GetClassName())
    logic.GetSelectionNode().SetActivePlaceNodeID(markup.GetID())
    logic.GetInteractionNode().SetPlaceModePersistence(keep_placing)
    logic.GetInteractionNode().SetCurrentInteractionMode(slicer.vtkMRMLInteractionNode.Place)


def is_placing(markup: Node) -> bool:
    logic = slicer.app.applicationLogic()
    return (
        markup is not None
        and logic.GetInteractionNode().GetCurrentInteractionMode() == slicer.vtkMRMLInteractionNode.Place
        and logic.GetSelectionNode().GetActivePlaceNodeID() == markup.GetID()
    )


def stop_placing() -> None:
    slicer.app.applicationLogic().GetInteractionNode().SwitchToViewTransformMode()


def _plot_views() -> list[Any]:
    manager = slicer.app.layoutManager()
    widgets = [manager.plotWidget(number) for number in range(manager.plotViewCount if manager else 0)]
    return [each.plotView() for each in widgets if each.mrmlPlotViewNode().GetSingletonTag() in plot_layout.VIEW_TAGS]


def _empty_chart(workspace: Workspace) -> Node:
    """A view without a chart is black."""
    chart, is_new = owned_node(workspace.settings.node, _EMPTY_CHART, "vtkMRMLPlotChartNode", "RF no cell")
    if is_new:
        chart.SetTitle("Click a cell of the map")
        chart.SetTitleFontSize(13)
    return chart


def _world(case: Case, point_xz: np.ndarray) -> np.ndarray:
    """RAS mm."""
    world = [0.0] * 3
    case.bmode.TransformPointToWorld(case.recording.pose.lps_from_plane(point_xz) * FLIP, world)
    return np.array(world)


def _red() -> Any:
    manager = slicer.app.layoutManager()
    widget = manager and manager.sliceWidget("Red")
    return widget and widget.sliceLogic()
