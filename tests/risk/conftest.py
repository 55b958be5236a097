import pytest

import stressorkit
from stressorkit.progress import quiet
from stressorkit.risk.readers.tables import Folder
from stressorkit.risk.study import parse_study
from stressorkit.workflows.risk_data import Source


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    """A cohort, and the run of its notes."""

    def simulate(**options):
        folder = tmp_path_factory.mktemp("simulated")
        stressorkit.risk_simulate(folder / "data", patients=12_000, rate=2, **options)
        stressorkit.annotate(folder / "data/note.parquet", folder / "run", fast=True, concepts=True)
        return folder

    return {"signal": simulate(), "noise": simulate(signal=False)}


@pytest.fixture(scope="session")
def study_file(tmp_path_factory):
    """A preset with some of its text replaced, and with fewer bootstraps."""

    def study_file(name, *replacements):
        text = (
            stressorkit.study_text(name)
            .replace("bootstraps = 1000\n", "")
            .replace("[report]", "[report]\nbootstraps = 200")
        )
        for old, new in replacements:
            assert old in text
            text = text.replace(old, new)
        path = tmp_path_factory.mktemp("study") / "study.toml"
        path.write_text(text)
        return path

    return study_file


@pytest.fixture(scope="session")
def open_source():
    def open_source(folder, name="visit"):
        return Source(Folder(folder), parse_study(stressorkit.study_text(str(name)), "study"), quiet)

    return open_source
