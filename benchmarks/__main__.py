"""Run the benchmarks and print their tables as Markdown."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from benchmarks import accuracy, charts, details, retraining, review, risk, risk_stress, scale, speed
from benchmarks.measure import texts_of
from stressorkit.resources import CORPORA

PARTS = (
    "accuracy",
    "charts",
    "ablation",
    "speed",
    "decoder",
    "export",
    "scale",
    "updating",
    "cohort",
    "retraining",
    "review",
    "risk",
    "risk-stress",
)


def main(
    parts: Annotated[list[str] | None, typer.Argument(help=f"Any of: {', '.join(PARTS)}. By default all.")] = None,
    notes: Annotated[Path, typer.Option(help="Mixed clinical notes, some megabytes.")] = CORPORA / "sample",
    psychiatric: Annotated[Path | None, typer.Option(help="Psychiatric notes.")] = None,
    typed: Annotated[Path | None, typer.Option(help="Typed, templated notes.")] = None,
    labelled: Annotated[list[Path] | None, typer.Option(help="Labelled notes as JSON Lines; repeatable.")] = None,
    negex: Annotated[Path | None, typer.Option(help="The NegEx test kit's table.")] = None,
    ncbi: Annotated[Path | None, typer.Option(help="A folder with NCBI Disease's train, devel and test.tsv.")] = None,
    vocabulary: Annotated[Path | None, typer.Option(help="A table of cui and term.")] = None,
    peer: Annotated[Path | None, typer.Option(help="The Python of an environment with peer/requirements.txt.")] = None,
    spark: Annotated[bool, typer.Option(help="Time Spark too.")] = False,
    size: Annotated[float, typer.Option(help="Scales the large jobs.")] = 1.0,
):
    parts, texts = parts or PARTS, texts_of(notes)
    if unknown := set(parts) - set(PARTS):
        raise typer.BadParameter(f"unknown parts: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if "accuracy" in parts:
            for path in labelled or ():
                accuracy.on_labelled_file(path)
            accuracy.on_notes("Held out", accuracy.held_out("notes"))
            accuracy.on_notes("Held out, case reports and therapy notes", accuracy.held_out("reports"))
            accuracy.on_notes("Held out, typed", accuracy.typed_notes())
            accuracy.on_cases("cases")
            accuracy.on_cases("typed-cases")
            details.on_details([*accuracy.typed_notes(), *accuracy.held_out("typed-cases")])
            accuracy.under_changes()
            accuracy.of_scores()
            if negex:
                accuracy.on_negex(negex)
            if ncbi:
                accuracy.on_ncbi(ncbi, folder)
        if "charts" in parts:
            charts.accuracy(folder)
        if "ablation" in parts:
            accuracy.ablation(labelled or CORPORA / "held-out", CORPORA / "training")
        if "speed" in parts:
            others = {"Psychiatric": psychiatric, "Typed": typed}
            corpora = {"Mixed": texts, **{name: texts_of(path) for name, path in others.items() if path}}
            speed.against_medspacy(corpora | speed.shapes_of(texts), peer, folder)
            speed.through_interfaces(texts, folder, vocabulary, spark)
            speed.start_up(folder)
        if "decoder" in parts:
            speed.against_crfsuite(notes, round(1 / size))
        if "export" in parts:
            from benchmarks import export  # needs PyTorch

            export.against_standard_export(folder, size)
        if "scale" in parts:
            scale.annotation(texts, folder, size, spark)
        if "updating" in parts:
            scale.updating(texts, folder, size)
        if "cohort" in parts:
            charts.cost(folder, size)
        if "retraining" in parts:
            retraining.on_site_notes(folder)
        if "review" in parts:
            review.pages(texts, folder)
        if "risk" in parts:
            risk.bootstrap(size)
            risk.studies(folder, size)
        if "risk-stress" in parts:
            risk_stress.among_rare_codes(folder, size)
            risk_stress.without_signal(folder, size)


if __name__ == "__main__":
    typer.run(main)
