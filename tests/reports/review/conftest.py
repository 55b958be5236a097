import pytest

import stressorkit


@pytest.fixture
def make_page(write, tmp_path):
    """A page of texts or note records. The run is made once, so a test can make its page again."""

    def make_page(notes=(), name="page.html", **options):
        if not (tmp_path / "run").exists():
            records = [note if isinstance(note, dict) else {"text": note} for note in notes]
            numbered = [{"note_id": f"<b>{index}"} | record for index, record in enumerate(records)]
            stressorkit.annotate(write("notes.jsonl", numbered), tmp_path / "run")
        (tmp_path / name).parent.mkdir(exist_ok=True)
        stressorkit.review(tmp_path / "run", tmp_path / name, **options)
        return tmp_path / name

    return make_page
