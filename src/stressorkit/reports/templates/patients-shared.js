const { patients, namedAnswers } = JSON.parse(document.getElementById("data").textContent);
const names = Object.fromEntries(namedAnswers);

function answerElement(tag, value) {
  return element(tag, { className: ["yes", "unstated"].includes(value) ? value : "" }, String(value ?? ""));
}

function inWords(list) {
  return (list ?? "").split(";").map((name) => (Object.hasOwn(names, name) ? names[name] : name)).join(", ");
}
