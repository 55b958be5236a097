"""Static word vectors distilled from a sentence encoder, so that they know general English. Needs PyTorch."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np

from stressorkit.text.vectors import SignVectors

_DIMENSIONS = 48
_RAREST = 3  # a rarer word of the corpus may be a misspelling, which must stay unknown to be corrected


def distil_vectors(encoder_name: str, texts: Iterable[str], terms: Iterable[str]) -> SignVectors:
    """Encode each word of the encoder, the texts and the terms alone, and keep the main components."""
    import torch
    from sklearn.decomposition import PCA
    from transformers import AutoModel, AutoTokenizer

    tokenizer, network = AutoTokenizer.from_pretrained(encoder_name), AutoModel.from_pretrained(encoder_name).eval()
    counts = Counter(word for text in texts for word in re.findall("[a-z]+", text.lower()))
    words = {word for word, count in counts.items() if count >= _RAREST}
    words |= set(re.findall("[a-z]+", " ".join(terms).lower()))
    words |= {word for word in tokenizer.get_vocab() if re.fullmatch("[a-z]+", word)}
    ordered, rows = sorted(words, key=lambda word: (len(word), word)), []
    with torch.inference_mode():
        for start in range(0, len(ordered), 512):
            inputs = tokenizer(ordered[start : start + 512], padding=True, return_tensors="pt")
            summed = (network(**inputs).last_hidden_state * inputs["attention_mask"][..., None]).sum(dim=1)
            rows.append(torch.nn.functional.normalize(summed).numpy())
    vectors = np.vstack(rows)
    # The components are those of the words that notes use, not of the encoder's many names and places.
    components = PCA(_DIMENSIONS, random_state=0).fit(vectors[[counts[word] > 0 for word in ordered]])
    return SignVectors.binarize(ordered, components.transform(vectors))
