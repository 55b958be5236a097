// A note's work as a line of the saved file, and back.

const DATE_PATTERN = "\\d{4}(-(0[1-9]|1[0-2])(-(0[1-9]|[12]\\d|3[01]))?)?";

// With each detail that applies to it, and no link to a mention that is gone.
function savedMention(text, mention, all) {
  const { start, end } = inFileOffsets(text, mention);
  const { category, type, assertion, temporality, details } = mention;
  const linked = (link) => all.find((other) => other !== mention && other.category === link.target && idOf(other) === details[link.name]);
  const given = detailsOf(mention).map(({ name }) => [name, details[name] ?? null]);
  return {
    start, end, category, type, assertion, temporality,
    text: text.slice(mention.start, mention.end),
    details: Object.fromEntries([["mention_id", idOf(mention)], ...given]),
    links: Object.fromEntries(linksOf(mention).map((link) => [link.name, linked(link) ? details[link.name] : null])),
  };
}

// Null, if it is not a mention that this page could have saved.
function loadedMention(text, saved) {
  const { category, type, assertion, temporality } = saved;
  const { start, end } = inPageOffsets(text, saved);
  const mention = { start, end, category, type, assertion, temporality, details: { ...saved.details, ...saved.links } };
  const isOnItsText = Number.isInteger(saved.start) && 0 <= start && start < end && end <= text.length && text.slice(start, end) === saved.text;
  const isKnown = (entries, name) => name === null || named(entries, name);
  const hasLabels = labels.categories.includes(category) && (type === null || typeOf(mention))
    && isKnown(labels.assertions, assertion) && isKnown(labels.temporalities, temporality);
  const hasDetails = typeof idOf(mention) === "string" && detailsOf(mention).every((detail) => isValueOf(detail, mention.details[detail.name] ?? null));
  return isOnItsText && hasLabels && hasDetails ? mention : null;
}

function isValueOf({ kind, values }, value) {
  if (value === null) return true;
  return kind === "choice" ? values.includes(value) : (kind === "date" ? /^\d{4}(-[01]\d(-[0-3]\d)?)?$/ : /^\d{1,3}$/).test(value);
}

const mentionRecords = {
  fileSuffix: "corpus.jsonl",
  idField: "note_id",

  startOf({ start, notes: [{ text }] }) {
    return { done: start.done, mentions: start.mentions.map((mention) => inPageOffsets(text, mention)), settled: [] };
  },

  recordOf({ patient, weight, notes: [{ id, date, text }] }, work) {
    const mentions = work.mentions.map((mention) => savedMention(text, mention, work.mentions));
    const settled = isSettling ? work.settled : undefined;
    return { note_id: id, patient_id: patient, date, text, mentions, categories: labels.categories, weight, settled };
  },

  // Null, if the line is damaged.
  workOf({ notes: [{ text }] }, record) {
    const settled = record.settled ?? [];
    if (record.text !== text || !Array.isArray(record.mentions) || !Array.isArray(settled)) return null;
    const mentions = record.mentions.map((saved) => saved && loadedMention(text, saved));
    const isApart = (mention) => mentions.every((other) => other === mention || !overlaps(other, mention));
    return mentions.every(Boolean) && mentions.every(isApart) ? { mentions: inOrder(mentions), settled } : null;
  },
};
