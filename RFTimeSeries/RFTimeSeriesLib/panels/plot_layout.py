"""The layouts for plots and for fusion. They load at start-up, since a scene saved in one opens blank without."""

from typing import Any

import slicer

# Any numbers that no other extension uses.
NUMBER, FUSED_NUMBER = 7351, 7352
VIEW_TAGS = ("RFSeries", "RFSpectrum")
_PLOTS = "".join(
    f'<item><view class="vtkMRMLPlotViewNode" singletontag="{tag}">'
    f'<property name="viewlabel" action="default">{number}</property></view></item>'
    for number, tag in enumerate(VIEW_TAGS, start=1)
)
_XML = (
    '<layout type="vertical" split="true">'
    '<item splitSize="650"><view class="vtkMRMLSliceNode" singletontag="Red"/></item>'
    f'<item splitSize="350"><layout type="horizontal">{_PLOTS}</layout></item></layout>'
)
_FUSED_XML = (
    '<layout type="horizontal" split="true">'
    '<item splitSize="560"><view class="vtkMRMLSliceNode" singletontag="Red"/></item>'
    '<item splitSize="440"><layout type="vertical">'
    '<item><view class="vtkMRMLSliceNode" singletontag="Yellow"/></item>'
    '<item><view class="vtkMRMLViewNode" singletontag="1"/></item></layout></item></layout>'
)


def layout_node() -> Any:
    """None without a main window."""
    manager = slicer.app.layoutManager()
    return manager and manager.layoutLogic().GetLayoutNode()


def register() -> None:
    for number, xml in ((NUMBER, _XML), (FUSED_NUMBER, _FUSED_XML)):
        if (node := layout_node()) and not node.IsLayoutDescription(number):
            node.AddLayoutDescription(number, xml)
