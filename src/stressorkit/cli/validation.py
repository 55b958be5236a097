"""The commands with which a site checks, corrects and retrains the model."""

from pathlib import Path
from typing import Annotated

import stressorkit
from stressorkit.cli import options as shared
from stressorkit.cli.options import argument, flag, given, option
from stressorkit.errors import InputError

_CORPUS = "Labelled notes: JSON Lines, inline, brat, CoNLL or Label Studio."
_HOLDS_TEXT = "It holds the notes' text, so store it as securely as the notes."


def review(
    run: shared.RunFolder,
    output: Annotated[Path, shared.output("PAGE.html", "The page to write. It holds the sampled notes' text.")],
    unit: Annotated[str, option("Correct the mentions of notes, or answer for patients.", "note|patient")] = "note",
    sample: Annotated[int, option("How many notes or patients to draw.", "N")] = 100,
    type: Annotated[
        list[str] | None, option("Draw half of the sample from those flagged for this, such as attempt.", "NAME...")
    ] = None,
    blind: Annotated[bool, flag("--blind", "Hide the model's answers and labels from the reviewer.")] = False,
    patients: Annotated[Path | None, option("A table with birth_date, as given to 'phenotype'.", "FILE")] = None,
    model: Annotated[Path | None, option("Draw no note that this model was trained on.", "DIR")] = None,
    seed: shared.Seed = 0,
) -> None:
    """Make an offline page on which a clinician checks a sample of a run's notes or patients."""
    options = given(**locals())
    from stressorkit.cli.console import progress_bar, tell
    from stressorkit.reports.numbers import counted

    with progress_bar() as progress:
        progress("Drawing the sample")
        drawn = stressorkit.review(**options)
    tell(f"Wrote {output} with {counted(drawn, unit)}; open it in a browser. {_HOLDS_TEXT}")


def adjudicate(
    first: Annotated[Path, argument("FIRST", "One reviewer's saved file.")],
    second: Annotated[Path, argument("SECOND", "The other's.")],
    output: Annotated[Path, shared.output("PAGE.html", "The page to write. It holds the notes' text.")],
    run: Annotated[list[Path] | None, option("For patients: the reviewed run, which has their charts.", "RUN")] = None,
) -> None:
    """Show how far two reviewers agree, and make a page on which their differences are settled."""
    from stressorkit.cli import answers, console, scores
    from stressorkit.reports.numbers import counted
    from stressorkit.workflows.evaluate_answers import AnswerEvaluation

    result = stressorkit.adjudicate(first, second, output, run=run)
    shown_on = console.result_console(result.agreement.scores, is_written=False)
    if isinstance(result.agreement, AnswerEvaluation):
        answers.print_agreement(shown_on, result.agreement)
    else:
        scores.print_agreement(shown_on, result.agreement)
    console.tell(f"Wrote {output} with {counted(result.disputed, result.unit)} to settle. {_HOLDS_TEXT}")


def evaluate(
    corpus: Annotated[list[Path], argument("CORPUS|ANSWERS", f"{_CORPUS} Or a reviewer's answers.")],
    model: shared.ModelFolder = None,
    predictions: Annotated[
        list[Path] | None,
        option("Score this run, table or second reviewer's work. Repeat it for more runs.", "RUN|FILE"),
    ] = None,
    fast: shared.Fast = False,
    terms: shared.Terms = None,
    ignore: shared.Ignore = None,
    ablation: Annotated[
        Path | None, option("Train on this, stage by stage, and score each.", "TRAINING_CORPUS")
    ] = None,
    output: Annotated[Path | None, shared.output("FILE", "The scores, as .csv, .jsonl or .parquet.")] = None,
    errors: Annotated[Path | None, option("Every error with its context, as a table.", "FILE")] = None,
    patients: Annotated[Path | None, option("With answers: a table with birth_date, or for --by.", "FILE")] = None,
    by: Annotated[str | None, option("With answers: score each value of this column apart.", "COLUMN")] = None,
) -> None:
    """Measure PPV and sensitivity, against labelled notes or a chart reviewer's answers."""
    from stressorkit.cli import answers, console, scores
    from stressorkit.workflows.evaluate_answers import AnswerEvaluation

    if ablation and (model or predictions or terms or ignore or errors or patients or by):
        raise InputError("--ablation trains its own models, so of the other options it takes only --fast and -o.")
    with console.progress_bar() as progress:
        if ablation:
            table = stressorkit.ablate(corpus, ablation, output, fast=fast, progress=progress)
        else:
            progress("Evaluating")
            result = stressorkit.evaluate(
                corpus,
                output,
                model=model,
                predictions=predictions,
                fast=fast,
                terms=terms,
                ignore=ignore,
                errors=errors,
                patients=patients,
                by=by,
            )
    if ablation:
        scores.print_ablation(console.result_console(table, bool(output)), table)
    elif isinstance(result, AnswerEvaluation):
        answers.print_answer_scores(console.result_console(result.scores, bool(output)), result)
    else:
        scores.print_evaluation(console.result_console(result.scores, bool(output)), result)
        tier = "first tier" if fast else "default tier"
        scored = ", ".join(map(str, predictions or ())) or (
            f"the {tier} of {model or 'the bundled model'}; to score a run itself, use --predictions"
        )
        for remark in (f"Scored {scored}.", *result.remarks):
            console.tell(remark)
        console.tell("These figures are of mentions and notes. For those of patients, review with --unit patient.")


def train(
    output: Annotated[Path, shared.output("MODEL", "The model folder to write.")],
    corpus: Annotated[list[Path] | None, argument("[CORPUS]", f"{_CORPUS} Without any, only rules are added.")] = None,
    terms: shared.Terms = None,
    vectors: Annotated[Path | None, option("A word2vec file, such as one from 'embed'.", "FILE")] = None,
    lexicons: Annotated[Path | None, option("Your own terms, added to the bundled ones.", "DIR")] = None,
    patterns: Annotated[Path | None, option("Your own patterns, added to the bundled ones.", "DIR")] = None,
    from_scratch: Annotated[bool, flag("--from-scratch", "Train the CRF alone, on only what you name.")] = False,
    folds: Annotated[
        int | None, option("Tune the penalty and judge the model by cross-validation over K folds.", "K")
    ] = None,
    fine_tune: Annotated[bool, flag("--fine-tune", "Retrain the encoder too. Needs the torch extra.")] = False,
    without: Annotated[list[str] | None, option("Stages of the first tier to switch off.", "STAGE...")] = None,
    seed: shared.Seed = 0,
) -> None:
    """Train a model on labelled notes or your own rules, on top of the bundled one."""
    options = given(**locals())
    from stressorkit.cli.console import progress_bar, tell

    with progress_bar(logged=True) as progress:
        result = stressorkit.train(**options, progress=progress)
    if result.comparison is not None and len(result.comparison):
        from stressorkit.cli.scores import print_comparison

        print_comparison(result.comparison, result.own_notes, folds)
    if result.cross_validated_f1 is not None:
        chosen = result.model.settings
        tell(
            f"Chose c2 = {chosen.c2}, weight {chosen.weight} and threshold {chosen.fast_threshold}, with a "
            f"cross-validated mean of exact and inexact F1 of {result.cross_validated_f1:.3f}."
        )
    if result.new_labels:
        tell(f"New labels: {'; '.join(result.new_labels)}.")
    if result.is_trained_on:
        tell(f"Wrote {output}: the bundled model, trained further on {result.own_notes:,} of your notes.")
    elif result.own_notes or result.bundled_notes:
        tell(
            f"Wrote {output}, trained on {result.own_notes:,} of your notes and {result.bundled_notes:,} bundled ones."
        )
    else:
        tell(f"Wrote {output}: the bundled model with your rules.")
    if result.own_notes:
        tell("The model holds words from your notes: store it as securely as the notes.")


def embed(
    notes: shared.Notes,
    output: Annotated[Path, shared.output("VECTORS", "The word2vec file to write; binary if it ends in .bin.")],
    dimensions: Annotated[int, option("The length of each vector.", "N", min=2, max=1000)] = 50,
    min_count: Annotated[int, option("Leave out words that occur less often.", "N", min=1)] = 5,
    workers: shared.Workers = None,
    seed: shared.Seed = 0,
    text_column: shared.TextColumn = None,
    id_column: shared.IdColumn = None,
    date_format: shared.DateFormat = None,
    encoding: shared.Encoding = None,
) -> None:
    """Train word vectors on your own notes, for 'train --vectors'."""
    options = given(**locals())
    from stressorkit.cli.console import progress_bar, tell

    with progress_bar() as progress:
        count = stressorkit.embed(**options, progress=progress)
    tell(f"Wrote {output} with {count:,} words from your notes, names among them: store it as securely as the notes.")
