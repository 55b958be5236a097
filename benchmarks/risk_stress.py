"""Whether the risk studies stay right on the awkward simulator: among rare codes, and without any signal."""

import numpy as np

import stressorkit
from benchmarks.measure import print_table
from stressorkit.reports.risk.content import Report
from stressorkit.reports.risk.odds_ratios import odds_ratios_section
from stressorkit.stats.risk_metrics import estimate

SEEDS = {"lifetime": 20, "discharge": 8, "visit": 4}
MODELS = {"visit": ["control", "forest_windows", "lstm_windows", "lightgbm_windows"]}


def among_rare_codes(folder, size):
    papers_form = folder / "paper.toml"
    papers_form.write_text(stressorkit.study_text("lifetime").replace("= true", "= false"))
    aurocs = {"lifetime": [], papers_form: []}
    for rare_codes in (0, 15_000):
        options = {"patients": round(200_000 * size), "real_rates": True, "rare_codes": rare_codes, "notes": False}
        stressorkit.risk_simulate(folder / "data", **options)
        for study, values in aurocs.items():
            metrics = stressorkit.risk_fit(folder / "data", folder / "model", study=study, models="naive_bayes").metrics
            values.append(f"{metrics.filter(metric='auroc')['value'][0]:.3f}")
    rows = [("The default", *aurocs["lifetime"]), ("The paper's form", *aurocs[papers_form])]
    print_table("AUROC of lifetime at real rates", ("Form", "Without rare codes", "With 15,000"), rows)


def without_signal(folder, size):
    def rows():
        for study, seeds in SEEDS.items():
            tested, held_out, ratios = [], [], []
            for seed in range(max(1, round(seeds * size))):
                stressorkit.risk_simulate(
                    folder / "data", patients=20_000, seed=seed, signal=False, notes=study != "lifetime"
                )
                results = stressorkit.risk_fit(
                    folder / "data", folder / "model", study=study, models=MODELS.get(study, ())
                ).results
                tested += [estimate(one.metrics["auroc", None]) for one in results.evaluations if one.is_own_horizon]
                held_out += [estimate(held.ranking(1000)["auroc", None]) for held in results.training.held_out.values()]
                if study == "lifetime":
                    ratios += odds_ratios_of(results)
            yield f"`{study}`", _against(tested, 0.5), _against(held_out, 0.5), _against(ratios, 1) if ratios else ""

    headings = ("Study", "Test AUROC", "Cross-validated or development AUROC", "Odds ratios")
    print_table("Without signal: the mean, and the intervals that miss chance", headings, rows())


def odds_ratios_of(results):
    """As the report prints them."""
    _, *tables = odds_ratios_section(Report(results), results.fitted.models[0].predictor).items
    return [
        [float(word.strip("()")) for word in row[3].split() if word != "to"] for table in tables for row in table.rows
    ]


def _against(estimates, chance):
    values, lows, highs = np.transpose(estimates)
    return f"{values.mean():.3f}; {np.count_nonzero((lows > chance) | (highs < chance))} of {len(values)}"
