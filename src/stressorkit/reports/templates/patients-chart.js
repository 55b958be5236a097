const DAY = 24 * 60 * 60 * 1000;
const SCREENS = { phq9: "PHQ-9", phq9_item9: "PHQ-9 item 9", cssrs: "C-SSRS" };
const statementOf = ([answer, date, note, text, sentence, copied]) => ({ answer, date, note, text, sentence, copied });
const visitOf = ([date, note, ideation, level, isNew, phq9, phq9_item9, cssrs]) => ({
  date, note, ideation, level, isNew, phq9, phq9_item9, cssrs,
});

// Places a day on the track, in percent. What is undated or earlier than the notes stands at the left end.
function scaleOf(patient) {
  const first = Date.parse(patient.first_note);
  const span = Math.max(Date.parse(patient.last_note) - first, 30 * DAY);
  return (date) => 6 + 94 * Math.min(Math.max((Date.parse(date) - first) / span, -0.06), 1) || 0;
}

function quote(statement) {
  const start = Math.max(statement.sentence.indexOf(statement.text), 0);
  const end = statement.sentence.includes(statement.text) ? start + statement.text.length : 0;
  const what = statement.answer === "precipitants" ? "Led to a thought or act" : names[statement.answer];
  const source = [what, statement.date, `note ${statement.note}`, statement.copied && "repeats an earlier note"];
  return element(
    "p",
    { className: "quote" },
    element("span", { className: "quiet" }, source.filter(Boolean).join(" · ")),
    statement.sentence.slice(0, start),
    element("mark", {}, statement.sentence.slice(start, end)),
    statement.sentence.slice(end),
  );
}

function showQuotes(title, statements) {
  byId("quoted").textContent = title;
  const nothing = element("p", { className: "quiet" }, "No sentence here affirms anything.");
  byId("quotes").replaceChildren(...(statements.length ? statements.map(quote) : [nothing]));
}

function mark(position, className, title, statements, text = "") {
  const button = element("button", { className: `mark ${className}`, title, ariaLabel: title }, text);
  button.style.left = `${position}%`;
  button.onclick = () => {
    document.querySelectorAll(".mark").forEach((other) => (other.ariaPressed = other === button));
    showQuotes(title, statements);
  };
  return button;
}

function lane(name, marks, className = "") {
  const track = element("div", { className: "track" }, ...marks);
  return marks.length ? [element("div", { className: `lane ${className}` }, element("span", {}, name), track)] : [];
}

function answerLane(answer, statements, place) {
  const own = statements.filter((statement) => statement.answer === answer);
  const marks = [...new Set(own.map((statement) => statement.date))].map((date) => {
    const ofDay = own.filter((statement) => statement.date === date);
    const colour = ["attempt", "ideation", "self_harm"].includes(answer) ? answer : "";
    const copied = ofDay.every((statement) => statement.copied) ? "copied" : "";
    return mark(place(date), `${colour} ${copied}`, `${names[answer]}, ${date ?? "undated"}`, ofDay);
  });
  return lane(names[answer], marks);
}

function visitTitle(visit) {
  const ideation = `ideation ${visit.ideation}${visit.level ? ` (${visit.level})` : ""}`;
  return `Note ${visit.note}, ${visit.date ?? "undated"}: ${ideation}${visit.isNew === "yes" ? ", new attempt" : ""}`;
}

function axis(patient, place) {
  if (!patient.first_note) return [];
  const [first, last] = [patient.first_note, patient.last_note].map(Date.parse);
  const steps = Math.min(4, Math.floor((last - first) / (7 * DAY)));
  const ticks = Array.from({ length: steps + 1 }, (_, step) => {
    const date = new Date(first + ((last - first) * step) / (steps || 1)).toISOString().slice(0, 10);
    const tick = element("span", {}, date);
    tick.style.left = `${place(date)}%`;
    return tick;
  });
  return lane("", ticks, "axis");
}

function lanesOf(patient) {
  const statements = patient.statements.map(statementOf);
  const visits = patient.visits.map(visitOf);
  const place = scaleOf(patient);
  const ofNote = (visit) => statements.filter((statement) => statement.note === visit.note);
  const ofAttempts = statements.filter((statement) => statement.answer === "attempt");
  const isBeforeNotes = ([when]) => !(Date.parse(when) > Date.parse(patient.first_note) - 60 * DAY);
  const titleOf = ([when, methods]) => [when, ...methods].join(", ");
  const acts = patient.acts.filter((act) => !isBeforeNotes(act));
  const actMarks = acts.map((act) => mark(place(act[0]), "act", `Attempt: ${titleOf(act)}`, ofAttempts));
  const earlier = patient.acts.filter(isBeforeNotes);
  if (earlier.length) {
    const title = `Before these notes: ${earlier.map(titleOf).join("; ")}`;
    actMarks.push(mark(0, "value", title, ofAttempts, `← ${earlier.at(-1)[0].slice(0, 4)}`));
  }
  const screens = Object.entries(SCREENS).flatMap(([key, name]) => {
    const scored = visits.filter((visit) => visit[key] !== null);
    const title = (visit) => `${name} ${visit[key]}, ${visit.date ?? "undated"}`;
    return lane(name, scored.map((visit) => mark(place(visit.date), "value", title(visit), ofNote(visit), visit[key])));
  });
  const [ofSuicide, others] = [Object.keys(names).slice(0, 3), Object.keys(names).slice(3)];
  return [
    ...lane("Notes", visits.map((visit) => mark(place(visit.date), "visit", visitTitle(visit), ofNote(visit)))),
    ...lane("When attempts happened", actMarks),
    ...ofSuicide.flatMap((answer) => answerLane(answer, statements, place)),
    ...screens,
    ...others.flatMap((answer) => answerLane(answer, statements, place)),
    ...axis(patient, place),
  ];
}

function showChart(patient) {
  const facts = [
    ...["attempt", "ideation", "self_harm", "family_suicide", "firearm_access"].map((key) => [names[key], patient[key]]),
    ["Attempts", patient.attempts || ""],
    ["Last attempt", patient.last_attempt],
    ["Methods", inWords(patient.methods)],
    ["Precipitants", inWords(patient.precipitants)],
  ].filter(([, value]) => value);
  byId("name").textContent = `Patient ${patient.id}`;
  byId("facts").replaceChildren(
    ...facts.map(([name, value]) => element("div", {}, element("dt", {}, name), answerElement("dd", value))),
  );
  byId("lanes").replaceChildren(...lanesOf(patient));
  showQuotes("All sentences", patient.statements.map(statementOf).filter((statement) => !statement.copied));
}

// The address holds the patient's place in the list, and not their id, which would stay in the browser's history.
let listScroll = 0;
function route() {
  const patient = patients[Number(location.hash.slice(1)) - 1];
  if (patient && !byId("cohort").hidden) listScroll = scrollY;
  byId("cohort").hidden = Boolean(patient);
  byId("chart").hidden = !patient;
  if (patient) showChart(patient);
  scrollTo(0, patient ? 0 : listScroll);
}
addEventListener("hashchange", route);
route();
