"""Write simulated recordings, their regions and true masks, and cohort.csv."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from RFTimeSeriesLogic.cli import options
from RFTimeSeriesLogic.cli.progress import progress_bar


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")
    options.add_organ(parser)
    parser.add_argument("--patients", type=int, default=16, help="default: 16")
    parser.add_argument("--seed", type=int, default=0, help="the same seed gives the same cohort (default: 0)")
    parser.add_argument("--frames", type=int, default=128, help="in each recording (default: 128)")
    parser.add_argument("--lines", type=int, help="in each frame; fewer give a coarser image")
    parser.add_argument("--samples", type=int, help="in each line; fewer give a shallower image")
    parser.add_argument("--hand-motion", type=float, default=1.0, help="0 is a clamp, 1 a steady hand (default)")
    parser.add_argument("--no-signal", dest="signal", action="store_false", help="make the two classes behave alike")


def run(arguments: Namespace) -> None:
    from RFTimeSeriesLogic.studies.simulated_files import write_cohort

    case = {name: getattr(arguments, name) for name in ("frames", "lines", "samples", "hand_motion", "signal")}
    table = write_cohort(arguments.folder, arguments.organ, arguments.patients, arguments.seed, progress_bar, **case)
    print(f"Simulated cohort: {table}")
