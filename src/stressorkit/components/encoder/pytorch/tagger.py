"""A transformer with one linear layer on top, and the loop that trains it."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from stressorkit.compiled import Array
from stressorkit.components.encoder.examples import UNLABELLED, SentenceExample
from stressorkit.components.encoder.passages import Passage, PieceSplitter
from stressorkit.components.logits import TAG, Heads
from stressorkit.components.spans import Tag
from stressorkit.progress import Progress

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
Loss = Callable[[Heads, Tensor, Tensor], Tensor]  # from logits and targets
_LABEL_WEIGHT = 0.5  # of the other heads, against the tags
_TEMPERATURE = 2.0


class Tagger(nn.Module):
    def __init__(self, backbone: Any, tokenizer: Any, heads: Heads) -> None:
        """``tokenizer`` is a ``tokenizers.Tokenizer``."""
        super().__init__()
        self.backbone = backbone
        if DEVICE == "cpu":  # where PyTorch's fused attention makes training half as long again
            backbone.set_attn_implementation("eager")
        self.tokenizer = tokenizer
        self.heads = heads
        self.output = nn.Linear(backbone.config.hidden_size, heads.width)
        tokenizer.no_padding()
        start, separator = tokenizer.encode("").ids

        def pieces(word: str) -> list[int]:
            return tokenizer.encode(f" {word}", add_special_tokens=False).ids or [separator]

        self.splitter = PieceSplitter(pieces, start, separator)
        self.to(DEVICE)

    @classmethod
    def pretrained(cls, name: str, heads: Heads, layers: int | None = None) -> "Tagger":
        """From a model hub's name or a folder, keeping only its first ``layers``."""
        from transformers import AutoModel, AutoTokenizer

        backbone = AutoModel.from_pretrained(name, add_pooling_layer=False, dtype=torch.float32)
        backbone.encoder.layer = backbone.encoder.layer[:layers]
        return cls(backbone, AutoTokenizer.from_pretrained(name).backend_tokenizer, heads)

    def inputs(self, passages: Sequence[Passage]) -> tuple[dict[str, Tensor], Tensor]:
        """The backbone's padded inputs, and the position in them of each word of the passages."""
        encoded = [self.splitter(passage) for passage in passages]
        lengths = np.array([len(ids) for ids, _ in encoded])
        mask = np.arange(-(-lengths.max() // 8) * 8) < lengths[:, None]
        padded = np.full(mask.shape, self.backbone.config.pad_token_id)
        padded[mask] = [piece for ids, _ in encoded for piece in ids]
        words = np.array([row * mask.shape[1] + at for row, (_, firsts) in enumerate(encoded) for at in firsts])
        ids, attended, positions = (torch.from_numpy(array).to(DEVICE) for array in (padded, mask, words))
        return {"input_ids": ids, "attention_mask": attended}, positions

    def forward(self, passages: Sequence[Passage]) -> Tensor:
        """The logits of all the passages' words, one after another."""
        inputs, words = self.inputs(passages)
        with half_precision():
            hidden = self.backbone(**inputs).last_hidden_state
        return self.output(hidden.flatten(0, 1)[words].float())

    @torch.no_grad()
    def predict(self, passages: Sequence[Passage]) -> list[Array]:
        """The logits of each passage's words."""
        self.eval()
        logits: dict[int, Array] = {}
        for chosen in batches_by_length(passages, 512 if DEVICE == "cuda" else 64):
            group = [passages[index] for index in chosen]
            logits.update(zip(chosen, per_passage(self(group).half().cpu().numpy(), group), strict=True))
        return [logits[index] for index in range(len(passages))]

    def fit(
        self,
        epochs: Sequence[Sequence[SentenceExample]],
        loss: Loss,
        *,
        rate: float,
        batch_size: int,
        rng: random.Random,
        progress: Progress,
    ) -> None:
        """Train on each epoch's sentences with AdamW, at a rate that rises briefly and then falls to zero."""
        steps = sum(math.ceil(len(sentences) / batch_size) for sentences in epochs)
        groups = [
            {"params": self.backbone.parameters(), "lr": rate},
            {"params": self.output.parameters(), "lr": 5 * rate},
        ]
        optimizer = torch.optim.AdamW(groups, weight_decay=0.01, fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda at: min(16 * (at + 1), steps - at) / steps)
        self.train()
        for sentences in epochs:
            passages = [sentence.passage for sentence in sentences]
            for chosen in batches_by_length(passages, batch_size, rng):
                progress("Fine-tuning", schedule.last_epoch, steps)
                targets = torch.from_numpy(np.concatenate([sentences[index].targets for index in chosen])).to(DEVICE)
                logits = self([passages[index] for index in chosen])
                (loss(self.heads, logits, targets) / len(chosen)).backward()
                nn.utils.clip_grad_norm_(self.parameters(), 1.0)
                optimizer.step()
                schedule.step()
                optimizer.zero_grad()


def half_precision() -> torch.autocast:
    """Compute in bfloat16 where the hardware is faster at it."""
    is_fast = DEVICE == "cuda" or bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast(DEVICE, torch.bfloat16, enabled=is_fast)


def per_passage(rows: Array, passages: Sequence[Passage]) -> list[Array]:
    """Split a row per word into those of each passage."""
    return np.split(rows, np.cumsum([len(passage.words) for passage in passages])[:-1])


def batches_by_length(passages: Sequence[Passage], size: int, rng: random.Random | None = None) -> Iterator[list[int]]:
    """Batches of passages of about one length, which waste little padding; with ``rng``, shuffled."""
    lengths = [len(passage.words) * (rng.uniform(0.6, 1.4) if rng else 1) for passage in passages]
    order = sorted(range(len(passages)), key=lengths.__getitem__)
    starts = list(range(0, len(order), size))
    if rng:
        rng.shuffle(starts)
    return (order[start : start + size] for start in starts)


def label_loss(heads: Heads, logits: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy to the corpus's labels."""
    losses = []
    for head, labels in zip(heads, targets.long().T, strict=True):
        loss = nn.functional.cross_entropy(
            logits[:, heads.columns(head)], labels, ignore_index=UNLABELLED, reduction="sum"
        )
        losses.append(loss if head.name == TAG else _LABEL_WEIGHT * loss)
    return torch.stack(losses).sum()


def imitation_loss(heads: Heads, logits: Tensor, teacher: Tensor) -> Tensor:
    """Cross-entropy to a teacher's softened logits, where they are not NaN.

    A word's labels count as far as it is in a mention.
    """
    tag_logits = {head.category: teacher[:, heads.columns(head)].float() for head in heads if head.name == TAG}
    presence = {category: 1 - values.softmax(dim=1)[:, Tag.OUTSIDE] for category, values in tag_logits.items()}
    losses = []
    for head in heads:
        columns = heads.columns(head)
        wanted = (teacher[:, columns].float() / _TEMPERATURE).softmax(dim=1)
        if head.name != TAG:
            wanted = wanted * _LABEL_WEIGHT * presence[head.category][:, None]
        losses.append(-(wanted.nan_to_num() * (logits[:, columns] / _TEMPERATURE).log_softmax(dim=1)).sum())
    return torch.stack(losses).sum() * _TEMPERATURE
