"""The module's self-tests, as its test button runs them."""

import slicer

from Testing.Desktop.driving import run_and_exit


def main():
    slicer.util.selectModule("RFTimeSeries")
    slicer.selfTests["RFTimeSeries"]()
    print("The self-tests passed.")


run_and_exit(main)
