"""The importance of single CUIs, which LSA hides from the models themselves."""

from dataclasses import dataclass

import numpy as np

from stressorkit.compiled import Array
from stressorkit.risk.features.block import lookback
from stressorkit.risk.features.concepts import ConceptPeriods, concepts_in
from stressorkit.risk.records import Records
from stressorkit.risk.sample import Sample

BOOTSTRAPS = 100
_TREES_EACH = 4
_ROWS_EACH = 3000


@dataclass(frozen=True)
class CuiImportances:
    """Each CUI's mean decrease in impurity, in every bootstrap of the patients."""

    cuis: list[str]
    replicates: Array  # [bootstrap, CUI]


def cui_importances(block: ConceptPeriods, records: Records, sample: Sample, seed: int) -> CuiImportances:
    """Per bootstrap of the patients, the mean decrease in impurity in a small forest on TF-IDF totals."""
    from sklearn.ensemble import RandomForestClassifier

    events = concepts_in(records)
    weighted = block.space.weighted(events, *lookback(events, sample.rows, block.days))
    rng = np.random.default_rng(seed)
    patients, patient_of = np.unique(sample.rows.patient, return_inverse=True)
    importances = []
    for replicate in range(BOOTSTRAPS):
        drawn = np.bincount(rng.integers(0, len(patients), len(patients)), minlength=len(patients))[patient_of]
        rows = rng.permutation(np.repeat(np.arange(len(drawn)), drawn))[:_ROWS_EACH]
        forest = RandomForestClassifier(_TREES_EACH, min_samples_leaf=16, random_state=seed + replicate)
        importances.append(forest.fit(weighted[rows], sample.labels[rows]).feature_importances_)
    return CuiImportances(block.space.cuis, np.array(importances))
