// Keys and clicks. A double click or a held key is one decision.

const REPEATABLE_KEYS = ["j", "k", "n", "b"];
const REPEATABLE_BUTTONS = "#previous, #next, #undo, .ours, [id^=start-], [id^=end-]";
let usesPointer = false;

const showHelp = () => byId("help").showModal();
const chooseFile = () => byId("file-to-load").click();

const clicks = {
  "show-overview": showOverview,
  "show-help": showHelp,
  load: chooseFile,
  save,
  "save-finished": () => { byId("finished").close(); save(); },
  check: () => byId("file-to-check").click(),
  "save-as": saveAs,
  copy: copyAsText,
  "close-notice": closeNotice,
  start: startReview,
  "save-ignored": saveIgnored,
  previous: () => stepItem(-1),
  next: () => stepItem(1),
  undo,
  done: toggleDone,
  ...editor.clicks,
};

const overviewKeys = {
  h: showHelp,
  l: chooseFile,
  o: () => session.reviewer && enterAs(session.reviewer),
  enter: startByKey,
};

const workspaceKeys = {
  h: showHelp,
  l: chooseFile,
  o: showOverview,
  n: () => stepItem(1),
  b: () => stepItem(-1),
  d: toggleDone,
  z: undo,
  "/": () => { moveSpot(null); byId("find").focus(); byId("find").select(); },
  enter: findNext,
  ...editor.keys,
};

// Leaving a field keeps what was typed in it. False, if that cannot be kept.
function returnToReading() {
  if (byId("workspace").hidden) return true;
  if (document.activeElement.matches("input:invalid")) return document.activeElement.reportValidity();
  focusReading();
  return true;
}

function escape() {
  closeNotice();
  if (byId("workspace").hidden) return;
  focusReading();
  moveSpot(null);
  draw();
}

// What a key does; nothing, where it is left to the browser.
function actionOf(event) {
  const key = event.key.toLowerCase();
  const { target } = event;
  const isTyping = target.matches("input:not([type=radio], [type=checkbox])");
  if (event.ctrlKey || event.metaKey) {
    if (key === "s") return () => returnToReading() && save();
    return key === "z" && !event.shiftKey && !isTyping && !byId("workspace").hidden ? undo : null;
  }
  if (event.altKey || document.querySelector("dialog[open]")) return null;
  if (key === "escape") return escape;
  if (key === "enter" && target.matches("button, #sentences input")) return null;
  if (key === "enter" && target.matches("aside input, select")) return returnToReading;
  if ((isTyping && key !== "enter") || (target.matches("select") && /\d/.test(key))) return null;
  const keys = byId("workspace").hidden ? overviewKeys : workspaceKeys;
  return Object.hasOwn(keys, key) ? keys[key] : null;
}

function scrollsReading(event) {
  if (byId("workspace").hidden || !scrollDistance(event) || event.ctrlKey || event.metaKey || event.altKey) return false;
  if (event.target === reading) return true;
  if (event.target.matches("select, dialog, dialog *")) return false;
  return event.key.startsWith("Page") || (event.key.startsWith("Arrow") && !event.target.matches("input"));
}

addEventListener("keydown", (event) => {
  usesPointer = false;
  const action = actionOf(event);
  const pressesAgain = event.repeat && event.key === "Enter";
  if (action || pressesAgain) event.preventDefault();
  if (action && (!event.repeat || REPEATABLE_KEYS.includes(event.key))) action(event.shiftKey ? -1 : 1);
  if (scrollsReading(event) && returnToReading()) {
    event.preventDefault();
    reading.scrollTop += scrollDistance(event);
  }
});

// A button takes neither the focus, which scrolls the note, nor the selection.
addEventListener("mousedown", (event) => {
  usesPointer = true;
  if (event.target.closest("button, nav li")) event.preventDefault();
});

addEventListener("click", (event) => {
  if (!event.detail || !event.target.closest("button, nav li, .choices label")) return;
  const isSecondClick = event.detail > 1 && !event.target.closest(REPEATABLE_BUTTONS);
  if (isSecondClick || (!event.target.closest("dialog") && !returnToReading())) {
    event.preventDefault();
    event.stopPropagation();
  }
}, { capture: true });

// After a choice by mouse, Space and the arrows should scroll the note, and not change that choice.
byId("workspace").addEventListener("change", (event) => {
  if (usesPointer && event.target.matches("select, [type=radio], [type=checkbox]")) focusReading();
});

for (const [id, action] of Object.entries(clicks)) byId(id)?.addEventListener("click", () => action());
for (const button of document.querySelectorAll("dialog .closes")) button.onclick = () => button.closest("dialog").close();
showOverview();
