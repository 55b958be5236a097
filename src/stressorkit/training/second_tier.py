"""Adapting the bundled encoder to a site's notes and labels."""

from collections.abc import Sequence
from dataclasses import replace

from stressorkit.components.encoder.component import Encoder
from stressorkit.components.encoder.examples import sentence_examples
from stressorkit.components.encoder.refit import refit_heads
from stressorkit.components.examples import examples_of
from stressorkit.components.logits import Heads
from stressorkit.mention import LabelledNote
from stressorkit.model import Model
from stressorkit.progress import Progress, quiet
from stressorkit.training.sources import digest_of


def with_second_tier(
    model: Model,
    encoder: Encoder | None,
    own: Sequence[LabelledNote],
    bundled: Sequence[LabelledNote],
    *,
    fine_tune: bool = False,
    progress: Progress = quiet,
) -> Model:
    """The model with the encoder, which first learns from the site's own notes if there are any."""
    if encoder is None or not any(note.text.strip() for note in own):
        return replace(model, encoder=encoder)
    seed = model.settings.seed
    heads = Heads.of(model.schema, model.crf.categories)
    own_examples = list(examples_of(own, model.language))
    per_example = sentence_examples([*own_examples, *examples_of(bundled, model.language)], heads, seed)
    site = [sentence for sentences in per_example[: len(own_examples)] for sentence in sentences]
    replayed = [sentence for sentences in per_example[len(own_examples) :] for sentence in sentences]

    if not fine_tune or list(heads) != list(encoder.heads):
        encoder = refit_heads(encoder, heads, site, replayed, seed, progress)
    if fine_tune:
        from stressorkit.components.encoder.pytorch.fine_tune import fine_tuned

        encoder = fine_tuned(encoder, site, replayed, digest_of([*bundled, *own]), seed, progress)
    return replace(model, encoder=encoder)
