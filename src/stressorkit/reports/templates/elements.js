const byId = (id) => document.getElementById(id);

// Children that are strings become text, so nothing from a note is ever read as markup.
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
