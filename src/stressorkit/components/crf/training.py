"""Training the CRFs with crfsuite, and folding their weights into the decoder's table."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from stressorkit.compiled import Array
from stressorkit.components.crf.attributes import attribute_numbers
from stressorkit.components.crf.component import Crf
from stressorkit.components.crf.decoder import START, STEEPEST
from stressorkit.components.crf.features import WINDOW, Evidence, channels
from stressorkit.components.examples import Example, sentences_to_tag
from stressorkit.components.spans import TAG_NAMES, Tag
from stressorkit.keys import NO_KEY, KeyTable
from stressorkit.mention import STRESSOR, SUICIDE
from stressorkit.progress import Progress, part_of, quiet
from stressorkit.settings import REWEIGHTING, Settings
from stressorkit.text.batch import Batch

if TYPE_CHECKING:
    from sklearn_crfsuite import CRF

Attributes = list[list[str]]  # of each token of a sentence
_RAREST = 2  # a key seen once teaches nothing that carries over
# Where a lexicon holds nearly all of a category's words, most sentences without one add only time.
_PLAIN_SHARE = 0.25


class _Sequence(NamedTuple):
    attributes: Attributes | list[dict[str, int]]
    tags: list[str]


def fit_crf(examples: Sequence[Example], settings: Settings, progress: Progress = quiet) -> Crf:
    """A CRF for stressors, for suicide mentions, and for each other category that the examples have mentions of."""
    trainer = CrfTrainer(examples, settings)
    used = {STRESSOR, SUICIDE, *(mention.category for example in examples for mention in example.mentions)}
    categories = [name for name in examples[0].batch.schema.findings if name in used]
    fitted = {}
    for index, category in enumerate(categories):
        fitted[category] = trainer.fit(
            category, part_of(progress, index / len(categories), (index + 1) / len(categories))
        )
    return trainer.fold(fitted)


class CrfTrainer:
    """Spells the features of the examples as crfsuite's attributes, and fits one CRF per category."""

    def __init__(self, examples: Sequence[Example], settings: Settings) -> None:
        self._examples = examples
        self._settings = settings
        seen = KeyTable()
        rows = []
        for batch in (example.batch for example in examples):
            for channel in channels(batch, settings.stages):
                keys = channel.token_keys(batch)
                rows.append(seen.add(keys[keys != NO_KEY]))
        counts = np.bincount(np.concatenate([np.empty(0, np.int32), *rows]), minlength=seen.size)
        self._known = KeyTable(seen.keys()[counts >= _RAREST])
        # An attribute is named by its number: that of its key, and then of its offset.
        self._names = np.array([str(number) for number in range(self._known.size * len(WINDOW))], object)

    def attributes(self, batch: Batch, chosen: Array, rng: np.random.Generator | None = None) -> Iterator[Attributes]:
        """The attributes of the flagged sentences. With ``rng``, some lexicon matches and words are hidden."""
        hidden = {}
        if rng:
            of_sentence = rng.random(len(batch.sentences)) < self._settings.hide_lexicons
            hidden[Evidence.LEXICON] = of_sentence[batch.sentences.of_token]
            hidden[Evidence.WORD] = rng.random(len(batch.tokens)) < self._settings.hide_words
        tokens = np.flatnonzero(chosen[batch.sentences.of_token])
        numbers = attribute_numbers(batch, tokens, self._known, self._settings.stages, hidden)
        is_set = numbers >= 0
        names = iter(self._names[numbers[is_set]].tolist())
        per_token = (list(itertools.islice(names, count)) for count in is_set.sum(axis=1).tolist())
        lengths = np.diff(batch.sentences.bounds)[chosen].tolist()
        return (list(itertools.islice(per_token, length)) for length in lengths)

    def fit(self, category: str, progress: Progress = quiet) -> "CRF | None":
        """The fitted CRF, or None if the examples hold no mention of the category."""
        from pycrfsuite import Trainer
        from sklearn_crfsuite import CRF

        if not any(example.spans.within(category).any() for example in self._examples):
            return None
        settings = self._settings
        step = f"Fitting the {category} CRF"

        class ReportingTrainer(Trainer):
            def message(self, message: str) -> None:
                if self.logparser.feed(message) == "iteration":
                    progress(step, self.logparser.last_iteration["num"], settings.iterations)

        crf = CRF(
            c1=settings.c1,
            c2=settings.c2,
            max_iterations=settings.iterations,
            all_possible_transitions=True,
            trainer_cls=ReportingTrainer,
        )
        progress(step, 0, settings.iterations)
        for_attributes, for_tags = itertools.tee(self._sequences(category))
        return crf.fit((sequence.attributes for sequence in for_attributes), (sequence.tags for sequence in for_tags))

    def _sequences(self, category: str) -> Iterator[_Sequence]:
        rng = np.random.default_rng(self._settings.seed)
        weight = self._stressor_weight() if category == STRESSOR else 1
        scale = weight if self._settings.scale_features else 1
        repeats = weight // scale - 1
        usable = sentences_to_tag(self._examples, category, self._settings.seed)
        has_lexicon = self._examples[0].batch.schema.categories[category].lexicon is not None
        for example, chosen in zip(self._examples, usable, strict=True):
            batch = example.batch
            tags = example.tags(category)
            holds_mention = batch.sentences.any(tags != Tag.OUTSIDE)
            if has_lexicon and category != STRESSOR:
                has_term = batch.sentences.any(batch.layers[category].kinds > 0)
                chosen = chosen & (holds_mention | has_term | (rng.random(len(chosen)) < _PLAIN_SHARE))
            for flags in [chosen, *[holds_mention] * repeats]:
                for sentence, attributes in zip(np.flatnonzero(flags), self.attributes(batch, flags, rng), strict=True):
                    first, stop = batch.sentences.bounds[sentence : sentence + 2]
                    names = [TAG_NAMES[tag] for tag in tags[first:stop]]
                    if scale > 1 and holds_mention[sentence]:
                        yield _Sequence([dict.fromkeys(token, scale) for token in attributes], names)
                    else:
                        yield _Sequence(attributes, names)

    def _stressor_weight(self) -> int:
        """How much more a sentence with a stressor counts: as set, up to the corpus's own ratio."""
        if REWEIGHTING not in self._settings.stages:
            return 1
        holding = [example.batch.sentences.any(example.tags(STRESSOR) != Tag.OUTSIDE) for example in self._examples]
        return max(1, min(self._settings.weight, round(1 / np.concatenate(holding).mean())))

    def fold(self, fitted: Mapping[str, "CRF | None"]) -> Crf:
        """Put the weights of each category's CRF into one table."""
        weights = np.zeros((len(self._names), len(fitted), len(TAG_NAMES)))
        transitions = np.zeros((len(fitted), START + 1, len(TAG_NAMES)))
        for index, crf in enumerate(fitted.values()):
            if crf:
                for (attribute, tag), weight in crf.state_features_.items():
                    weights[int(attribute), index, TAG_NAMES.index(tag)] = weight
                for (before, tag), weight in crf.transition_features_.items():
                    transitions[index, TAG_NAMES.index(before), TAG_NAMES.index(tag)] = weight
            for tag in (Tag.BEGIN, Tag.INSIDE):
                if not crf or TAG_NAMES[tag] not in crf.classes_:  # crfsuite never gives a tag that it has not seen
                    transitions[index, :, tag] = -2 * STEEPEST
        relative = weights[..., [Tag.BEGIN, Tag.INSIDE]] - weights[..., [Tag.OUTSIDE]]
        relative = relative.reshape(-1, len(WINDOW), len(fitted), 2)
        is_used = relative.any(axis=(1, 2, 3))
        return Crf(list(fitted), self._known.keys()[is_used], relative[is_used].astype(np.float32), transitions)
