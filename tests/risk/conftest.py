import pytest

import stressorkit
from stressorkit.progress import quiet
from stressorkit.risk.readers.tables import Folder
from stressorkit.risk.study_parser import parse_study
from stressorkit.workflows.risk_data import Source

SMALLER = {
    "visit": [("[30, 90, 365]", "[90]"), ("components = 100", "components = 20")],
    "discharge": [("topics = 150", "topics = 10"), ("folds = 10", "folds = 3")],
    "lifetime": [],
}


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    """A cohort, and the run of its notes."""

    def simulate(**options):
        folder = tmp_path_factory.mktemp("simulated")
        stressorkit.risk_simulate(folder / "data", patients=16_000, rate=2, **options)
        stressorkit.annotate(folder / "data/note.parquet", folder / "run", fast=True, concepts=True)
        return folder

    return {"signal": simulate(), "noise": simulate(signal=False)}


@pytest.fixture(scope="session")
def study_file(tmp_path_factory):
    """A preset that is made smaller, with some more of its text replaced."""

    def study_file(name, *replacements):
        text = stressorkit.study_text(name).replace("bootstraps = 1000\n", "")
        for old, new in [("[report]", "[report]\nbootstraps = 200"), *SMALLER[name], *replacements]:
            assert old in text
            text = text.replace(old, new)
        path = tmp_path_factory.mktemp("study") / "study.toml"
        path.write_text(text)
        return path

    return study_file


@pytest.fixture(scope="session")
def fit(simulated, study_file):
    """The results of a preset, whose model lies in the cohort's folder under the preset's name."""
    done = {}

    def fit(name, kind="signal"):
        folder = simulated[kind]
        if (name, kind) not in done:
            options = {"study": study_file(name), "notes": folder / "run", "suppress": 11}
            done[name, kind] = stressorkit.risk_fit(folder / "data", folder / name, **options).results
        return done[name, kind]

    return fit


@pytest.fixture(scope="session")
def model_of(simulated, fit):
    def model_of(name):
        fit(name)
        return simulated["signal"] / name

    return model_of


@pytest.fixture(scope="session")
def open_source():
    def open_source(folder, name="visit"):
        return Source(Folder(folder), parse_study(stressorkit.study_text(str(name)), "study"), quiet)

    return open_source
