// The first screen: who is reviewing, and the sentences to ignore.

function showOverview() {
  const reviewers = [...new Set([session.reviewer, ...storedReviewers()])].filter(Boolean);
  byId("returning").replaceChildren(...reviewers.map((reviewer) => {
    const isDoneBy = (item) => (reviewer === session.reviewer ? isDone(item) : storedWork(reviewer, item)?.done);
    const words = `Go on as ${reviewer}: ${itemsToReview.filter(isDoneBy).length} of ${itemsToReview.length} done`;
    return element("button", { className: "main", onclick: () => enterAs(reviewer) }, words);
  }));
  byId("start").classList.toggle("main", !reviewers.length);
  byId("reviewer").value = "";
  byId("workspace").hidden = true;
  byId("overview").hidden = false;
  // Someone else may have sat here before, so a returning reviewer has to choose their name.
  if (session.reviewer) byId("returning").firstChild.focus();
  else byId("reviewer").focus();
}

function enterAs(reviewer) {
  becomeReviewer(reviewer);
  openItem(session.item);
}

// A reviewer without a name gets one of their own, so that two such reviewers' files are never merged.
function startReview() {
  const typed = byId("reviewer").value.trim();
  const known = storedReviewers().find((reviewer) => reviewer.toLowerCase() === typed.toLowerCase());
  const [number] = crypto.getRandomValues(new Uint16Array(1));
  enterAs(known ?? (typed || `Reviewer ${number.toString(16).toUpperCase().padStart(4, "0")}`));
}

function startByKey() {
  if (byId("reviewer").value.trim() || !byId("returning").children.length) return startReview();
  byId("returning").firstChild.focus();
  say("Choose who you are, or type a new name.");
}

function saveIgnored() {
  const ticked = [...byId("sentences").querySelectorAll("input:checked")].map((box) => `${box.value}\n`);
  if (!ticked.length) return say("Tick the sentences to ignore first.");
  download(`${data.name}-ignore.txt`, ticked.join(""));
  say(`The browser was asked to download ${data.name}-ignore.txt. Look for it among your downloads.`);
}
