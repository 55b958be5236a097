"""medspaCy 1.3.1 as a baseline for suicide and stressor mentions.

    python medspacy_peer.py notes.jsonl out.jsonl [--tuned]

shipped: our term list (medspaCy has none) with medspaCy's own ConText and section rules.
tuned:   plus extra rules, fitted to data/cases.jsonl.
"""

import argparse
import json
import re

import medspacy
from medspacy.context import ConTextRule
from medspacy.ner import TargetRule
from medspacy.section_detection import SectionRule
from spacy.language import Language

SELF = r"(?:my|your|him|her|them)sel(?:f|ves)"
SUICIDE = [
    r"suicid(?:e|es|al|ality)(?: (?:ideations?|thoughts?|attempts?|gestures?|behaviou?rs?|plans?|intent))?",
    r"(?:attempted|committed|completed|died by) suicide",
    r"(?-i:SI|SA|SIB|NSSI|OD)",
    r"overdos(?:e|es|ed|ing)",
    r"self[-\s]*(?:harm(?:ing)?|injur(?:y|ious)|mutilation|inflicted)",
    r"cutting",
    rf"(?:kill|harm|hurt|cut|hang|shoot)(?:s|ed|ing)? {SELF}",
    rf"(?:hung|shot) {SELF}",
    r"(?:end(?:s|ed|ing)?|tak(?:e|es|ing)|took) (?:my|your|his|her|their) (?:own )?life",
    r"(?:want|wish)(?:s|es|ed|ing)? to (?:die|be dead)",
    r"better off dead",
    r"death wish",
    r"thoughts of (?:death|dying)",
]
STRESSOR = {
    "Abuse": r"abus(?:e|ed|ive)|bull(?:y|ied|ying)|assault(?:ed)?|raped?|molest(?:ed|ation)|domestic violence|neglect(?:ed)?|harass(?:ed|ment)|(?-i:DV|IPV)",
    "Emotional": r"divorc(?:e|ed|ing)|break[-\s]?up|broke up|separat(?:ion|ed)|infidelity|affair|(?:marital|relationship) (?:conflict|problems?|issues?|discord|strain)",
    "Relation": r"conflicts?|arguments?|estrange(?:d|ment)|interpersonal (?:problems?|issues?|difficult(?:y|ies))",
    "Trauma": r"traumas?|traumatic",
    "Financial": r"financial(?: (?:problems?|strain|stress(?:ors?)?|difficult(?:y|ies)))?|finances|debts?|bills|bankruptcy|foreclosure|unemploy(?:ed|ment)|laid off|job loss|lost (?:his|her|their) job",
    "Death": r"died|deaths?|passed away|grie(?:f|ving)|bereavement|loss(?:es)?|widowed",
    "Health": r"cancer|surgery|chronic pain|(?:health|medical) (?:problems?|issues?|concerns?)|stroke|dementia",
    "Caring_for": r"caregiv(?:er|ing)|caretak(?:er|ing)|caring for|custody",
    "Baby_birth": r"pregnan(?:t|cy)|miscarriages?|delivery|stillbirth|abortion|postpartum|infertility",
    "Homeless": r"homeless(?:ness)?|evict(?:ed|ion)|unhoused|housing (?:instability|insecurity)",
    "Pressure": r"pressures?|(?:work|job|school|academic) stress(?:ors?)?|grades|workload",
    "Transition": r"transitions?|moved|relocat(?:ed|ion)|retire(?:d|ment)",
    "War": r"combat|deploy(?:ed|ments?)|war",
    "Other": r"stress(?:ors?|ful|ed)?|legal (?:problems?|issues?)",
}
TUNED_SUICIDE = [r"su[ic]{1,4}d(?:e|al)(?: ideation)?", r"wish(?:ed|es)? (?:you|he|she|I|they) (?:were|was) dead"]
TUNED_STRESSOR = {"Financial": r"behind on (?:rent|mortgage|payments)", "Emotional": r"divorse"}
# Longer than the term inside them, so they win the overlap; never written out.
IGNORE = [
    r"SI joints?",
    r"SA nod(?:e|al)",
    r"(?:gtts?|drops?|mg) OD",
    r"(?:career|political|social) suicide",
    r"suicide (?:prevention|hotline|lifeline|crisis line)",
    r"cutting (?:back|down)",
    r"stress (?:test|fracture)s?",
    r"blood pressure",
    r"(?:weight|hair|hearing|memory) loss",
    r"(?:substance|alcohol|drug|etoh|polysubstance) abuse",
    r"(?:head|blunt) trauma",
    r"home delivery",
    r"transition from (?:oral|PO|IV)",
]
KIN = (
    "mother father mom dad parent parents brother sister sibling son daughter husband wife spouse partner boyfriend "
    "girlfriend uncle aunt cousin grandmother grandfather niece nephew friend roommate coworker neighbor"
).split()
NEG, FAM, HYP, POS, HIS = "NEGATED_EXISTENCE", "FAMILY", "HYPOTHETICAL", "POSSIBLE_EXISTENCE", "HISTORICAL"


def _rx(parts):
    return r"\b(?:" + "|".join(parts).replace(" ", r"\s+") + r")\b"


def _context_rules():
    def many(phrases, category, direction, **kw):
        return [ConTextRule(p, category, direction=direction, **kw) for p in phrases.split("|")]

    def any_of(words):
        return {"LOWER": {"IN": words.split()}}

    rules = many("never|deneis|neither|nor|is negative for|was negative for", NEG, "FORWARD")
    rules += many("absent|was denied|were denied|is denied|not present", NEG, "BACKWARD", max_scope=4)
    rules += [
        ConTextRule(
            "form answer no",
            NEG,
            direction="BACKWARD",
            max_scope=15,
            pattern=[any_of(": ?"), any_of("no none denies denied never negative")],
        ),
        ConTextRule(": not at all", NEG, direction="BACKWARD"),
        ConTextRule("empty box", NEG, direction="FORWARD", max_scope=3, pattern=r"\[\s*\]"),
        ConTextRule("ticked box", "TERMINATE", direction="TERMINATE", pattern=r"\[x\]"),
    ]
    rules += many(
        "endorses|endorsed|endorsing|reports|admits|presents|however|although|though|is now|ongoing|one prior|;",
        "TERMINATE",
        "TERMINATE",
    )
    rules += many("no change|no improvement|cannot stop|can't stop|not able to|no income|return of", "PSEUDO", "PSEUDO")
    # A relative's death or illness is the patient's own stressor, so these are left alone.
    own = {"DEATH", "HEALTH", "CARING_FOR", "RELATION", "OTHER", "FINANCIAL", "PRESSURE"}
    rules += [
        ConTextRule(
            "relative",
            FAM,
            direction="FORWARD",
            pattern=[any_of(" ".join(KIN))],
            max_scope=8,
            excluded_types=own,
            terminated_by={"PATIENT"},
        ),
        ConTextRule(
            "of a relative",
            FAM,
            direction="BACKWARD",
            max_scope=2,
            allowed_types={"SUICIDE"},
            pattern=[any_of("of in"), {**any_of("his her their a"), "OP": "?"}, any_of(" ".join(KIN))],
        ),
        ConTextRule(
            "informant", "PSEUDO", direction="PSEUDO", pattern=[any_of("per bib by with"), any_of(" ".join(KIN))]
        ),
        ConTextRule("the patient", "PATIENT", direction="FORWARD", pattern=[any_of("pt patient")]),
    ]
    rules += many(
        "risk of|monitor for|watch for|should she|should they|return precautions|in case of|in the event",
        HYP,
        "FORWARD",
    )
    rules += many("unclear whether|unclear if|questionable|possibly|suspected|cannot rule out", POS, "FORWARD")
    rules += many("hx|remote|prior|previous|in the past", HIS, "FORWARD")
    rules += [ConTextRule("in a year", HIS, direction="BIDIRECTIONAL", pattern=[{"LOWER": "in"}, {"SHAPE": "dddd"}])]
    rules += many("not assessed|unable to assess", "NOT_ASSESSED", "BIDIRECTIONAL", max_scope=4)
    return rules


SECTIONS = {
    "family_history": "FHx:|FH:|Family Hx:|Family Psychiatric History:|Family Psych Hx:|Family Psych History:",
    "past_medical_history": "PPHx:|PPH:|Past Psychiatric History:|Psychiatric History:|Past Psych Hx:",
    "mental_status": "MSE:|Mental Status Exam:|Mental Status Examination:|Mental Status:",
    "risk": "Risk Assessment:|Safety:",
}
_FIELD = re.compile(r"[-*\[]|\d+[.)]|[A-Z][\w /'-]{0,40}:")


@Language.component("peer_line_breaks")
def _line_breaks(doc):
    """Start a sentence after a blank line, and at a bullet, box or 'Label:' line."""
    text = doc.text
    for tok in doc[:-1]:
        if tok.is_space and "\n" in tok.text:
            nxt = doc[tok.i + 1]
            if tok.text.count("\n") > 1 or _FIELD.match(text, nxt.idx):
                nxt.is_sent_start = True
    return doc


def build(tuned: bool):
    nlp = medspacy.load(
        medspacy_enable=["medspacy_tokenizer", "medspacy_target_matcher", "medspacy_context", "medspacy_sectionizer"]
    )
    nlp.add_pipe("sentencizer", first=True)
    nlp.meta["peer_tuned"] = tuned
    targets = [TargetRule("suicide", "SUICIDE", pattern=_rx(SUICIDE + (TUNED_SUICIDE if tuned else [])))]
    for name, terms in STRESSOR.items():
        extra = [TUNED_STRESSOR[name]] if tuned and name in TUNED_STRESSOR else []
        targets.append(TargetRule(name, name.upper(), pattern=_rx([terms] + extra)))
    if tuned:
        targets.append(TargetRule("look-alike", "IGNORE", pattern=_rx(IGNORE)))
        nlp.add_pipe("peer_line_breaks", after="sentencizer")
        nlp.get_pipe("medspacy_context").add(_context_rules())
        nlp.get_pipe("medspacy_sectionizer").add(
            [SectionRule(h, name) for name, heads in SECTIONS.items() for h in heads.split("|")]
        )
    nlp.get_pipe("medspacy_target_matcher").add(targets)
    return nlp


_EMPTY_FIELD = re.compile(r"(?: history)?:[ \t]*(?:\r?\n[A-Z][\w /]*:|\s*\Z)")


def mentions(nlp, doc):
    """Yield one dict per mention. Precedence: negated, other_person, conditional, uncertain, positive."""
    text = doc.text
    for ent in doc.ents:
        if ent.label_ == "IGNORE":
            continue
        if nlp.meta["peer_tuned"] and (
            _EMPTY_FIELD.match(text, ent.end_char) or any(m.category == "NOT_ASSESSED" for m in ent._.modifiers)
        ):
            continue
        a = ent._
        assertion = (
            "negated"
            if a.is_negated
            else "other_person"
            if a.is_family
            else "conditional"
            if a.is_hypothetical
            else "uncertain"
            if a.is_uncertain
            else "positive"
        )
        suicide = ent.label_ == "SUICIDE"
        yield {
            "start": ent.start_char,
            "end": ent.end_char,
            "text": ent.text,
            "category": "suicide" if suicide else "stressor",
            "assertion": assertion,
            "historical": bool(a.is_historical),
            "type": None if suicide else ent.label_.capitalize(),
        }


def main():
    ap = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    ap.add_argument("notes")
    ap.add_argument("out")
    ap.add_argument("--tuned", action="store_true", help="add the user's rules (default: as shipped)")
    args = ap.parse_args()
    nlp = build(args.tuned)
    with open(args.notes, encoding="utf-8") as src, open(args.out, "w", encoding="utf-8") as dst:
        notes = (json.loads(line) for line in src if line.strip())
        pairs = ((n["text"], n["note_id"] if "note_id" in n else n["id"]) for n in notes)
        for doc, note_id in nlp.pipe(pairs, as_tuples=True):
            for m in mentions(nlp, doc):
                row = {
                    "note_id": note_id,
                    **{k: m[k] for k in ("start", "end", "text", "category", "type", "assertion")},
                }
                dst.write(json.dumps(row, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    main()
