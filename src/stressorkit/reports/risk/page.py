"""A study's report, which is made to be shared, and the page that any sections go on."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from stressorkit.errors import InputError
from stressorkit.formats.outputs import check_replaceable, whole_file
from stressorkit.reports.figures import as_svg, embedded
from stressorkit.reports.pages import write_page
from stressorkit.reports.risk import calibration, held_out, performance
from stressorkit.reports.risk.content import Plot, Report, Section
from stressorkit.reports.risk.drivers import driver_sections
from stressorkit.reports.risk.flow import flow_section
from stressorkit.reports.risk.hazard import hazard_section
from stressorkit.reports.risk.lifetime import lifetime_sections
from stressorkit.reports.risk.methods import methods_section
from stressorkit.reports.risk.participants import participants_section
from stressorkit.reports.risk.subgroups import subgroups_section
from stressorkit.reports.risk.summary import summary_section
from stressorkit.reports.risk.tripod import tripod_section
from stressorkit.risk.results import Results

_FIGURES = "figures"
REPORT_FILES = ("report.html", _FIGURES)


def check_report_folder(folder: Path, own_names: Sequence[str]) -> None:
    """Refuse a folder that holds more than an earlier output, among its figures too."""
    check_replaceable(folder, own_names)
    if any(path.suffix != ".svg" for path in folder.glob(f"{_FIGURES}/*")):
        raise InputError(f"{folder / _FIGURES} holds more than the figures of a report. Choose another output.")


def write_report(folder: Path, results: Results, suppress: int) -> None:
    """The page, and each of its figures as a file too."""
    remarks = []
    if results.true_risks:
        remarks.append("These patients are simulated. No figure here says anything about clinical performance.")
    report = Report(results, suppress)
    summary = summary_section(report)
    summary.items += results.all_remarks()
    if suppress:
        summary.items.append(f"Counts from 1 to {suppress - 1}, and figures that would reveal them, are hidden.")
    title = f"{'Risk study' if results.training else 'Validation of the risk study'} '{results.study.name}'"
    (folder / _FIGURES).mkdir()
    write_sections(folder / "report.html", title, remarks, [summary, *_sections(report)], folder / _FIGURES)


def _sections(report: Report) -> Iterator[Section]:
    yield methods_section(report)
    yield flow_section(report)
    yield participants_section(report)
    yield performance.performance_section(report)
    yield performance.baselines_section(report)
    yield performance.comparisons_section(report)
    yield performance.net_benefit_section(report)
    yield calibration.calibration_section(report)
    yield calibration.updating_section(report)
    yield subgroups_section(report)
    yield held_out.held_out_section(report)
    yield from lifetime_sections(report)
    yield from driver_sections(report)
    yield hazard_section(report)
    yield held_out.truth_section(report)
    yield tripod_section(report)


def write_sections(
    path: Path, title: str, remarks: list[str], sections: Iterable[Section], figures: Path | None = None
) -> None:
    """A section without items is left out. With ``figures``, each plot is also written into that folder."""

    def image(plot: Plot) -> dict[str, Any]:
        content = as_svg(plot.figure)
        if figures:
            with whole_file(figures / f"{plot.name}.svg") as draft:
                draft.write_bytes(content)
        return {"address": embedded(content), "caption": plot.caption, "is_wide": plot.figure.get_figwidth() > 6}

    def runs(section: Section) -> Iterator[tuple[str, list[Any]]]:
        """Items of one kind in a row, so that plots can stand side by side."""
        for kind, items in groupby(section.items, type):
            yield kind.__name__, [image(item) if isinstance(item, Plot) else item for item in items]

    rendered = [(section.title, list(runs(section))) for section in sections if section.items]
    write_page(path, "risk.html", title=title, remarks=remarks, sections=rendered)
