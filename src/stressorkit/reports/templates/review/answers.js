// A patient's answers. Each is text, as in a spreadsheet: "yes", "2", "2019", "cutting;poisoning" or "none".

const NOT_JUDGED = "?";
const NONE = "none";
const FLAG_VALUES = ["yes", "no", "unstated", NOT_JUDGED];
const { questions } = data;

const isOpen = (answers, { name }) => !Object.hasOwn(answers, name);

// The answers that follow from others: without an attempt, there is no method to give.
function impliedBy(answers) {
  const implied = {};
  if (answers.attempt === NOT_JUDGED) Object.assign(implied, { attempts: NOT_JUDGED, last_attempt: NOT_JUDGED, methods: NOT_JUDGED });
  else if (answers.attempt && answers.attempt !== "yes") Object.assign(implied, { attempts: "0", last_attempt: NOT_JUDGED, methods: NONE });
  const suicidality = [answers.attempt, answers.ideation, answers.self_harm];
  if (suicidality.every((answer) => answer && answer !== "yes")) implied.precipitants = suicidality.includes(NOT_JUDGED) ? NOT_JUDGED : NONE;
  return implied;
}

// A value of undefined opens the question again.
function putAnswer(answers, name, value) {
  for (const implied of Object.keys(impliedBy(answers))) delete answers[implied];
  if (value === undefined) delete answers[name];
  else answers[name] = value;
  Object.assign(answers, impliedBy(answers));
}

const answer = (name, value) => change((work) => putAnswer(work.answers, name, value));

// `valueOf` gives an open question's answer, or undefined to leave it open.
function fillRest(valueOf) {
  change(({ answers }) => {
    for (const question of questions) {
      if (isOpen(answers, question)) putAnswer(answers, question.name, valueOf(question));
    }
  });
}

function modelAnswer({ name, form }) {
  const ours = session.item.ours[name];
  if (name === "attempts") return ours === "0" ? undefined : ours;
  if (name === "last_attempt") return ours?.slice(0, 4) ?? NOT_JUDGED;
  return ours || (form === "list" ? NONE : "unstated");
}

// "None" and "?" stand alone. Members keep the order of the question, so that equal lists are equal text.
function withMemberToggled({ members }, given, toggled) {
  const chosen = new Set(given?.split(";"));
  if ([NONE, NOT_JUDGED].includes(toggled)) return chosen.has(toggled) ? undefined : toggled;
  if (!chosen.delete(toggled)) chosen.add(toggled);
  return members.map(({ name }) => name).filter((name) => chosen.has(name)).join(";") || undefined;
}

function isAnswerTo({ form, members }, value) {
  if (typeof value !== "string") return false;
  if (form === "flag") return FLAG_VALUES.includes(value);
  if (form === "value") return /^(\d+|\?)$/.test(value);
  return [NONE, NOT_JUDGED].includes(value) || value.split(";").every((name) => named(members, name));
}

// What both reviewers have only because it followed from answers on which they differ is open too.
function agreedAnswers({ start, disputes = [] }) {
  const answersOf = (side) => ({ ...start.answers, ...Object.fromEntries(disputes.map(({ question, sides }) => [question, sides[side]])) });
  const [first, second, agreed] = [answersOf(0), answersOf(1), start.answers].map(impliedBy);
  const isUnfounded = (name) => name in first && name in second && !(name in agreed);
  return Object.fromEntries(Object.entries(start.answers).filter(([name]) => !isUnfounded(name)));
}

const answerRecords = {
  fileSuffix: "answers.jsonl",
  idField: "patient_id",

  startOf: (item) => ({ done: item.start.done, answers: agreedAnswers(item) }),

  recordOf: (item, { answers }) => ({ patient_id: item.id, answers }),

  // Null, if the line is damaged.
  workOf(item, { answers, done }) {
    if (!answers || typeof answers !== "object") return null;
    const isSound = Object.entries(answers).every(([name, value]) => named(questions, name) && isAnswerTo(named(questions, name), value));
    return isSound && !(done && questions.some((question) => isOpen(answers, question))) ? { answers } : null;
  },
};
