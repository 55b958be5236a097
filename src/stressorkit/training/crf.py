"""Training the CRFs with crfsuite, and folding their weights into the decoder's table."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from stressorkit.compiled import Array
from stressorkit.keys import KeyTable
from stressorkit.mention import STRESSOR, SUICIDE
from stressorkit.progress import Progress, quiet
from stressorkit.recognize.crf import START, STEEPEST, TAGGED, Crf
from stressorkit.recognize.features import LEXICON, REACH, WINDOW, WORD, Channel, channels
from stressorkit.recognize.spans import BEGIN, INSIDE, OUTSIDE, TAGS
from stressorkit.recognize.vectors import SignVectors
from stressorkit.settings import REWEIGHTING, Settings
from stressorkit.text.batch import Batch
from stressorkit.training.examples import Example

if TYPE_CHECKING:
    from sklearn_crfsuite import CRF

Sentence = list[list[str]]
_RAREST = 2  # a key seen once teaches nothing that carries over
# Suicide mentions have few words of their own, so most sentences without one add only time.
_PLAIN_SHARE_FOR_SUICIDE = 0.25


class CrfTrainer:
    """Spells the features of the examples as crfsuite's attributes, and fits one CRF per category."""

    def __init__(self, examples: Sequence[Example], settings: Settings, vectors: SignVectors | None) -> None:
        self._examples, self._settings, self._vectors = examples, settings, vectors
        seen, rows = KeyTable(), [np.empty(0, np.int32)]
        for example in examples:
            rows += [seen.add(keys[keys != 0]) for _, keys in self._channels(example.batch)]
        self._known = KeyTable(seen.keys()[np.bincount(np.concatenate(rows), minlength=seen.size) >= _RAREST])
        self._names = np.array([str(number) for number in range(self._known.size * len(WINDOW))], object)

    def _channels(self, batch: Batch) -> Iterator[tuple[Channel, Array]]:
        for channel in channels(batch, self._settings.stages, self._vectors):
            yield channel, channel.token_keys(batch)

    def attributes(self, batch: Batch, chosen: Array, rng: np.random.Generator | None = None) -> Iterator[Sentence]:
        """The attributes of the flagged sentences. With ``rng``, some lexicon matches and words are hidden."""
        sentence_of, count = batch.sentences.of_token, len(batch.tokens)
        hidden = {}
        if rng:
            hidden[LEXICON] = (rng.random(len(batch.sentences)) < self._settings.hide_lexicons)[sentence_of]
            hidden[WORD] = rng.random(count) < self._settings.hide_words
        tokens = np.flatnonzero(chosen[sentence_of])
        seen_from = {offset: np.clip(tokens + offset, 0, count - 1) for offset in WINDOW}
        in_sentence = {o: (at == tokens + o) & (sentence_of[at] == sentence_of[tokens]) for o, at in seen_from.items()}
        columns = [np.full(len(tokens), -1, np.int32)]
        for channel, keys in self._channels(batch):
            rows = self._known.find(keys)
            if channel.reveals in hidden:
                rows[hidden[channel.reveals]] = -1
            for offset in channel.offsets:
                numbers = rows[seen_from[offset]] * len(WINDOW) + offset + REACH
                columns.append(np.where(in_sentence[offset], numbers, -1))
        numbers = np.stack(columns, axis=1)
        names = iter(self._names[numbers[numbers >= 0]].tolist())
        per_token = (list(itertools.islice(names, size)) for size in (numbers >= 0).sum(axis=1).tolist())
        return (list(itertools.islice(per_token, size)) for size in np.diff(batch.sentences.bounds)[chosen].tolist())

    def fit(self, category: str, progress: Progress = quiet) -> "CRF | None":
        """The fitted CRF, or None if the examples hold no mention of the category."""
        from pycrfsuite import Trainer
        from sklearn_crfsuite import CRF

        class ReportingTrainer(Trainer):
            def message(self, message: str) -> None:
                if self.logparser.feed(message) == "iteration":
                    progress(f"Fitting the {category} CRF", self.logparser.last_iteration["num"], settings.iterations)

        if not any(example.spans.within(category).any() for example in self._examples):
            return None
        settings = self._settings
        for_features, for_tags = itertools.tee(self._sequences(category))
        crf = CRF(
            c1=settings.c1,
            c2=settings.c2,
            max_iterations=settings.iterations,
            all_possible_transitions=True,
            trainer_cls=ReportingTrainer,
        )
        progress(f"Fitting the {category} CRF", 0, settings.iterations)
        return crf.fit((features for features, _ in for_features), (tags for _, tags in for_tags))

    def _sequences(self, category: str) -> Iterator[tuple[Sentence | list[dict[str, int]], list[str]]]:
        rng, weight = np.random.default_rng(self._settings.seed), self._weight() if category == STRESSOR else 1
        scale = weight if self._settings.scale_features else 1
        for example in self._examples:
            batch, tags = example.batch, example.tags(category)
            holds_mention = batch.sentences.any(tags != OUTSIDE)
            chosen = np.ones(len(batch.sentences), np.bool_)
            if category == SUICIDE:
                has_term = batch.sentences.any(batch.layers[SUICIDE].kinds > 0)
                chosen = holds_mention | has_term | (rng.random(len(chosen)) < _PLAIN_SHARE_FOR_SUICIDE)
            for flags in [chosen, *[holds_mention] * (weight // scale - 1)]:
                for sentence, features in zip(np.flatnonzero(flags), self.attributes(batch, flags, rng), strict=True):
                    names = [TAGS[tag] for tag in tags[slice(*batch.sentences.bounds[sentence : sentence + 2])]]
                    if scale > 1 and holds_mention[sentence]:
                        yield [dict.fromkeys(token, scale) for token in features], names
                    else:
                        yield features, names

    def _weight(self) -> int:
        if REWEIGHTING not in self._settings.stages:
            return 1
        holding = np.concatenate([one.batch.sentences.any(one.tags(STRESSOR) != OUTSIDE) for one in self._examples])
        return max(1, min(self._settings.weight, round(1 / holding.mean())))

    def fold(self, fitted: Mapping[str, "CRF | None"]) -> Crf:
        weights = np.zeros((self._known.size * len(WINDOW), len(TAGGED), len(TAGS)))
        transitions = np.zeros((len(TAGGED), START + 1, len(TAGS)))
        for index, category in enumerate(TAGGED):
            crf = fitted[category]
            for (attribute, tag), weight in crf.state_features_.items() if crf else ():
                weights[int(attribute), index, TAGS.index(tag)] = weight
            for (before, tag), weight in crf.transition_features_.items() if crf else ():
                transitions[index, TAGS.index(before), TAGS.index(tag)] = weight
            for tag in (BEGIN, INSIDE):
                if not crf or TAGS[tag] not in crf.classes_:  # crfsuite never gives a tag that it has not seen
                    transitions[index, :, tag] = -2 * STEEPEST
        relative = (weights[..., BEGIN:] - weights[..., :BEGIN]).reshape(-1, len(WINDOW), len(TAGGED), 2)
        used = relative.any(axis=(1, 2, 3))
        return Crf(self._known.keys()[used], relative[used].astype(np.float32), transitions)
