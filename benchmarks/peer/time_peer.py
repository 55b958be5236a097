"""Print medspaCy's seconds on a JSON Lines file of notes, start-up excluded. Runs in its own environment."""

import json
import sys
import time
from pathlib import Path

from medspacy_peer import build, mentions

texts = [json.loads(line)["text"] for line in Path(sys.argv[1]).read_text("utf-8").split("\n") if line]
nlp = build(tuned=False)
nlp("Denies suicidal ideation.")
started = time.perf_counter()
for doc in nlp.pipe(texts):
    list(mentions(nlp, doc))
print(time.perf_counter() - started)
