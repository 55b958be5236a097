const PAGE_SIZE = 100;
// A column sorts by its key unless it names another: an answer sorts by its probability.
const COLUMNS = [
  { key: "id", heading: "Patient" },
  { key: "notes", heading: "Notes" },
  { key: "attempt", heading: "Attempt", sortKey: "attempt_score" },
  { key: "attempts", heading: "How many" },
  { key: "last_attempt", heading: "Last attempt" },
  { key: "ideation", heading: "Ideation", sortKey: "ideation_score" },
  { key: "self_harm", heading: "Self-harm" },
  { key: "family_suicide", heading: "In the family" },
  { key: "firearm_access", heading: "Firearm" },
  { key: "stressors", heading: "Stressors" },
];
const list = { column: COLUMNS[2], descending: true, shown: PAGE_SIZE };
const collator = new Intl.Collator("en", { numeric: true });

function sortValue(patient) {
  const value = patient[list.column.sortKey ?? list.column.key];
  if (Array.isArray(value)) return value.length;
  const isAnswer = list.column.key !== "id" && ["unstated", "no", "yes"].includes(value);
  return isAnswer ? ["unstated", "no", "yes"].indexOf(value) : (value ?? "");
}

function chosenPatients() {
  const sought = byId("find").value.trim().toLowerCase();
  const answer = byId("filter").value;
  const hasAnswer = (patient) => !answer || patient[answer] === "yes" || patient.stressors.includes(answer);
  const chosen = patients.filter((patient) => patient.id.toLowerCase().includes(sought) && hasAnswer(patient));
  const direction = list.descending ? -1 : 1;
  return chosen.sort((one, other) => {
    const [a, b] = [sortValue(one), sortValue(other)];
    return direction * (typeof a === "number" ? a - b : collator.compare(a, b));
  });
}

function patientRow(patient) {
  const link = element("a", { href: `#${patient.place}` }, patient.id);
  const cells = COLUMNS.slice(1, -1).map(({ key }) => answerElement("td", patient[key]));
  return element("tr", {}, element("td", {}, link), ...cells, element("td", {}, inWords(patient.stressors.join(";"))));
}

function showList() {
  const chosen = chosenPatients();
  byId("list").tBodies[0].replaceChildren(...chosen.slice(0, list.shown).map(patientRow));
  byId("shown").textContent = `${Math.min(list.shown, chosen.length)} of ${chosen.length.toLocaleString("en")} shown`;
  byId("more").hidden = chosen.length <= list.shown;
  COLUMNS.forEach((column) => {
    column.cell.ariaSort = column !== list.column ? "none" : list.descending ? "descending" : "ascending";
  });
}

function sortBy(column) {
  list.descending = column === list.column ? !list.descending : column.key !== "id";
  list.column = column;
  showList();
}

patients.forEach((patient, place) => (patient.place = place + 1));
for (const column of COLUMNS) {
  column.cell = element("th", {}, element("button", { onclick: () => sortBy(column) }, column.heading));
}
byId("list").tHead.append(element("tr", {}, ...COLUMNS.map((column) => column.cell)));
byId("filter").append(...Object.entries(names).map(([value, name]) => element("option", { value }, name)));
byId("find").oninput = byId("filter").onchange = () => {
  list.shown = PAGE_SIZE;
  showList();
};
byId("more").onclick = () => {
  list.shown += PAGE_SIZE;
  showList();
};
showList();
