const { patients, namedAnswers } = JSON.parse(document.getElementById("data").textContent);
const names = Object.fromEntries(namedAnswers);
const byId = (id) => document.getElementById(id);

// Children that are strings become text, so nothing from a note is ever read as markup.
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function answerElement(tag, value) {
  return element(tag, { className: ["yes", "unstated"].includes(value) ? value : "" }, String(value ?? ""));
}

function inWords(list) {
  return (list ?? "").split(";").map((name) => (Object.hasOwn(names, name) ? names[name] : name)).join(", ");
}
