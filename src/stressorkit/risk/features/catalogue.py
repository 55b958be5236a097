"""The blocks by name: what each needs, and how it is fitted."""

from collections.abc import Callable, Iterable

from stressorkit.formats import codes
from stressorkit.risk.features.answers import ChartAnswers
from stressorkit.risk.features.block import Block, Scaled
from stressorkit.risk.features.concepts import ConceptPeriods, ConceptSpace
from stressorkit.risk.features.structured import Structured
from stressorkit.risk.features.tables import ExtraTable
from stressorkit.risk.features.text import StressorTypes, Terms, Topics
from stressorkit.risk.records import Records, Rows
from stressorkit.risk.study import Study

ANSWERS = "answers"
HISTORY = "history"
FROM_CUIS = ("totals", "windows", "epochs")
FROM_TEXT = ("terms", "topics")
FROM_MENTIONS = (*FROM_CUIS, "stressors")
BLOCKS = ("structured", *FROM_CUIS, *FROM_TEXT, "stressors", ANSWERS, HISTORY)
# What a stored model may hold of blocks.
BLOCK_CLASSES = (
    Scaled,
    Structured,
    ConceptSpace,
    ConceptPeriods,
    Terms,
    Topics,
    StressorTypes,
    ChartAnswers,
    ExtraTable,
)


def lack_of(name: str, records: Records, study: Study) -> str | None:
    """What the records lack for a block, if anything."""
    if name in study.tables:
        return None if name in records.tables else f"the table '{name}'"
    if name == ANSWERS and records.answers is None:
        return "notes, or a run of them"
    if name in FROM_TEXT and records.texts is None:
        return "the text of notes"
    if name in FROM_MENTIONS and records.concepts is None:
        return "notes"
    if name == "stressors" and records.concepts:
        has_types = any(code.startswith(codes.STRESSOR) for code in records.concepts.codes)
        return None if has_types else "notes with stressor types"
    return None


def days_of_notes(blocks: Iterable[str], study: Study) -> int | None:
    """How long before care began a note can matter to the blocks. None stands for any time."""
    blocks = set(blocks) - set(study.tables)
    if ANSWERS in blocks:
        return None
    rules = study.features
    return max(rules.lookback_days, rules.text_lookback_days) if blocks & set(FROM_CUIS) else rules.text_lookback_days


def fit_blocks(names: Iterable[str], records: Records, rows: Rows, study: Study) -> dict[str, Block]:
    """Those of the named blocks that the training rows give any feature for."""
    names = list(names)
    rules = study.features
    seed = study.training.seed
    space = ConceptSpace.fit(records, rows, rules, seed) if set(names) & set(FROM_CUIS) else None
    fitters: dict[str, Callable[[], Block]] = {
        "structured": lambda: Structured.fit(records, rows, rules),
        HISTORY: lambda: Structured.fit(records, rows, rules, whole_record=True),
        "terms": lambda: Terms.fit(records, rows, rules),
        "topics": lambda: Topics.fit(records, rows, rules, seed),
        "stressors": lambda: StressorTypes.fit(records, rules),
        ANSWERS: lambda: ChartAnswers.fit(records),
    }
    blocks: dict[str, Block] = {}
    for name in names:
        if name in FROM_CUIS:
            if space:
                blocks[name] = ConceptPeriods.of(space, name, rules)
            continue
        is_table = name in study.tables
        block: Block = ExtraTable.fit(records, rows, name, study.tables[name]) if is_table else fitters[name]()
        if block.names:
            blocks[name] = Scaled.fit(block, records, rows, rules.scaling)
    return blocks
