"""Map a model's likelihood over a recording."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from RFTimeSeriesLogic.cli import options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--model", type=Path, required=True, metavar="MODEL.rfmodel")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    options.add_region(parser)
    options.add_reference(parser)
    options.add_frames(parser, "the first, as many as the model was trained on")
    options.add_recording(parser)


def run(arguments: Namespace) -> None:
    from RFTimeSeriesLogic.formats.description import describe_with_notes
    from RFTimeSeriesLogic.mapping.export import save_likelihood_map
    from RFTimeSeriesLogic.mapping.likelihood import map_likelihood
    from RFTimeSeriesLogic.pipeline.model_file import load_model

    model = load_model(arguments.model)
    recording, region = options.recording_and_region_of(arguments)
    result = map_likelihood(recording, model, region, arguments.frames, options.reference_of(arguments))
    save_likelihood_map(result, arguments.out, options.input_files(arguments))
    summary = result.summary()
    print(describe_with_notes(recording.capture))
    print(f"Wrote {arguments.out / 'overlay.png'} and the volumes and tables beside it")
    first, stop = summary["frames"]
    print(f"Frames {first}:{stop}; {summary['cells']} cells, {summary['cells_without_estimate']} without an estimate")
    if summary["percent_positive"] is not None:
        print(f"Of those with one, {summary['percent_positive']:.0f}% are {summary['positive_class']}")
    elif result.is_one_score and summary["mean_likelihood"] is not None:
        print(f"Likelihood of {summary['positive_class']}: {summary['mean_likelihood']:.2f}")
    for caution in summary["cautions"]:
        print(caution)
