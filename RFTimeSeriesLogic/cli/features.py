"""Write the features of each cell as a table and, on request, as volumes and pictures."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from RFTimeSeriesLogic.cli import options
from RFTimeSeriesLogic.cli.progress import progress_bar


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=options.file_ending_in(".csv"), required=True, metavar="CELLS.csv")
    parser.add_argument("--maps", type=Path, metavar="DIR", help="also write a volume and a picture of each feature")
    parser.add_argument("--set", dest="sets", action="append", metavar="NAME", help="repeatable (default: temporal)")
    parser.add_argument("--cell-mm", type=float, default=1.0, metavar="MM", help="the side of a cell (default: 1)")
    options.add_region(parser)
    options.add_frames(parser, "all")
    options.add_recording(parser)


def run(arguments: Namespace) -> None:
    from RFTimeSeriesLogic.core.cells import tile
    from RFTimeSeriesLogic.formats.description import describe_with_notes
    from RFTimeSeriesLogic.formats.output import staged_file
    from RFTimeSeriesLogic.mapping.export import save_feature_maps, write_feature_table
    from RFTimeSeriesLogic.pipeline.extraction import DEFAULT_SETS, features_of_cells

    recording, region = options.recording_and_region_of(arguments)
    recording = recording.select_frames(arguments.frames or slice(None))
    cells = tile(region, recording.geometry, arguments.cell_mm)
    table = features_of_cells(recording, cells, arguments.sets or DEFAULT_SETS)
    inputs = options.input_files(arguments)
    with staged_file(arguments.out, inputs) as staged:
        write_feature_table(staged, table)
        if arguments.maps:
            save_feature_maps(arguments.maps, recording, region, cells, table, inputs, progress_bar)
    print(describe_with_notes(recording.capture))
    print(f"Wrote {arguments.out}: {len(table)} cells, {(~table.usable).sum()} of them without a value")
    if arguments.maps:
        print(f"Wrote the maps in {arguments.maps}")
