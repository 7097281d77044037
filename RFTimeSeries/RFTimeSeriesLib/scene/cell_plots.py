"""The series and the spectrum of the cell under a point."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import slicer

from RFTimeSeriesLib.scene.analysis import Outcome
from RFTimeSeriesLib.scene.case import Case
from RFTimeSeriesLib.scene.nodes import Node, owned_node, placed_points, remove_owned, warp_between
from RFTimeSeriesLib.scene.settings import Settings
from RFTimeSeriesLib.scene.tables import fill_table
from RFTimeSeriesLogic.core.placement import OFF_PLANE_LIMIT_MM
from RFTimeSeriesLogic.core.status import Status
from RFTimeSeriesLogic.mapping.close_up import close_up

SERIES, SPECTRUM = "series", "spectrum"
_PARTS = ("Chart", "Curve", "Table")


def chart(settings: Settings, kind: str) -> Node:
    return settings.node.GetNodeReference(f"{kind}Chart")


def update_cell_plots(settings: Settings, case: Case | None, outcomes: Sequence[Outcome]) -> str:
    """Plot the cell under the probe's latest point, or nothing. Returns a line about that cell."""
    found = _cell_under(settings.probe, case, outcomes) if case and settings.probe else None
    if found is None:
        remove_owned(settings.node, *(kind + part for kind in (SERIES, SPECTRUM) for part in _PARTS))
        return ""
    outcome, cell = found
    assert outcome.result is not None and outcome.cells is not None
    shown = close_up(outcome.result.recording, outcome.cells, cell)
    place = "x = {:.1f}, z = {:.1f} mm".format(*outcome.cells.centres[cell])
    timed = outcome.result.recording.acquisition.frame_rate_hz is not None
    time, frequency = ("time (s)", "frequency (Hz)") if timed else ("frame", "cycles per frame")
    _plot(settings, SERIES, f"Middle series of the cell at {place}", {time: shown.times, "RF": shown.series})
    _plot(settings, SPECTRUM, "Cell spectrum", {frequency: shown.frequencies, "power (dB)": shown.spectrum_db})
    mapped = outcome.result.likelihood if outcome.result.has_maps else None
    status = Status(outcome.result.cell_status(outcome.cells)[cell])
    if status != Status.OK:
        return f"Cell at {place}: no estimate ({status.word.replace('_', ' ')})."
    return f"Cell at {place}" + (f": likelihood {mapped.likelihood[cell]:.2f}." if mapped else ".")


def _cell_under(probe: Node, case: Case, outcomes: Sequence[Outcome]) -> tuple[Outcome, int] | None:
    # Each click adds a point, and only the latest counts.
    while len(points := placed_points(probe)) > 1:
        probe.RemoveNthControlPoint(0)
    if not len(points):
        return None
    *point, height = case.recording.pose.plane_from_lps(warp_between(probe, case.bmode).to_ultrasound(points))[0]
    if abs(height) > OFF_PLANE_LIMIT_MM:
        return None
    # The last region is drawn on top.
    for outcome in reversed(outcomes):
        if outcome.result and outcome.cells is not None and (cell := int(outcome.cells.cell_at(np.array(point)))) >= 0:
            return outcome, cell
    return None


def _plot(settings: Settings, kind: str, title: str, columns: dict[str, Any]) -> None:
    classes = ("vtkMRMLPlotChartNode", "vtkMRMLPlotSeriesNode", "vtkMRMLTableNode")
    plot, curve, table = (
        owned_node(settings.node, kind + part, class_name, f"RF cell {kind}")[0]
        for part, class_name in zip(_PARTS, classes, strict=True)
    )
    x, y = columns
    with slicer.util.NodeModify(curve):
        finite = np.isfinite(columns[y])
        fill_table(table, {name: values[finite] for name, values in columns.items()})
        curve.SetAndObserveTableNodeID(table.GetID())
        curve.SetPlotType(curve.PlotTypeScatter)
        curve.SetMarkerStyle(curve.MarkerStyleNone)
        curve.SetColor(0.17, 0.36, 0.62)
        curve.SetXColumnName(x)
        curve.SetYColumnName(y)
    with slicer.util.NodeModify(plot):
        plot.SetAndObservePlotSeriesNodeID(curve.GetID())
        plot.SetTitle(title)
        plot.SetXAxisTitle(x)
        plot.SetYAxisTitle(y)
        plot.SetLegendVisibility(False)
        plot.SetTitleFontSize(13)
        plot.SetAxisTitleFontSize(12)
        plot.SetAxisLabelFontSize(11)
