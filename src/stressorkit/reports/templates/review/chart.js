// A patient's chart, with its list of notes and its form of questions.

const MOST_ATTEMPTS = 30;
const YEARS_OFFERED = 100;
const questionRows = new Map();
let marks = []; // per note of the open chart

function choiceOf(question, value, label) {
  const input = element("input", { type: question.form === "flag" ? "radio" : "checkbox", name: question.name, value });
  input.onchange = () => {
    const given = currentWork().answers[question.name];
    answer(question.name, question.form === "flag" ? value : withMemberToggled(question, given, value));
  };
  return element("label", { title: value === NOT_JUDGED ? "I cannot tell" : "" }, input, element("span", {}, label));
}

function controlsOf(question) {
  if (question.form === "flag") return FLAG_VALUES.map((value) => choiceOf(question, value, value));
  if (question.form === "value") {
    const onchange = (event) => answer(question.name, event.target.value || undefined);
    return [element("select", { name: question.name, ariaLabel: question.label, onchange })];
  }
  const members = [...question.members, { name: NONE, label: NONE }, { name: NOT_JUDGED, label: NOT_JUDGED }];
  return members.map(({ name, label }) => choiceOf(question, name, label));
}

for (const [title, isCircumstance] of [["Suicidality", false], ["Stressors", true]]) {
  const ofModel = data.blind || isSettling ? "" : "Model";
  byId("questions").append(element("h3", {}, title, element("span", { className: "quiet" }, ofModel)));
  for (const question of questions.filter((one) => one.isCircumstance === isCircumstance)) {
    const row = element(
      "div",
      { className: `question ${question.form}` },
      element("span", { className: "asked", title: question.meaning }, question.label),
      element("fieldset", { className: "choices", ariaLabel: question.label }, ...controlsOf(question)),
      element("button", { className: "ours", tabIndex: -1, onclick: () => visitEvidence(question) }),
      element("div", { className: "opinions" }),
    );
    questionRows.set(question, byId("questions").appendChild(row));
  }
}

function numbersOffered({ name }) {
  if (name === "attempts") return Array.from({ length: MOST_ATTEMPTS }, (_, index) => String(index + 1));
  const lastDate = session.item.notes.findLast((note) => note.date)?.date;
  const lastYear = lastDate ? Number(lastDate.slice(0, 4)) : new Date().getFullYear();
  return Array.from({ length: YEARS_OFFERED }, (_, index) => String(lastYear - index));
}

function answerInWords({ members }, value) {
  return value.split(";").map((name) => named(members, name)?.label ?? name).join(", ");
}

// What stays the same while a chart is open.
function prepareQuestion(row, question) {
  const { ours, disputes } = session.item;
  if (question.form === "value") {
    const numbers = numbersOffered(question).map((number) => new Option(number));
    row.querySelector("select").replaceChildren(new Option("", ""), new Option("cannot tell", NOT_JUDGED), ...numbers);
  }
  const hint = row.querySelector(".ours");
  hint.textContent = answerInWords(question, ours?.[question.name] ?? "");
  hint.disabled = !evidenceFor(question).length;
  hint.title = hint.disabled ? "" : "Show the words behind it";
  const sides = disputes?.find((dispute) => dispute.question === question.name)?.sides ?? [];
  const opinions = sides.map((value, at) => `${data.reviewers[at]}: ${answerInWords(question, value)}`);
  row.querySelector(".opinions").textContent = opinions.join(" · ");
}

function drawQuestion(row, question, answers) {
  const value = answers[question.name] ?? "";
  row.classList.toggle("open", isOpen(answers, question));
  row.querySelector("fieldset").disabled = question.name in impliedBy(answers);
  for (const input of row.querySelectorAll("input")) input.checked = value.split(";").includes(input.value);
  const menu = row.querySelector("select");
  if (menu && ![...menu.options].some((option) => option.value === value)) menu.append(new Option(value));
  if (menu) menu.value = value;
}

// The one that keys answer: where the focus is, or else the first that is open.
function currentQuestion() {
  const focused = questions.find((question) => questionRows.get(question).contains(document.activeElement));
  return focused ?? questions.find((question) => isOpen(currentWork().answers, question));
}

function markCurrentQuestion() {
  const current = currentQuestion();
  for (const [question, row] of questionRows) row.classList.toggle("current", question === current);
}

function revealCurrentQuestion() {
  questionRows.get(currentQuestion())?.scrollIntoView({ block: "nearest" });
}

function focusQuestion() {
  const controls = questionRows.get(currentQuestion() ?? questions[0]).querySelector("fieldset");
  (controls.querySelector("input:checked") ?? controls.querySelector("input, select")).focus();
}

function answerByKey(value) {
  const question = currentQuestion();
  if (!question) return say("Every question is answered. To change one, press q.");
  if (question.form !== "flag" && value !== NOT_JUDGED) {
    focusQuestion();
    return say("This is no question of yes and no. Choose its answer, and press Esc to go on.");
  }
  focusReading();
  answer(question.name, value);
  revealCurrentQuestion();
}

function evidenceFor({ name }) {
  const { notes, evidence = [] } = session.item;
  return evidence.filter((one) => one.answer === name).map((one) => {
    const note = notes.findIndex(({ id }) => id === one.note_id);
    return { ...inPageOffsets(notes[note].text, one), note };
  }).sort((a, b) => a.note - b.note || a.start - b.start);
}

function visitEvidence(question) {
  const places = question ? evidenceFor(question) : [];
  if (places.length) say(`${question.label}: passage ${visitNext(places)} of ${places.length}.`);
}

function stepMark(direction) {
  const places = marks.flatMap((ofNote, note) => ofNote.map(({ start, end }) => ({ note, start, end })));
  if (places.length) visitNext(places, direction);
}

function noteRow(note, index) {
  const colours = new Set(marks[index].filter((mark) => mark.assertion === "positive").map(colourOf));
  const dots = [...colours].map((colour) => coloured(element("span", { className: "dot" }), colour));
  const id = element("span", { className: "quiet" }, note.id);
  return element("li", { onclick: () => scrollToNote(index) }, `${note.date ?? "No date"} `, id, ...dots);
}

const fillAsModel = () => session.item.ours && fillRest(modelAnswer);
const fillUnstated = () => fillRest(({ form }) => (form === "flag" ? "unstated" : undefined));

const editor = {
  ...answerRecords,

  whatIsLeft({ answers }) {
    const open = questions.filter((question) => isOpen(answers, question));
    return open.length ? `${counted(open.length, "question")} still open, starting with “${open[0].label}”.` : "";
  },

  open() {
    const { id, notes } = session.item;
    const dates = notes.map((note) => note.date).filter(Boolean);
    drawTitle(`Patient ${id}`, [[...new Set([dates[0], dates.at(-1)])].join(" to ")]);
    marks = notes.map(({ text, marks: ofNote }) => ofNote.map((mark) => inPageOffsets(text, mark)));
    notes.forEach((_, index) => editor.drawNote(index));
    byId("contents-title").textContent = `${counted(notes.length, "note")} in this chart`;
    byId("contents").replaceChildren(...notes.map(noteRow));
    for (const [question, row] of questionRows) prepareQuestion(row, question);
    byId("questions").scrollTop = 0;
    byId("contents").scrollTop = 0;
    focusReading();
    if (isSettling) revealCurrentQuestion();
  },

  drawNote: (note) => drawText(note, marks[note]),

  draw() {
    for (const [question, row] of questionRows) drawQuestion(row, question, currentWork().answers);
    markCurrentQuestion();
  },

  afterUndo: revealCurrentQuestion,

  clicks: {
    "fill-ours": fillAsModel,
    "fill-unstated": fillUnstated,
    "fill-unjudged": () => fillRest(() => NOT_JUDGED),
  },

  keys: {
    j: () => stepMark(1),
    k: () => stepMark(-1),
    q: focusQuestion,
    e: () => visitEvidence(currentQuestion()),
    m: fillAsModel,
    r: fillUnstated,
    ...Object.fromEntries(FLAG_VALUES.map((value, index) => [index + 1, () => answerByKey(value)])),
  },
};

byId("workspace").addEventListener("focusin", markCurrentQuestion);
