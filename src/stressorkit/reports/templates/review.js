"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const storageKey = `stressorkit-review-${data.id}`;

// Offsets count code points, as Python does, so a note is handled as an array of them.
const codePoints = data.notes.map((note) => Array.from(note.text));
const textOf = (index, { start, end }) => codePoints[index].slice(start, end).join("");

// Only this is stored in the browser: positions and labels, never text or ids.
let work = restore() ?? { at: 0, notes: data.notes.map((note) => ({ done: false, mentions: note.mentions })) };
const undoStack = [];
let chosen = 0;
let typeFilter = null;
let found = null;

const note = () => work.notes[work.at];
const mention = () => note().mentions[chosen];
const say = (words) => { byId("message").textContent = words; };

function restore() {
  try {
    return JSON.parse(localStorage.getItem(storageKey));
  } catch {
    return null;
  }
}

function store() {
  try {
    localStorage.setItem(storageKey, JSON.stringify(work));
  } catch {
    say("This browser keeps no progress. Save before you close the tab.");
  }
}

function change(edit) {
  undoStack.push([work.at, structuredClone(note())]);
  say("");
  edit();
  store();
  draw();
}

function undo() {
  if (!undoStack.length) return;
  const [at, earlier] = undoStack.pop();
  work.notes[at] = earlier;
  openNote(at);
}

function element(tag, text, properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

function listedNotes() {
  const status = byId("status-filter").value;
  const assertion = byId("assertion-filter").value;
  const fits = (m) => (!typeFilter || m.type === typeFilter) && (!assertion || m.assertion === assertion);
  return [...work.notes.keys()].filter((index) => {
    const { done, mentions } = work.notes[index];
    return (status === "all" || done === (status === "done")) && (!(typeFilter || assertion) || mentions.some(fits));
  });
}

function draw() {
  chosen = Math.max(0, Math.min(chosen, note().mentions.length - 1));
  byId("progress").textContent = `${work.notes.filter((one) => one.done).length} of ${work.notes.length} done`;
  byId("note-title").textContent = [`${work.at + 1}. ${data.notes[work.at].note_id}`, data.notes[work.at].date].filter(Boolean).join(", ");
  byId("done").replaceChildren(note().done ? "Done ✓ Reopen " : "Mark done ", element("kbd", "d"));
  for (const chip of byId("legend").children) chip.ariaPressed = chip.textContent === typeFilter;
  byId("notes").replaceChildren(...listedNotes().map((index) => {
    const item = element("li", `${index + 1}. ${data.notes[index].note_id}`, { onclick: () => openNote(index) });
    item.classList.toggle("current", index === work.at);
    item.classList.toggle("checked", work.notes[index].done);
    return item;
  }));
  drawText();
  drawMentions();
  for (const current of document.querySelectorAll("section .current, aside .current")) {
    current.scrollIntoView({ block: "nearest" });
  }
}

function drawText() {
  const { mentions } = note();
  const borders = new Set([0, codePoints[work.at].length, ...mentions.flatMap((m) => [m.start, m.end])]);
  const offsets = [...borders].sort((a, b) => a - b);
  byId("text").replaceChildren(...offsets.slice(1).map((end, index) => {
    const start = offsets[index];
    const covering = mentions.filter((m) => m.start <= start && end <= m.end);
    const inner = covering.find((m) => m.category === "suicide") ?? covering[0];
    const piece = element(inner ? "mark" : "span", textOf(work.at, { start, end }));
    if (inner) {
      piece.style.setProperty("--colour", colourOf(inner));
      piece.title = covering.map(describe).join("\n");
      piece.classList.toggle("unasserted", (inner.assertion ?? "positive") !== "positive");
      piece.classList.toggle("current", covering.includes(mention()));
      piece.onclick = () => { if (getSelection().isCollapsed) choose(mentions.indexOf(inner)); };
    }
    return piece;
  }));
}

const typesOf = (category) => data.categories.find(({ name }) => name === category).types;
const colourOf = (m) => typesOf(m.category).find(({ name }) => name === m.type)?.colour ?? "#e2e2e2";
const allows = (names, label) => !names.length || names.includes(label);
const detailsOf = (m) => data.details.filter((detail) =>
  allows(detail.categories, m.category) && allows(detail.types, m.type) && allows(detail.assertions, m.assertion));
const linksOf = (m) => data.links.filter((link) => link.source === m.category);
const givenDetails = (m) => detailsOf(m).filter(({ name }) => (m.details?.[name] ?? null) !== null);
const describe = (m) => [m.type, m.assertion, m.temporality, ...givenDetails(m).map(({ name }) => `${name} ${m.details[name]}`)]
  .filter(Boolean).join(", ");

function drawMentions() {
  byId("mentions").replaceChildren(...note().mentions.map((one, index) => {
    const chip = element("span", textOf(work.at, one), { className: "chip" });
    chip.style.background = colourOf(one);
    const item = element("li", "", { onclick: () => choose(index) });
    item.append(chip, " ", element("span", describe(one), { className: "quiet" }));
    item.classList.toggle("current", index === chosen);
    item.classList.toggle("checked", Boolean(one.confirmed));
    return item;
  }));
  byId("editor").disabled = !mention();
  for (const label of ["type", "assertion", "temporality"]) {
    byId(label).replaceChildren(...(mention() ? optionsOf(label) : []).map((name) => new Option(name)));
    byId(label).value = mention()?.[label];
  }
  byId("details").replaceChildren(...(mention() ? detailEditors(mention()) : []));
}

function detailEditors(m) {
  const targetsOf = (link) => note().mentions.filter((other) => other.category === link.target && other !== m);
  const targetOption = (other) => new Option(textOf(work.at, other), other.details.mention_id);
  const editorOf = ({ name, kind, values }) =>
    (kind === "choice" ? menuEditor(name, values.map((value) => new Option(value))) : typedEditor(name, kind));
  return [...detailsOf(m).map(editorOf), ...linksOf(m).map((link) => menuEditor(link.name, targetsOf(link).map(targetOption)))];
}

function menuEditor(name, options) {
  const select = element("select", "");
  select.append(new Option("not said", ""), ...options);
  select.value = options.find((option) => option.value === mention().details?.[name])?.value ?? "";
  return labelled(name, select);
}

function typedEditor(name, kind) {
  const [pattern, placeholder] = kind === "date" ? ["\\d{4}(-[01]\\d(-[0-3]\\d)?)?", "YYYY(-MM(-DD))"] : ["\\d{1,3}", "a number"];
  return labelled(name, element("input", "", { pattern, placeholder, value: mention().details?.[name] ?? "", autocomplete: "off" }));
}

function labelled(name, control) {
  const edited = mention();
  control.id = `detail-${name}`;
  control.onchange = () => {
    if (!control.checkValidity()) return say(`Not kept: write ${name} as ${control.placeholder}.`);
    change(() => Object.assign(edited, { details: { ...edited.details, [name]: control.value || null }, confirmed: true }));
  };
  const label = element("label", "");
  label.append(element("span", name), control);
  return label;
}

function optionsOf(label) {
  const type = typesOf(mention().category).map(({ name }) => name);
  return { type, assertion: data.assertions, temporality: data.temporalities }[label];
}

function choose(index) {
  chosen = index;
  draw();
}

function openNote(index) {
  [work.at, chosen, found] = [index, 0, null];
  byId("text").parentElement.scrollTop = 0;
  store();
  showWorkspace(true);
}

function showWorkspace(shown) {
  byId("overview").hidden = shown;
  byId("workspace").hidden = !shown;
  draw();
}

function step(direction) {
  const ahead = listedNotes().filter((index) => (index - work.at) * direction > 0);
  if (ahead.length) openNote(ahead.at(direction > 0 ? 0 : -1));
}

function editMention(action) {
  if (mention()) change(action);
}

const relabel = (label, value) => editMention(() => Object.assign(mention(), { [label]: value, confirmed: true }));
const confirmMention = () => editMention(() => { mention().confirmed = true; chosen += 1; });
const deleteMention = () => editMention(() => note().mentions.splice(chosen, 1));

function cycle(label, direction) {
  if (!mention()) return;
  const options = optionsOf(label);
  relabel(label, options.at((options.indexOf(mention()[label]) + direction) % options.length));
}

function toggleDone() {
  change(() => { note().done = !note().done; });
  if (note().done) step(1);
}

// The selected range of the note, without white space at its ends; null if the selection lies elsewhere.
function selectedSpan() {
  const selection = getSelection();
  if (!selection.rangeCount || !selection.getRangeAt(0).intersectsNode(byId("text"))) return null;
  const range = selection.getRangeAt(0);
  const offsetOf = (node, offset) => {
    const before = new Range();
    before.selectNodeContents(byId("text"));
    const side = before.comparePoint(node, offset);
    if (side < 0) return 0;
    if (side === 0) before.setEnd(node, offset);
    return Array.from(before.toString()).length;
  };
  let [start, end] = [offsetOf(range.startContainer, range.startOffset), offsetOf(range.endContainer, range.endOffset)];
  while (start < end && /\s/.test(codePoints[work.at][start])) start += 1;
  while (start < end && /\s/.test(codePoints[work.at][end - 1])) end -= 1;
  return start < end ? { start, end } : null;
}

// A new span takes the place, and the labels, of any that it overlaps: that is how a border is corrected.
function add(category) {
  const span = selectedSpan();
  if (!span) return say("Select the words in the note first.");
  change(() => {
    const overlaps = (m) => m.category === category && m.start < span.end && span.start < m.end;
    const type = category === "stressor" ? "Other" : typesOf(category)[0]?.name ?? null;
    const details = { mention_id: `added-${Date.now()}-${category}-${span.start}` };
    const fresh = { type, assertion: "positive", temporality: "current", details };
    const added = { ...(note().mentions.find(overlaps) ?? fresh), ...span, category, confirmed: true };
    note().mentions = [...note().mentions.filter((m) => !overlaps(m)), added].sort((a, b) => a.start - b.start);
    chosen = note().mentions.indexOf(added);
  });
}

// Select the next occurrence of the typed words. These offsets are JavaScript's own, as the DOM wants them.
function findNext() {
  const words = byId("find").value.trim().split(/\s+/).map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const hits = words[0] ? [...data.notes[work.at].text.matchAll(new RegExp(words.join("\\s+"), "giu"))] : [];
  const hit = hits.find((one) => one.index > (found ?? -1)) ?? hits[0];
  if (!hit) return say("Not in this note.");
  found = hit.index;
  const pointAt = (offset) => {
    for (const piece of byId("text").children) {
      if (offset <= piece.textContent.length) return [piece.firstChild, offset];
      offset -= piece.textContent.length;
    }
  };
  byId("find").blur();
  getSelection().setBaseAndExtent(...pointAt(hit.index), ...pointAt(hit.index + hit[0].length));
  getSelection().focusNode.parentElement.scrollIntoView({ block: "nearest" });
  say(`Occurrence ${hits.indexOf(hit) + 1} of ${hits.length}. Press s or u to add it, or Enter for the next.`);
}

// A mention as it is saved: with each detail that applies to it, and no link to a mention that was deleted.
function savedMention(index, { confirmed, details = {}, ...m }) {
  const exists = (id) => work.notes[index].mentions.some((other) => other.details?.mention_id === id);
  const saved = [
    ...(data.links.length ? [["mention_id", details.mention_id]] : []),
    ...detailsOf(m).map(({ name }) => [name, details[name] ?? null]),
  ];
  const links = linksOf(m).map(({ name }) => [name, details[name] && exists(details[name]) ? details[name] : null]);
  return { ...m, text: textOf(index, m), details: Object.fromEntries(saved), links: Object.fromEntries(links) };
}

// A done note stands for its stratum's notes, shared among that stratum's done ones.
function save() {
  const done = [...work.notes.keys()].filter((index) => work.notes[index].done);
  if (!done.length) return say("No note is marked done yet.");
  const doneIn = (stratum) => done.filter((index) => data.notes[index].stratum === stratum).length;
  const lines = done.map((index) => {
    const { note_id, patient_id, date, text, stratum } = data.notes[index];
    const mentions = work.notes[index].mentions.map((m) => savedMention(index, m));
    const categories = data.categories.map(({ name }) => name);
    const weight = data.stratumSizes[stratum] / doneIn(stratum);
    return `${JSON.stringify({ note_id, patient_id, date, text, mentions, categories, weight, done: true })}\n`;
  });
  const href = URL.createObjectURL(new Blob(lines, { type: "application/x-ndjson" }));
  element("a", "", { href, download: `${data.name}-corpus.jsonl` }).click();
  const isLopsided = data.stratumSizes.some((size, stratum) => size && !doneIn(stratum));
  say(`Saved ${done.length} notes.${isLopsided ? " All are flagged or all unflagged: review more before you evaluate." : ""}`);
}

const keys = {
  j: () => choose(chosen + 1), k: () => choose(chosen - 1), n: () => step(1), b: () => step(-1),
  t: () => cycle("type", 1), T: () => cycle("type", -1), a: () => cycle("assertion", 1), A: () => cycle("assertion", -1),
  p: () => cycle("temporality", 1), c: confirmMention, x: deleteMention, Delete: deleteMention,
  s: () => add("stressor"), u: () => add("suicide"), d: toggleDone, z: undo, o: () => showWorkspace(false),
  "/": () => { found = null; byId("find").focus(); byId("find").select(); }, Enter: findNext,
};

addEventListener("keydown", (event) => {
  let action = keys[event.key];
  if (event.ctrlKey || event.metaKey || event.altKey) action = event.key === "s" && !event.altKey ? save : null;
  else if (event.key === "Escape") action = () => event.target.blur();
  else if (event.key === "Enter" && event.target.matches("button")) action = null;
  else if (byId("workspace").hidden) action = ["Enter", "o"].includes(event.key) ? () => showWorkspace(true) : null;
  else if (event.target.matches("input, select") && event.key !== "Enter") action = null;
  if (!action) return;
  event.preventDefault();
  action();
});

// Two tabs on one sample would otherwise overwrite each other's work.
addEventListener("storage", (event) => {
  if (event.key !== storageKey || !event.newValue) return;
  work = { ...restore(), at: work.at };
  draw();
});

const clicks = {
  "show-overview": () => showWorkspace(false), start: () => showWorkspace(true), save, done: toggleDone,
  confirm: confirmMention, delete: deleteMention, "add-stressor": () => add("stressor"), "add-suicide": () => add("suicide"),
};
for (const [id, action] of Object.entries(clicks)) {
  byId(id).onmousedown = (event) => event.preventDefault(); // keeps the selection
  byId(id).onclick = action;
}
for (const label of ["type", "assertion", "temporality"]) {
  byId(label).onchange = (event) => { relabel(label, event.target.value); event.target.blur(); };
}
for (const id of ["status-filter", "assertion-filter"]) byId(id).onchange = (event) => { draw(); event.target.blur(); };
byId("assertion-filter").append(...data.assertions.map((name) => new Option(name)));
for (const { name } of data.categories.filter((category) => !clicks[`add-${category.name}`])) {
  const onmousedown = (event) => event.preventDefault(); // keeps the selection
  byId("add-others").append(element("button", name, { onmousedown, onclick: () => add(name) }), " ");
}
for (const { name, colour } of data.categories.flatMap((category) => category.types)) {
  const onclick = () => { typeFilter = typeFilter === name ? null : name; draw(); };
  byId("legend").appendChild(element("button", name, { className: "chip", onclick })).style.background = colour;
}
draw();
