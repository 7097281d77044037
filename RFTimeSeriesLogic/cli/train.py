"""Train a model on a cohort."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from RFTimeSeriesLogic.cli import options
from RFTimeSeriesLogic.cli.progress import progress_bar


def add_arguments(parser: ArgumentParser) -> None:
    meaning = "a CSV or Excel table of patient, recording, label and region; a folder of biopsy cores; or OASBUD.mat"
    parser.add_argument("cohort", type=Path, metavar="COHORT", help=meaning)
    parser.add_argument("--out", type=options.file_ending_in(".rfmodel"), required=True, metavar="MODEL.rfmodel")
    parser.add_argument("--recipe", default="default", metavar="NAME_OR_FILE")
    parser.add_argument(
        "--positive",
        metavar="LABEL",
        help="of two tissue names, the one whose likelihood is mapped (default: the later in the alphabet)",
    )
    options.add_frames(parser, "the first, as many as the recipe says")
    options.add_acquisition(parser)


def run(arguments: Namespace) -> None:
    from RFTimeSeriesLogic.pipeline.model_file import save_model
    from RFTimeSeriesLogic.studies.cohort import read_cohort
    from RFTimeSeriesLogic.studies.feature_export import describe_recordings
    from RFTimeSeriesLogic.studies.training import train_model

    cohort = read_cohort(arguments.cohort, arguments.acquisition, **options.acquisition_overrides(arguments))
    for note in cohort.notes:
        print(note)
    model = train_model(cohort, arguments.recipe, arguments.frames, arguments.positive, progress_bar)
    save_model(model, arguments.out, [*cohort.files(), Path(arguments.recipe), *options.input_files(arguments)])
    print(describe_recordings(cohort))
    print(f"Wrote {arguments.out}. {model.summary()}")
    if unused := len(cohort.rows) - model.training.regions:
        print(f"{unused} of the {len(cohort.rows)} regions had no usable cell.")
