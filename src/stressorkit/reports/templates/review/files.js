// Saving the work to a file, and taking a saved file up again.

const UNNAMED = /^Reviewer [0-9A-F]{4}$/;

class Refusal extends Error {}

function notify(words, { offersOtherWays = false } = {}) {
  byId("notice-text").textContent = words;
  byId("other-ways").hidden = !offersOtherWays;
  byId("notice").hidden = false;
}

function closeNotice() {
  byId("notice").hidden = true;
}

// Unfinished work is saved too. The sample's design is saved in place of weights, which depend on all that gets done.
function savedText() {
  const saved = items.filter((item) => isSettling || session.work.has(item));
  return saved.map((item) => {
    const work = workOn(item);
    const ofItem = { done: work.done, changed: work.changed, stratum: item.stratum, disputed: item.disputes?.length ? true : undefined };
    const ofFile = { reviewer: session.reviewer, blind: data.blind, sample: data.sample, lines: saved.length };
    return `${JSON.stringify({ ...editor.recordOf(item, work), ...ofItem, ...ofFile })}\n`;
  }).join("");
}

function fileName() {
  const whose = UNNAMED.test(session.reviewer) ? "" : session.reviewer.replace(/[^\p{L}\p{N}]+/gu, "");
  return [data.name, whose, editor.fileSuffix].filter(Boolean).join("-");
}

function download(name, text) {
  element("a", { href: URL.createObjectURL(new Blob([text], { type: "application/octet-stream" })), download: name }).click();
}

// A page is never told what became of a download, so it must not say "Saved".
function save() {
  if (!session.reviewer && storedReviewers().length) return say("Choose who you are first, and then save.");
  if (!session.reviewer || !(session.work.size || isSettling)) return say("There is no work to save yet.");
  download(fileName(), savedText());
  session.isUnsaved = false;
  notify(
    `The browser was asked to download ${fileName()}. It may have refused: if the file is not among your downloads, `
      + "your work is not saved. Check the file, or save it in another way.",
    { offersOtherWays: true },
  );
}

async function saveAs() {
  try {
    const file = await showSaveFilePicker({ suggestedName: fileName() });
    const stream = await file.createWritable();
    await stream.write(savedText());
    await stream.close();
    notify(`Saved as ${file.name}.`);
  } catch {
    notify("Nothing was saved that way.", { offersOtherWays: true });
  }
}

async function copyAsText() {
  try {
    await navigator.clipboard.writeText(savedText());
    notify(`Copied. Paste it into an empty text file, and save that as ${fileName()}.`, { offersOtherWays: true });
  } catch {
    notify("The browser refused to copy it.", { offersOtherWays: true });
  }
}

async function check(file) {
  const isCurrent = (await file.text()).replaceAll("\r\n", "\n").trim() === savedText().trim();
  if (isCurrent) notify(`Saved: ${file.name} holds all of your work.`);
  else notify(`${file.name} does not hold your latest work. Look for a newer file, or save again.`, { offersOtherWays: true });
}

function recordsIn(text) {
  const records = text.split("\n").filter((line) => line.trim()).map((line, index) => {
    try {
      return Object(JSON.parse(line));
    } catch {
      throw new Refusal(`it is damaged at line ${index + 1}, or is no saved review`);
    }
  });
  if (!records.length) throw new Refusal("it is empty");
  if (records.some((record) => record.sample !== data.sample)) throw new Refusal("it was saved from another sample");
  const { reviewer } = records[0];
  const isWhole = (record) => record.lines === records.length && record.reviewer === reviewer;
  if (typeof reviewer !== "string" || !records.every(isWhole)) throw new Refusal("it is damaged: lines are missing or were added");
  return records;
}

function workIn(records) {
  const itemOf = new Map(items.map((item) => [item.id, item]));
  const loaded = new Map(records.map((record, index) => {
    const item = itemOf.get(record[editor.idField]);
    if (!item) throw new Refusal(`it holds ${data.unit}s that this page lacks. Open the page of the larger sample`);
    const work = editor.workOf(item, record);
    if (!work || typeof record.done !== "boolean") throw new Refusal(`it is damaged at line ${index + 1}`);
    return [item, { ...work, done: record.done, changed: Number(record.changed) || undefined }];
  }));
  if (loaded.size < records.length) throw new Refusal("it is damaged: a line is repeated");
  return loaded;
}

// The whole file is checked before any of it is taken. Where both have work on an item, the later stays.
async function load(file) {
  let records, loaded;
  try {
    records = recordsIn(await file.text());
    loaded = workIn(records);
  } catch (error) {
    return notify(`${file.name} was not loaded: ${error instanceof Refusal ? error.message : "it cannot be read"}. Nothing has changed.`);
  }
  becomeReviewer(records[0].reviewer);
  const isOlder = ([item, work]) => (work.changed ?? 0) < (session.work.get(item)?.changed ?? 0);
  const taken = new Map([...loaded].filter((entry) => !isOlder(entry)));
  const kept = loaded.size - taken.size;
  const ofKept = kept ? ` This browser had later work on ${counted(kept, data.unit)}, which was kept.` : "";
  if (taken.size) replaceWork(taken);
  notify(`Loaded the work of ${session.reviewer} on ${counted(taken.size, data.unit)}.${ofKept}`);
  openItem(firstToDo());
}

for (const [id, use] of [["file-to-load", load], ["file-to-check", check]]) {
  byId(id).onchange = async ({ target }) => {
    if (target.files.length) await use(target.files[0]);
    target.value = ""; // or the same file could not be chosen again
  };
}
byId("save-as").hidden = !window.showSaveFilePicker;
