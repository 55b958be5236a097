// Correcting the mentions of a note. The panel and the keys act on the chosen one, or on the selected words.

let chosenId = null;

const idOf = (mention) => mention.details.mention_id;
const chosenIn = (work) => work.mentions.find((mention) => idOf(mention) === chosenId);
const chosenMention = () => chosenIn(currentWork());
const overlaps = (one, other) => one.category === other.category && one.start < other.end && other.start < one.end;
const inOrder = (mentions) => [...mentions].sort((a, b) => a.start - b.start);

const allows = (names, label) => !names.length || names.includes(label);
const detailsOf = (mention) => labels.details.filter((detail) =>
  allows(detail.categories, mention.category) && allows(detail.types, mention.type) && allows(detail.assertions, mention.assertion));
const linksOf = (mention) => labels.links.filter((link) => link.source === mention.category);

function choose(mention) {
  chosenId = mention ? idOf(mention) : null;
  moveSpot(null);
  draw();
}

function chooseAndCentre(mention) {
  choose(mention);
  if (mention) centre(mention);
}

function stepMention(direction) {
  const { mentions } = currentWork();
  const at = mentions.indexOf(chosenMention());
  chooseAndCentre(at < 0 ? mentions[0] : mentions[at + direction] ?? mentions[at]);
}

// With words selected, the reviewer means those, and no mention elsewhere may be touched.
function editChosen(edit) {
  if (selectedSpan()) return say("Choose a type for the selected words first, or press Esc.");
  if (!chosenMention()) return say("Click a mark, or select words, first.");
  change((work) => edit(chosenIn(work), work));
  if (chosenMention() && !isInView(chosenMention())) centre(chosenMention());
}

const relabel = (values) => editChosen((mention) => Object.assign(mention, values, { confirmed: true }));

function setType(type) {
  const typed = { category: type.category, type: type.name };
  if (selectedSpan()) return addSelected(type.category, typed);
  const mention = chosenMention();
  if (mention && currentWork().mentions.some((other) => other !== mention && overlaps(other, { ...mention, ...typed }))) {
    return say(`These words are already marked as ${type.category}. Correct that mark, or delete this one.`);
  }
  relabel(typed);
}

// New words take the place, and the labels, of any mention of their category that they overlap.
function addSelected(category, typed = {}) {
  const selected = selectedSpan();
  if (!selected) return say("Select the words in the note first.");
  const span = { ...selected, category };
  const types = labels.types.filter((type) => type.category === category);
  const fresh = {
    type: (named(types, "Other") ?? types[0]).name,
    assertion: "positive",
    temporality: "current",
    details: { mention_id: `added-${Date.now()}-${category}-${span.start}` },
  };
  moveSpot(null);
  change((work) => {
    const added = { ...(work.mentions.find((other) => overlaps(other, span)) ?? fresh), ...span, ...typed, confirmed: true };
    work.mentions = inOrder([...work.mentions.filter((other) => !overlaps(other, span)), added]);
    chosenId = idOf(added);
  });
}

function stepLabel(field, entries, direction) {
  const at = entries.findIndex(({ name }) => name === chosenMention()?.[field]);
  relabel({ [field]: entries.at((at + direction) % entries.length).name });
}

function stepType(direction) {
  if (selectedSpan()) return addSelected("stressor");
  stepLabel("type", labels.types.filter((type) => type.category === (chosenMention()?.category ?? "stressor")), direction);
}

// `border` is "start" or "end".
function moveBorder(border, direction) {
  const mention = chosenMention();
  if (!mention || selectedSpan()) return editChosen(); // which says what to do first
  const words = [...session.item.notes[0].text.matchAll(/[\p{L}\p{N}\p{M}]+/gu)];
  const borders = words.map((word) => word.index + (border === "end" ? word[0].length : 0));
  const offset = direction > 0 ? borders.find((at) => at > mention[border]) : borders.findLast((at) => at < mention[border]);
  const moved = { ...mention, [border]: offset };
  if (!(moved.start < moved.end)) return say("The border cannot move further.");
  if (currentWork().mentions.some((other) => other !== mention && overlaps(other, moved))) return say("Another mark is in the way.");
  relabel({ [border]: offset });
}

function confirmChosen() {
  const isPossible = chosenMention() && !selectedSpan();
  relabel({});
  if (isPossible) stepMention(1);
}

function deleteChosen() {
  editChosen((mention, work) => {
    const at = work.mentions.indexOf(mention);
    work.mentions.splice(at, 1);
    chosenId = work.mentions[at] ? idOf(work.mentions[at]) : null;
  });
}

// The passages on which two reviewers differ, each with the mentions of both `sides`.
function disputesOf(item) {
  const converted = (span) => inPageOffsets(item.notes[0].text, span);
  return (item.disputes ?? []).map((dispute) => ({ ...converted(dispute), sides: dispute.sides.map((side) => side.map(converted)) }));
}

const isOpenDispute = (work, index) => (work.settled[index] ?? null) === null;
const firstOpenDispute = (work) => (session.item.disputes ?? []).findIndex((_, index) => isOpenDispute(work, index));

// A `side` past the reviewers' two leaves the passage as it is now marked.
function settle(index, side) {
  const dispute = disputesOf(session.item)[index];
  if (!dispute) return;
  change((work) => {
    work.settled[index] = side;
    if (!dispute.sides[side]) return;
    const others = work.mentions.filter((mention) => !overlaps(mention, dispute));
    // An id stays with a mention whose borders were moved, so that of a side may be taken by now.
    const isFree = (mention) => !others.some((other) => idOf(other) === idOf(mention));
    const withOwnId = (mention) => ({ ...mention, details: { ...mention.details, mention_id: `settled-${Date.now()}-${mention.start}` } });
    work.mentions = inOrder([...others, ...dispute.sides[side].map((mention) => (isFree(mention) ? mention : withOwnId(mention)))]);
  });
  showOpenDispute();
}

function showOpenDispute() {
  const open = disputesOf(session.item)[firstOpenDispute(currentWork())];
  if (open) centre(open);
}
