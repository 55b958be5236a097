// Work as the browser keeps it: positions and labels, never a note's text or id.
// All local files share one store, so each entry is named by this page's place, its task and the reviewer.

const pagePrefix = `stressorkit-review ${JSON.stringify([location.pathname, data.task])} `;
const entryName = (reviewer, item) => `${pagePrefix}${item.key} ${reviewer}`;

function withStorage(action, otherwise) {
  try {
    return action(localStorage);
  } catch {
    return otherwise();
  }
}

function storedWork(reviewer, item) {
  return withStorage((storage) => JSON.parse(storage.getItem(entryName(reviewer, item))), () => null);
}

function storeWork(reviewer, item, work) {
  const name = entryName(reviewer, item);
  const warn = () => notify("This browser does not remember your work. Save before you close the page.");
  withStorage((storage) => (work ? storage.setItem(name, JSON.stringify(work)) : storage.removeItem(name)), warn);
}

// The item and reviewer of an entry, if it is one of this page's.
function ownerOfEntry(name) {
  const [, key, reviewer] = (name?.startsWith(pagePrefix) && name.slice(pagePrefix.length).match(/^(\w+) (.*)$/s)) || [];
  const item = key && items.find((one) => one.key === key);
  return item ? { item, reviewer } : null;
}

function storedReviewers() {
  const owners = withStorage(Object.keys, () => []).map(ownerOfEntry).filter(Boolean);
  return [...new Set(owners.map((owner) => owner.reviewer))].sort();
}
