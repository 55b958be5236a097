// The sample and its labels.

const data = JSON.parse(byId("data").textContent);
const { items, labels } = data;
const isSettling = data.reviewers.length > 0;
const UNLABELLED_COLOUR = "#dfe6f2";

// Files count code points, as Python does, and the page counts as JavaScript does. They differ after an emoji.
const hasPairs = (text) => /[\ud800-\udbff]/.test(text);

function inPageOffsets(text, span) {
  if (!hasPairs(text)) return span;
  const points = Array.from(text);
  const converted = (offset) => points.slice(0, offset).join("").length;
  return { ...span, start: converted(span.start), end: converted(span.end) };
}

function inFileOffsets(text, span) {
  if (!hasPairs(text)) return span;
  const converted = (offset) => Array.from(text.slice(0, offset)).length;
  return { ...span, start: converted(span.start), end: converted(span.end) };
}

const named = (entries, name) => entries.find((entry) => entry.name === name);
const typeOf = (mention) => labels.types.find((one) => one.category === mention.category && one.name === mention.type);
const colourOf = (mention) => typeOf(mention)?.colour ?? UNLABELLED_COLOUR;
const isPositive = (mention) => (mention.assertion ?? "positive") === "positive";
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function labelsInWords(mention) {
  const parts = [typeOf(mention), named(labels.assertions, mention.assertion), named(labels.temporalities, mention.temporality)];
  return parts.filter(Boolean).map((part) => part.label).join(", ");
}

function coloured(target, colour) {
  target.style.setProperty("--colour", colour);
  return target;
}
