"""Probe geometry from the `ScanConversion` element of a PLUS device-set XML."""

from pathlib import Path
from xml.etree import ElementTree

from RFTimeSeriesLogic.core.acquisition import Acquisition
from RFTimeSeriesLogic.core.errors import InputError
from RFTimeSeriesLogic.formats.reading import finite_numbers, naming


def read_device_set(path: Path, lines: int) -> Acquisition:
    """The geometry of frames of `lines` lines, as PLUS's own scan conversion spaces them."""
    with naming(path):
        try:
            root = ElementTree.fromstring(path.read_bytes())
        except (ElementTree.ParseError, LookupError, ValueError) as error:
            raise InputError(f"this is not valid XML ({error}). Give the device set that PLUS recorded with.") from None
        probes = {_probe(element, lines) for element in root.iter("ScanConversion")}
        if len(probes) != 1:
            raise InputError(
                f"its ScanConversion elements describe {len(probes)} probes, and one is needed. "
                "Keep the one that made the recording, or state the geometry in acquisition.json."
            )
        return probes.pop()


def _probe(element: ElementTree.Element, lines: int) -> Acquisition:
    def number(name: str) -> float:
        return float(finite_numbers(element.get(name, "missing"), (), f"ScanConversion's {name}"))

    kind = element.get("TransducerGeometry", "missing").upper()
    if kind == "LINEAR":
        pitch_mm = number("TransducerWidthMm") / lines if lines > 1 else None
        return Acquisition(depth_mm=number("ImagingDepthMm"), line_pitch_mm=pitch_mm)
    if kind != "CURVILINEAR":
        raise InputError(f"TransducerGeometry is {kind}. It must be LINEAR or CURVILINEAR.")
    first_deg, last_deg = number("ThetaStartDeg"), number("ThetaStopDeg")
    if last_deg < first_deg:
        raise InputError(
            "ThetaStopDeg is below ThetaStartDeg, which mirrors the image. Swap the two, and swap M and U in the "
            "recording's UltrasoundImageOrientation."
        )
    return Acquisition(
        depth_mm=number("RadiusStopMm") - number("RadiusStartMm"),
        radius_mm=number("RadiusStartMm"),
        field_of_view_deg=last_deg - first_deg,
        angle_offset_deg=(first_deg + last_deg) / 2,
    )
