// Who is reviewing, where they are, and what they have decided. Every change goes through `change`.
// `editor` is the part that depends on the unit: mention-panel.js for notes, and chart.js for patients.

const session = {
  reviewer: null,
  item: items[0],
  work: new Map(), // of the items that the reviewer has touched
  undoSteps: [],
  isUnsaved: false,
};

const workOn = (item) => session.work.get(item) ?? startOf(item);
const currentWork = () => workOn(session.item);
const isDone = (item) => (session.work.get(item) ?? item.start).done;
const itemsToReview = isSettling ? items.filter((item) => item.disputes.length) : items;

const starts = new Map();
function startOf(item) {
  if (!starts.has(item)) starts.set(item, editor.startOf(item));
  return starts.get(item);
}

function say(words) {
  byId("message").textContent = words;
}

function becomeReviewer(reviewer) {
  if (reviewer === session.reviewer) return;
  const stored = items.map((item) => [item, storedWork(reviewer, item)]);
  Object.assign(session, { reviewer, work: new Map(stored.filter(([, work]) => work)), undoSteps: [] });
  session.item = firstToDo();
}

function firstToDo() {
  return itemsToReview.find((item) => !isDone(item)) ?? itemsToReview[0] ?? items[0];
}

function setWork(item, work) {
  if (work) session.work.set(item, work);
  else session.work.delete(item);
  storeWork(session.reviewer, item, work);
}

// Replace the work on some items, as one step that can be undone.
function replaceWork(newWork) {
  closeNotice(); // what it says of a saved file is no longer true
  session.undoSteps.push([...newWork.keys()].map((item) => [item, session.work.get(item)]));
  for (const [item, work] of newWork) setWork(item, work);
}

// `edit` gets a copy of the open item's work to alter.
function change(edit) {
  const work = structuredClone(currentWork());
  edit(work);
  work.changed = Date.now();
  work.done &&= !editor.whatIsLeft(work);
  replaceWork(new Map([[session.item, work]]));
  session.isUnsaved = true;
  say("");
  draw();
}

function undo() {
  const step = session.undoSteps.pop();
  if (!step) return say("There is nothing to undo.");
  closeNotice();
  for (const [item, work] of step) setWork(item, work && { ...work, changed: Date.now() });
  session.isUnsaved = true;
  const [[item]] = step;
  if (item !== session.item) openItem(item);
  draw();
  editor.afterUndo();
  say("Undone.");
}

function toggleDone() {
  if (isDone(session.item)) return change((work) => { work.done = false; });
  const left = editor.whatIsLeft(currentWork());
  if (left) return say(left);
  change((work) => { work.done = true; });
  const listed = listedItems().filter((item) => !isDone(item));
  const next = listed.find((item) => items.indexOf(item) > items.indexOf(session.item)) ?? listed[0];
  if (next) openItem(next);
  else if (itemsToReview.every(isDone)) byId("finished").showModal();
  else say("All that are listed are done. Change the filters to see the rest.");
}

function stepItem(direction) {
  const at = items.indexOf(session.item);
  const ahead = listedItems().filter((item) => (items.indexOf(item) - at) * direction > 0);
  if (ahead.length) openItem(ahead.at(direction > 0 ? 0 : -1));
}

function openItem(item) {
  session.item = item;
  byId("overview").hidden = true;
  byId("workspace").hidden = false;
  say("");
  showNotes();
  editor.open();
  draw();
  revealInList();
  focusReading();
}

function draw() {
  const done = itemsToReview.filter(isDone).length;
  byId("progress").textContent = `${session.reviewer}: ${done} of ${itemsToReview.length} done`;
  if (byId("workspace").hidden) return;
  byId("done").replaceChildren(isDone(session.item) ? "Done ✓ Reopen " : "Mark done ", element("kbd", {}, "d"));
  byId("undo").disabled = !session.undoSteps.length;
  drawList();
  editor.draw();
}

// The same reviewer may have the page open in two tabs.
addEventListener("storage", (event) => {
  const owner = ownerOfEntry(event.key);
  if (!owner || owner.reviewer !== session.reviewer) return;
  if (event.newValue) session.work.set(owner.item, JSON.parse(event.newValue));
  else session.work.delete(owner.item);
  session.undoSteps = [];
  draw();
});

addEventListener("beforeunload", (event) => {
  if (session.isUnsaved) event.preventDefault();
});
