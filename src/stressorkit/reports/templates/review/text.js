// The open item's notes: drawing their marks, finding words, and telling what is selected.
// A place is { note, start, end }, where `note` is an index into the item's notes.

const reading = byId("reading");
const WORD_CHARACTER = /[\p{L}\p{N}\p{M}]/u;
const HAS_COLUMNS = /\S( {4,}|\t)\S.*\r?\n/; // an X may then mean what stands above it
const PIXELS_PER_LINE = 27;
const CHARACTERS_PER_LINE = 75;

let spot = null; // the place that was found or jumped to

const textElement = (note) => reading.children[note].lastChild;
const textAt = ({ note = 0, start, end }) => session.item.notes[note].text.slice(start, end);

function focusReading() {
  if (document.activeElement !== reading) reading.focus({ preventScroll: true });
}

function showNotes() {
  const { notes } = session.item;
  spot = null;
  getSelection().removeAllRanges();
  reading.replaceChildren(...notes.map((note, index) => {
    const shown = element("div", { className: "note" }, element("div", { className: "text" }));
    shown.classList.toggle("aligned", HAS_COLUMNS.test(note.text));
    if (data.unit === "patient") {
      shown.prepend(element("h3", {}, `${note.date ?? "No date"} · note ${note.id} · ${index + 1} of ${notes.length}`));
      // The browser lays out only the notes in view, and guesses at the height of the rest.
      shown.classList.add("lazy");
      const lines = note.text.split("\n").length + note.text.length / CHARACTERS_PER_LINE / 2;
      shown.style.containIntrinsicSize = `auto ${Math.ceil(lines + 1) * PIXELS_PER_LINE}px`;
    }
    return shown;
  }));
  reading.scrollTop = 0;
}

// `marks` are mentions, `chosen` is one of them, and `outlines` are spans with a `className`.
function drawText(note, marks, { chosen = null, outlines = [] } = {}) {
  const text = session.item.notes[note].text.replace(/\r(?!\n)/g, "\n");
  const allOutlines = spot?.note === note ? [...outlines, { ...spot, className: "spot" }] : outlines;
  const borders = [...marks, ...allOutlines].flatMap(({ start, end }) => [start, end]);
  const offsets = [...new Set([0, text.length, ...borders])].sort((a, b) => a - b);
  const pieces = document.createDocumentFragment();
  for (const [index, end] of offsets.slice(1).entries()) {
    const start = offsets[index];
    const covers = (span) => span.start <= start && end <= span.end;
    const covering = marks.filter(covers);
    const piece = element(covering.length ? "mark" : "span", {}, text.slice(start, end));
    piece.dataset.start = start;
    piece.classList.add(...allOutlines.filter(covers).map((outline) => outline.className));
    if (covering.length) {
      const shown = covering.find((mark) => mark.category === "suicide") ?? covering[0];
      coloured(piece, colourOf(shown)).title = covering.map(labelsInWords).join("\n");
      piece.classList.toggle("unasserted", !isPositive(shown));
      piece.classList.toggle("current", covering.includes(chosen));
    }
    pieces.append(piece);
  }
  textElement(note).replaceChildren(pieces);
}

// How far the place lies below the middle of the view.
function distanceFromMiddle({ note = 0, start }) {
  const piece = [...textElement(note).children].findLast((one) => Number(one.dataset.start) <= start);
  const line = piece.getClientRects()[0];
  return line.top + line.height / 2 - reading.getBoundingClientRect().top - reading.clientHeight / 2;
}

// Guessed heights would shift the view once the notes around it are laid out.
function layOutAround(note) {
  const margin = 6;
  for (const shown of [...reading.children].slice(Math.max(0, note - margin), note + margin)) shown.classList.remove("lazy");
}

function centre(place) {
  layOutAround(place.note ?? 0);
  reading.scrollTop += distanceFromMiddle(place);
}

const isInView = (place) => Math.abs(distanceFromMiddle(place)) < reading.clientHeight / 2 - PIXELS_PER_LINE / 3;

// The page scrolls for these keys itself, since the browser's own glide would run on into the next note.
function scrollDistance({ key, shiftKey }) {
  const page = reading.clientHeight - 3 * PIXELS_PER_LINE;
  const distances = {
    ArrowDown: 2 * PIXELS_PER_LINE,
    ArrowUp: -2 * PIXELS_PER_LINE,
    PageDown: page,
    PageUp: -page,
    " ": shiftKey ? -page : page,
    End: reading.scrollHeight,
    Home: -reading.scrollHeight,
  };
  return distances[key] ?? 0;
}

function scrollToNote(note) {
  layOutAround(note);
  reading.children[note].scrollIntoView();
}

// Go to the first of the places after the spot, or to the last before it. Returns its number, from 1.
function visitNext(places, direction = 1) {
  const isAhead = (place) => !spot || (place.note - spot.note || place.start - spot.start) * direction > 0;
  const ordered = direction > 0 ? places : [...places].reverse();
  const place = ordered.find(isAhead) ?? ordered[0];
  moveSpot(place);
  centre(place);
  return places.indexOf(place) + 1;
}

function moveSpot(place) {
  const notes = new Set([spot?.note, place?.note].filter((note) => note !== undefined));
  spot = place;
  getSelection().removeAllRanges();
  for (const note of notes) editor.drawNote(note);
}

function findNext() {
  const words = byId("find").value.trim().split(/\s+/).map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  if (!words[0]) return;
  const pattern = new RegExp(words.join("\\s+"), "giu");
  const hits = session.item.notes.flatMap(({ text }, note) =>
    [...text.matchAll(pattern)].map((hit) => ({ note, start: hit.index, end: hit.index + hit[0].length })));
  if (!hits.length) {
    moveSpot(null);
    return say("Not found.");
  }
  focusReading();
  say(`Found: ${visitNext(hits)} of ${hits.length}. Enter goes to the next.`);
}

// The words of a single note that are dragged over or found, widened to whole words; null if there are none.
function selectedSpan() {
  const span = draggedSpan() ?? spot;
  if (!span) return null;
  const { text } = session.item.notes[0];
  const isWithinWord = (at) => WORD_CHARACTER.test(text[at - 1] ?? "") && WORD_CHARACTER.test(text[at] ?? "");
  let { start, end } = span;
  while (start < end && /\s/.test(text[start])) start += 1;
  while (start < end && /\s/.test(text[end - 1])) end -= 1;
  if (start === end) return null;
  while (isWithinWord(start)) start -= 1;
  while (isWithinWord(end)) end += 1;
  return { start, end };
}

function draggedSpan() {
  const selection = getSelection();
  if (selection.isCollapsed || !selection.getRangeAt(0).intersectsNode(textElement(0))) return null;
  const range = selection.getRangeAt(0);
  const offsetOf = (node, offset) => {
    const before = new Range();
    before.selectNodeContents(textElement(0));
    const side = before.comparePoint(node, offset);
    if (side < 0) return 0;
    if (side === 0) before.setEnd(node, offset);
    return before.toString().length;
  };
  return { start: offsetOf(range.startContainer, range.startOffset), end: offsetOf(range.endContainer, range.endOffset) };
}

// Redrawing here would end the drag that is beginning.
reading.addEventListener("mousedown", (event) => {
  if (event.offsetX >= reading.clientWidth && event.target === reading) return; // the scroll bar
  spot = null;
  for (const piece of reading.querySelectorAll(".spot")) piece.classList.remove("spot");
});
