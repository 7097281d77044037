"""Where the extension's other parts are."""

from pathlib import Path

# The logic and the resources lie beside the module file in a built extension, and one level up in a checkout.
PACKAGE_PARENT: Path = next(
    folder for folder in Path(__file__).resolve().parents[1:3] if (folder / "RFTimeSeriesLogic").is_dir()
)
RESOURCES: Path = PACKAGE_PARENT / "Resources"
