// The controls and lists beside a note.

const labelButtons = new Map(); // each with its test of whether a mention has that label

function labelButton(entry, onclick, isGiven) {
  const button = element("button", { title: `${entry.name ?? entry.label}: ${entry.meaning}`, onclick }, entry.label);
  labelButtons.set(button, isGiven);
  return button;
}

for (const category of labels.categories) {
  const types = labels.types.filter((type) => type.category === category);
  const buttons = types.map((type) => coloured(labelButton(type, () => setType(type), (mention) => typeOf(mention) === type), type.colour));
  byId("types").append(element("div", {}, ...buttons));
}
for (const [id, field] of [["assertions", "assertion"], ["temporalities", "temporality"]]) {
  const buttonOf = (entry) => labelButton(entry, () => relabel({ [field]: entry.name }), (mention) => mention[field] === entry.name);
  byId(id).append(...labels[id].map(buttonOf));
}

function drawPanel() {
  const selected = selectedSpan();
  const mention = selected ? null : chosenMention();
  let target = "Click a mark, or select missed words.";
  if (firstOpenDispute(currentWork()) >= 0) target = "Settle each difference in the list on the left.";
  if (selected) target = `Choose a type for “${textAt(selected)}”`;
  else if (mention) target = `“${textAt(mention)}”`;
  byId("target").textContent = target;
  byId("editor").disabled = !mention;
  for (const [button, isGiven] of labelButtons) button.setAttribute("aria-pressed", Boolean(mention && isGiven(mention)));
  const explained = mention ? [typeOf(mention), named(labels.assertions, mention.assertion)].filter(Boolean) : [];
  byId("meaning").replaceChildren(...explained.map(({ label, meaning }) => element("div", {}, `${label}: ${meaning}.`)));
  drawDetails(mention);
}

// The fields are made anew only when they change, so that the keyboard's focus stays among them.
let detailsShown = "";

function drawDetails(mention) {
  const fields = mention ? [...detailsOf(mention), ...linksOf(mention)] : [];
  const spans = currentWork().mentions.map((one) => [idOf(one), one.category, one.start, one.end]);
  const shown = JSON.stringify([session.item.key, chosenId, fields.map(({ name }) => name), spans]);
  if (shown !== detailsShown) byId("details").replaceChildren(...fields.map((field) => detailField(field, mention)));
  detailsShown = shown;
  for (const { name } of fields) {
    const control = byId(`detail-${name}`);
    control.value = mention.details[name] ?? "";
    if (control.selectedIndex < 0) control.value = "";
  }
}

function detailField(field, mention) {
  const control = field.target || field.kind === "choice" ? detailMenu(field, mention) : detailInput(field);
  control.id = `detail-${field.name}`;
  control.onchange = () => {
    if (!control.checkValidity()) return say(`Not kept: write “${field.label}” as ${control.title}.`);
    relabel({ details: { ...chosenMention().details, [field.name]: control.value || null } });
  };
  return element("label", { title: field.meaning }, field.label, control);
}

function detailMenu(field, mention) {
  const targets = currentWork().mentions.filter((other) => other.category === field.target && other !== mention);
  const options = field.target ? targets.map((other) => new Option(textAt(other), idOf(other))) : field.values.map((value) => new Option(value));
  return element("select", {}, new Option("not said", ""), ...options);
}

function detailInput({ kind }) {
  if (kind === "date") return element("input", { pattern: DATE_PATTERN, placeholder: "YYYY-MM-DD", title: "YYYY, YYYY-MM or YYYY-MM-DD" });
  return element("input", { type: "number", min: 0, max: 999, title: "a whole number" });
}

// Its links may point to any of the `others`.
function describe(mention, others) {
  const given = detailsOf(mention).filter(({ name }) => (mention.details[name] ?? null) !== null);
  const links = linksOf(mention).flatMap(({ name, label }) => {
    const target = others.find((other) => idOf(other) === mention.details[name]);
    return target ? [`${label.toLowerCase()} “${textAt(target)}”`] : [];
  });
  return [labelsInWords(mention), ...given.map(({ name, label }) => `${label.toLowerCase()} ${mention.details[name]}`), ...links].join(", ");
}

function mentionRow(mention) {
  const chip = coloured(element("span", { className: "chip" }, textAt(mention)), colourOf(mention));
  const described = element("span", { className: "quiet" }, describe(mention, currentWork().mentions));
  const row = element("li", { onclick: () => chooseAndCentre(mention) }, chip, " ", described);
  row.classList.toggle("current", idOf(mention) === chosenId);
  row.classList.toggle("checked", Boolean(mention.confirmed));
  return row;
}

function disputeRow(dispute, index, disputes) {
  const ofEither = [...currentWork().mentions, ...disputes.flatMap(({ sides }) => sides.flat())];
  const inWords = (side) => side.map((mention) => `“${textAt(mention)}” ${describe(mention, ofEither)}`).join("; ") || "no mention";
  const choices = [...dispute.sides.map((side, at) => `${data.reviewers[at]}: ${inWords(side)}`), "As it is now marked"];
  const buttons = choices.map((words, side) => {
    const button = element("button", { onclick: () => settle(index, side) }, element("kbd", {}, String(side + 1)), ` ${words}`);
    button.setAttribute("aria-pressed", currentWork().settled[index] === side);
    return button;
  });
  const heading = element("b", { onclick: () => centre(dispute) }, `Difference ${index + 1}: “${textAt(dispute)}”`);
  const row = element("li", { className: "dispute" }, heading, ...buttons);
  row.classList.toggle("current", index === firstOpenDispute(currentWork()));
  row.classList.toggle("settled", !isOpenDispute(currentWork(), index));
  return row;
}

const editor = {
  ...mentionRecords,

  whatIsLeft: (work) => (firstOpenDispute(work) < 0 ? "" : "Settle each difference first."),

  // A mention far down is not chosen, so that no key acts on what cannot be seen.
  open() {
    const { notes: [note], patient } = session.item;
    drawTitle(`Note ${note.id}`, [patient && `patient ${patient}`, note.date]);
    chosenId = null;
    editor.drawNote();
    const [first] = currentWork().mentions;
    if (isSettling) showOpenDispute();
    else if (first && isInView(first)) chosenId = idOf(first);
    byId("contents").scrollTop = 0;
  },

  drawNote() {
    const work = currentWork();
    const open = disputesOf(session.item).filter((_, index) => isOpenDispute(work, index));
    const outlines = open.map((dispute) => ({ ...dispute, className: "disputed" }));
    drawText(0, work.mentions, { chosen: spot ? null : chosenMention(), outlines });
    drawPanel();
  },

  draw() {
    const { mentions } = currentWork();
    const disputes = disputesOf(session.item);
    const marked = counted(mentions.length, "mention");
    editor.drawNote();
    byId("contents-title").textContent = disputes.length ? `${counted(disputes.length, "difference")}, ${marked}` : `${marked} in this note`;
    byId("contents").replaceChildren(...disputes.map(disputeRow), ...mentions.map(mentionRow));
    byId("contents").querySelector(".current")?.scrollIntoView({ block: "nearest" });
  },

  afterUndo() {
    if (chosenMention() && !isInView(chosenMention())) centre(chosenMention());
  },

  clicks: {
    confirm: confirmChosen,
    delete: deleteChosen,
    "start-earlier": () => moveBorder("start", -1),
    "start-later": () => moveBorder("start", 1),
    "end-earlier": () => moveBorder("end", -1),
    "end-later": () => moveBorder("end", 1),
  },

  keys: {
    j: () => stepMention(1),
    k: () => stepMention(-1),
    t: stepType,
    a: (direction) => stepLabel("assertion", labels.assertions, direction),
    p: (direction) => stepLabel("temporality", labels.temporalities, direction),
    s: () => addSelected("stressor"),
    u: () => addSelected("suicide"),
    c: confirmChosen,
    x: deleteChosen,
    delete: deleteChosen,
    e: () => byId("details").querySelector("select, input")?.focus(),
    ",": () => moveBorder("start", -1),
    ".": () => moveBorder("start", 1),
    "<": () => moveBorder("end", -1),
    ">": () => moveBorder("end", 1),
    ...Object.fromEntries([0, 1, 2].map((side) => [side + 1, () => settle(firstOpenDispute(currentWork()), side)])),
  },
};

// Where marks lie within each other, another click chooses the next of them.
reading.addEventListener("click", (event) => {
  if (!getSelection().isCollapsed) return;
  const at = Number(event.target.dataset.start);
  const covering = currentWork().mentions.filter(({ start, end }) => start <= at && at < end).reverse();
  if (covering.length) choose(covering[(covering.indexOf(chosenMention()) + 1) % covering.length]);
  else drawPanel();
});

document.addEventListener("selectionchange", () => {
  if (!byId("workspace").hidden && !byId("details").contains(document.activeElement)) drawPanel();
});
