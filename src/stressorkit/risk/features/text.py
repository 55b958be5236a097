"""The notes of a stay and the year before: their terms, their topics and their stressor types."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from stressorkit.compiled import Array, jit
from stressorkit.formats import codes
from stressorkit.formats.migrations.format_1 import format_1_schema
from stressorkit.mention import STRESSOR
from stressorkit.risk.features.block import LEAST_PATIENTS, commonest
from stressorkit.risk.features.concepts import concepts_in
from stressorkit.risk.records import Records, Rows, patient_days
from stressorkit.risk.study import FeatureRules
from stressorkit.schema import bundled_schema

_WORD = r"\b[^\W\d_]{2,}\b"  # numbers are left out, since they may be dates or ids
_MOST_DOCUMENTS = 5000
_TOPIC_WORDS = 4  # that name a topic
_FOLD_IN_STEPS = 20


def _counts(records: Records, rows: Rows, days: int, **settings: Any) -> tuple[csr_array, list[str]]:
    """Per row, the counts of the terms of its notes. Each note is read once, however many rows share it."""
    from sklearn.feature_extraction.text import CountVectorizer

    assert records.texts is not None
    noted = records.texts["patient_day"].to_numpy()
    first = np.searchsorted(noted, patient_days(rows.patient, rows.start - days))
    sizes = np.searchsorted(noted, patient_days(rows.patient, rows.day), side="right") - first
    bounds = np.append(0, np.cumsum(sizes))
    used, column = np.unique(np.arange(bounds[-1]) + np.repeat(first - bounds[:-1], sizes), return_inverse=True)
    vectorizer = CountVectorizer(token_pattern=_WORD, dtype=np.float32, **settings)
    try:
        per_note = vectorizer.fit_transform(records.texts["text"].gather(used))
    except ValueError:  # the notes hold no term that is common enough
        return csr_array((len(rows), 0), dtype=np.float32), []
    owned = csr_array((np.ones(len(column), np.float32), column, bounds), shape=(len(rows), len(used)))
    return csr_array(owned @ per_note).sorted_indices(), vectorizer.get_feature_names_out().tolist()


def _vocabulary(records: Records, rows: Rows, rules: FeatureRules, **settings: Any) -> tuple[csr_array, list[str]]:
    step = math.ceil(len(rows) / _MOST_DOCUMENTS)
    rows = rows[::step]
    counts, terms = _counts(records, rows, rules.text_lookback_days, min_df=LEAST_PATIENTS, **settings)
    kept = commonest(counts, rows.patient, rules.most_terms)
    return counts[:, kept], [terms[column] for column in kept]


@dataclass(frozen=True)
class Terms:
    """Whether each common term of one to three words occurs."""

    terms: list[str]
    days: int

    @classmethod
    def fit(cls, records: Records, rows: Rows, rules: FeatureRules) -> "Terms":
        """Choose the terms that the most patients have in their notes."""
        return cls(_vocabulary(records, rows, rules, ngram_range=(1, 3))[1], rules.text_lookback_days)

    @property
    def names(self) -> list[str]:
        return [f"term: {term}" for term in self.terms]

    def transform(self, records: Records, rows: Rows) -> Array:
        return _counts(records, rows, self.days, vocabulary=self.terms, ngram_range=(1, 3))[0].sign().toarray()


@dataclass(frozen=True)
class Topics:
    """Each LDA topic's share of the words."""

    words: list[str]
    chances: Array  # [word, topic]
    days: int

    @classmethod
    def fit(cls, records: Records, rows: Rows, rules: FeatureRules, seed: int) -> "Topics":
        """Learn the topics from the common words; without any such word, there are none."""
        from gensim.matutils import Sparse2Corpus
        from gensim.models import LdaModel

        counts, words = _vocabulary(records, rows, rules, stop_words="english")
        if not words:
            return cls([], np.zeros((0, 0), np.float32), rules.text_lookback_days)
        corpus = list(Sparse2Corpus(counts.T))
        settings = {"chunksize": 250, "passes": 2, "eval_every": None}
        model = LdaModel(corpus, rules.topics, dict(enumerate(words)), random_state=seed, dtype=np.float64, **settings)
        return cls(words, np.ascontiguousarray(model.get_topics().T, np.float32), rules.text_lookback_days)

    @property
    def names(self) -> list[str]:
        """Each topic's number and its likeliest words."""
        tops = np.argsort(-self.chances, axis=0, kind="stable")[:_TOPIC_WORDS].T
        return [f"topic {number}: {', '.join(self.words[at] for at in top)}" for number, top in enumerate(tops, 1)]

    def transform(self, records: Records, rows: Rows) -> Array:
        counts = _counts(records, rows, self.days, vocabulary=self.words)[0]
        return _fold_in(counts.indptr, counts.indices, counts.data, self.chances)


@jit
def _fold_in(bounds: Array, words: Array, counts: Array, chances: Array) -> Array:
    """EM from even shares. gensim's own inference starts at random, so a row's result would depend on its batch."""
    shares = np.zeros((len(bounds) - 1, chances.shape[1]), np.float32)
    for row in range(len(shares)):
        current = np.ones(chances.shape[1], np.float32)
        for _ in range(_FOLD_IN_STEPS if bounds[row + 1] > bounds[row] else 0):
            gain = np.zeros(len(current), np.float32)
            for cell in range(bounds[row], bounds[row + 1]):
                of_word = chances[words[cell]]
                weight = counts[cell] / (np.dot(of_word, current) + np.float32(1e-20))
                for topic in range(len(gain)):
                    gain[topic] += weight * of_word[topic]
            current = current * gain
            current = np.maximum(current / current.sum(), np.float32(1e-9))
            shares[row] = current
    return shares


@dataclass(frozen=True)
class StressorTypes:
    """Whether each type has a positive mention."""

    days: int
    # Risk models of format 1 did not store their types.
    types: list[str] = field(default_factory=lambda: format_1_schema().types_of(STRESSOR))

    @classmethod
    def fit(cls, records: Records, rules: FeatureRules) -> "StressorTypes":
        """The bundled types, and any of a site's own that its notes hold."""
        prefix = f"{codes.STRESSOR}/"
        found = sorted(code.removeprefix(prefix) for code in concepts_in(records).codes if code.startswith(prefix))
        return cls(rules.text_lookback_days, list(dict.fromkeys([*bundled_schema().exposures().values(), *found])))

    @property
    def names(self) -> list[str]:
        return [f"{codes.STRESSOR}/{name}" for name in self.types]

    def transform(self, records: Records, rows: Rows) -> Array:
        events = concepts_in(records)
        window = events.between(rows.patient, rows.start - self.days, rows.day)
        return events.counts(*window, events.columns_of(self.names), len(self.names)).sign().toarray()
