"""The methods of a study in sentences, from the settings that it ran with."""

from collections.abc import Iterator

from stressorkit.formats import codes
from stressorkit.reports.numbers import count, listed
from stressorkit.reports.risk.content import Passage, Report, Section
from stressorkit.reports.risk.model_methods import model_passages
from stressorkit.risk.baselines import SCREEN_DAYS
from stressorkit.risk.follow_up import FollowUp
from stressorkit.risk.records import EARLIEST, Rows, to_date
from stressorkit.risk.study import Study

TITLE = "Methods"
_NAMED_LISTS = {
    codes.SELF_HARM: "intentional self-harm or a suicide attempt (ICD-9-CM E950 to E958; ICD-10-CM X71 to X83, T14.91, "
    "and T36 to T65 or T71 with that intent)",
    "self-harm-who": "ICD-10 X60 to X84",
    "undetermined-intent": "injury of undetermined intent",
}


def methods_section(report: Report) -> Section:
    """A passage for each step of the study that has something to say."""
    results = report.results
    passages = {
        "Participants": _participants(report),
        "Outcome": _outcome(report),
        "Follow-up": _follow_up(report),
        "Index dates": _index_dates(report),
        "Split": _split(report),
        **model_passages(report),
        "Missing data": _missing_data(results.study),
        "Analysis": _analysis(report),
    }
    texts = {heading: " ".join(sentences) for heading, sentences in passages.items()}
    return Section(TITLE, [Passage(heading, text) for heading, text in texts.items() if text])


def outcome_in_words(study: Study, is_self_harm: bool) -> str:
    """A phrase to stand in a sentence, such as "a coded suicide attempt"."""
    if study.outcome.table:
        return "the outcome"
    coded = "a coded suicide attempt" if is_self_harm else "the coded outcome"
    by_event = {"attempt": coded, "death": "death by suicide", "either": f"{coded} or death by suicide"}
    return by_event[study.outcome.event]


def dates_of(rows: Rows) -> str:
    """To the month, since a single day is one patient's."""
    return f"{to_date(rows.day.min()):%B %Y} to {to_date(rows.day.max()):%B %Y}"


def _participants(report: Report) -> Iterator[str]:
    rules = report.results.study.cohort
    ages = f"aged {rules.min_age} to {rules.max_age}"
    yield "This is a retrospective study of routinely collected records."
    if rules.unit == "visit":
        yield (
            f"A row is a cluster of outpatient and emergency visits at most {rules.gap_days} days apart, of a patient "
            f"{ages}, and the prediction is made at its end. A cluster within {rules.gap_days} days of an outcome is "
            "left out."
        )
    elif rules.unit == "stay":
        by_diagnosis = (
            f", or one with a diagnosis of {listed(rules.stay_diagnoses, 'or')}" if rules.stay_diagnoses else ""
        )
        yield (
            f"A row is a psychiatric stay{by_diagnosis}, shorter than {rules.longest_stay_days} days, of a patient "
            f"{ages}. The prediction is made at discharge."
        )
    else:
        yield (
            f"A row is a patient of known sex with at least {rules.min_visits} visits over {rules.min_span_days} days, "
            f"and with a record while {ages}. Only what precedes a first outcome is used."
        )
    yield f"The rows date from {dates_of(report.results.design.cohort.rows)}."


def _outcome(report: Report) -> Iterator[str]:
    study = report.results.study
    rules = study.outcome
    outcomes = report.results.design.cohort.outcomes
    days = listed(map(str, study.horizons))
    when = f"within {days} days after the prediction" if rules.horizons else "at any time in observation"
    if rules.table:
        yield f"The outcome is an event in the study's own table, {when}."
        return
    yield f"The outcome is {outcome_in_words(study, outcomes.is_self_harm)}, {when}."
    if rules.event != "death":
        yield f"Its codes are {listed(_NAMED_LISTS.get(entry, entry) for entry in rules.codes)}."
        yield "Follow-up, late-effect and history codes are no events."
        yield "A code during emergency or inpatient care dates from the first day of that care."
    if outcomes.is_self_harm:
        yield (
            "An injury or poisoning whose cause is coded as an accident, an adverse effect or an assault is none "
            "either."
        )
        yield (
            "Since an attempt's code is copied for months, a further one counts only in such care, and more than "
            f"{outcomes.gap_days} days after the last."
        )
    elif outcomes.gap_days:
        yield f"A further code counts only more than {outcomes.gap_days} days after the last outcome."
    if rules.event != "attempt":
        further = [entry for entry in rules.codes if entry != codes.SELF_HARM and rules.event == "death"]
        causes = listed(["ICD-10 X60 to X84", "Y87.0", "U03", "ICD-9 E950 to E959", *further], "or")
        yield f"A death is a suicide if its recorded cause says so, or is {causes}."
        if not report.results.records.has_causes():
            yield "No death in this data has a cause, so none counts."
    yield "Death from another cause counts as no outcome. No outcome was judged by a reviewer."


def follow_up_in_words(follow_up: FollowUp) -> list[str]:
    """Sentences on when outcomes are complete, which comes first, and on how patients are censored."""
    through = f"Outcomes are taken to be complete through {to_date(follow_up.complete_through)}"
    ends = follow_up.ends_of_sources
    if not ends:
        sentences = [f"{through}, as was given."]
    else:
        source = min(ends, key=ends.__getitem__)
        visits = f", though visits go on to {to_date(ends['visits'])}" if source != "visits" else ""
        sentences = [f"{through}, where the data's {source} end or fall off{visits}."]
    if follow_up.complete_from != EARLIEST:
        sentences.append(
            f"They are recorded only from {to_date(follow_up.complete_from)} on, so earlier time is left out."
        )
    if follow_up.periods is not None:
        sentences.append("Each patient is censored where their period of observation ends, unless death ends it.")
    elif follow_up.why_no_periods:
        sentences.append(f"The periods of observation are not used, because {follow_up.why_no_periods}.")
    else:
        sentences.append(
            "The data records no patient's own end of observation, and none is taken from a last visit. So a group "
            "that leaves care sooner will seem to have fewer outcomes."
        )
    return sentences


def _follow_up(report: Report) -> Iterator[str]:
    yield from follow_up_in_words(report.results.design.cohort.follow_up)
    if report.results.study.outcome.horizons:
        yield "A row whose horizon runs past the end of its follow-up is left out, whatever its outcome."


def _index_dates(report: Report) -> Iterator[str]:
    results = report.results
    if results.design.matched_years is not None:
        yield (
            "A case's record ends on the day before its outcome. Each control's is cut at an index date that is drawn "
            "from the dates of the cases whose records began at about the same time. Patients are at risk from the day "
            "on which they have enough visits, and a control is drawn with a chance in proportion to the odds of an "
            "outcome in their time at risk. So neither the length of a record, nor its era, nor early leaving tells "
            f"cases from controls. Risks and PPVs are those of about {results.design.matched_years:.1f} years in "
            "observation."
        )
    elif results.study.cohort.unit == "patient":
        yield (
            "A case's record ends on the day before its outcome, while a control's is used whole. So most facts look "
            "protective, and late ones most of all: read partial scores and odds ratios against each other only."
        )


def _split(report: Report) -> Iterator[str]:
    results = report.results
    rules = results.study.split
    if not results.training:
        yield (
            "The models were fitted elsewhere or earlier, and are applied as they were stored. Every eligible row "
            "judges them."
        )
        return
    if rules.method == "time":
        tested = results.design.splits[results.study.trained_horizons[-1]].judged
        yield (
            f"The earlier rows train the models, and the latest {rules.held_out:.0%}, from "
            f"{to_date(tested.day.min()):%B %Y} on, are held out. A training row whose horizon reaches into that "
            "period is left out. A patient may have rows on both sides."
        )
    else:
        yield f"At random, {rules.held_out:.0%} of the patients are held out, and the others train the models."
    if rules.development:
        yield f"Of the held-out patients, {rules.development:.0%} form a development set, and the rest the test set."
    yield "Nothing was fitted or chosen on the test set. The size of the study is that of the data."


def _missing_data(study: Study) -> Iterator[str]:
    yield (
        "A code or concept that is not recorded counts as absent, and a row without any note has none of their "
        "features."
    )
    yield "Patients of unknown age are left out, and an unknown race or ethnicity is a category of its own."
    if study.tables:
        yield "A missing indicator takes its earlier value, or else the median of the training rows."


def _analysis(report: Report) -> Iterator[str]:
    results = report.results
    study = results.study
    yield (
        "Discrimination is given by AUROC and AUPRC, and calibration by observed over expected outcomes, the "
        "calibration slope, a loess curve with its integrated calibration index, and Spiegelhalter's z, which allows "
        "for a patient's repeated rows. Decision curves show net benefit."
    )
    yield (
        f"Intervals are 95% ones, from {count(study.report.bootstraps)} bootstraps of patients; for subgroups, bands "
        f"and secondary tables, from {report.fewer_replicates}. Models are compared by the interval of their paired "
        "difference."
    )
    if results.baselines:
        yield (
            "The baselines are an earlier code of self-harm or its history, and the latest answer of the last "
            f"{SCREEN_DAYS} days to item 9 of the PHQ-9 and to the C-SSRS, from coded data or the notes."
        )
    yield "To judge fairness, performance is compared by sex, age, race and ethnicity, at one threshold for all."
    if results.recalibrated:
        yield (
            f"For the updated model, the {study.training.calibration} calibration and the thresholds were fitted anew "
            f"to these rows. Its calibration is judged in {study.training.folds} folds of patients."
        )
