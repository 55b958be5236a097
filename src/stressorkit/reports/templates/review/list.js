// The list of the sample, and its filters.

const rows = new Map(items.map((item, index) => [item, element("li", { onclick: () => openItem(item) }, `${index + 1}. ${item.id}`)]));
byId("items").append(...rows.values());
byId("type-filter").append(...labels.types.map((type, index) => new Option(type.label, index)));
byId("assertion-filter").append(...labels.assertions.map(({ name, label }) => new Option(label, name)));

const STATUS_FILTERS = {
  all: () => true,
  done: isDone,
  "to do": (item) => !isDone(item),
  disputed: (item) => item.disputes.length > 0,
};

function listedItems() {
  const type = labels.types[byId("type-filter").value];
  const assertion = byId("assertion-filter").value;
  const fits = (mention) => (!type || typeOf(mention) === type) && (!assertion || mention.assertion === assertion);
  const ofStatus = items.filter(STATUS_FILTERS[byId("status-filter").value]);
  return type || assertion ? ofStatus.filter((item) => workOn(item).mentions.some(fits)) : ofStatus;
}

function drawList() {
  const listed = new Set(listedItems());
  for (const [item, row] of rows) {
    row.hidden = !listed.has(item);
    row.classList.toggle("current", item === session.item);
    row.classList.toggle("checked", isDone(item));
  }
}

function revealInList() {
  rows.get(session.item).scrollIntoView({ block: "nearest" });
}

function drawTitle(name, about) {
  const position = `${items.indexOf(session.item) + 1}. ${name} `;
  byId("title").replaceChildren(position, element("span", { className: "quiet" }, about.filter(Boolean).join(" · ")));
}

byId("status-filter").onchange = drawList;
for (const id of ["type-filter", "assertion-filter"]) {
  byId(id).onchange = (event) => {
    drawList();
    say(event.target.value ? "Figures hold only if the done notes are a random part. For them, review in the order given." : "");
  };
}
