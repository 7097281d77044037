"""The layout of the red view over two plots. It loads at start-up, since a scene saved in it opens blank without."""

from typing import Any

import slicer

# Any number that no other extension uses.
NUMBER = 7351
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


def layout_node() -> Any:
    """None without a main window."""
    manager = slicer.app.layoutManager()
    return manager and manager.layoutLogic().GetLayoutNode()


def register() -> None:
    if (node := layout_node()) and not node.IsLayoutDescription(NUMBER):
        node.AddLayoutDescription(NUMBER, _XML)
