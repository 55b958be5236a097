import spacy
from spacy.tokens import Doc, DocBin

from stressorkit.engines.spacy_component import mentions_of

TEXTS = ["😀 He lost his job.\r\nDenies SI/HI.", "", "Call if suicidal.", "She is homeless."]


def test_mentions_survive_processes_and_docbin(default):
    nlp = spacy.blank("en")
    nlp.add_pipe("stressorkit")
    stored = DocBin(docs=nlp.pipe(TEXTS, n_process=2, batch_size=2)).to_bytes()
    docs = list(DocBin().from_bytes(stored).get_docs(spacy.blank("en").vocab))
    assert [mentions_of(doc) for doc in docs] == list(default.pipe(TEXTS))
    span = docs[0].spans["stressorkit"][0]
    assert (span.text, span.label_, span.kb_id_, span.id_) == ("lost his job", "Financial", "C0425083", "positive")


def test_mentions_survive_joining_and_json(fast):
    nlp = spacy.blank("en")
    nlp.add_pipe("stressorkit", config={"fast": True})
    first, second = nlp.pipe(["He is homeless. ", "Well. Denies SI."])
    assert mentions_of(Doc(spacy.blank("en").vocab).from_json(second.to_json())) == fast(second.text)
    joined = Doc.from_docs([first, second])
    found = [(joined.text[m.start : m.end], m.assertion, m.sentence) for m in mentions_of(joined)]
    assert found == [("homeless", "positive", "He is homeless."), ("SI", "negated", "Denies SI.")]


def test_a_saved_pipeline_carries_its_files(write, tmp_path):
    ignore, nlp = write("skip.txt", TEXTS[2]), spacy.blank("en")
    nlp.add_pipe("stressorkit", config={"fast": True, "ignore": str(ignore)})
    nlp.to_disk(tmp_path / "pipeline")
    ignore.unlink()
    spacy.load(tmp_path / "pipeline").to_disk(tmp_path / "pipeline/../pipeline")
    assert [len(doc.spans["stressorkit"]) for doc in spacy.load(tmp_path / "pipeline").pipe(TEXTS)] == [2, 0, 0, 1]
