// Which group a row of the sidebar belongs in. Groups are shown by rank, and then by their latest row.
const DAY_MS = 86_400_000;
const SPANS = [[0, "Today"], [1, "Yesterday"], [7, "Previous 7 days"], [30, "Previous 30 days"]];
// Intl would take longer to start than the rest of the script.
const MONTHS = "January February March April May June July August September October November December".split(" ");
const monthOf = (date) => `${MONTHS[date.getMonth()]} ${date.getFullYear()}`;

const PINNED = { key: "pinned", name: "Pinned", rank: 0 };
const NEEDS = {
  answer: { key: "needs:answer", name: "Needs an answer", rank: 1.1 },
  review: { key: "needs:review", name: "Needs a review", rank: 1.2 },
  nothing: { key: "needs:nothing", name: "Needs nothing", rank: 1.3 },
};
export const ARCHIVED = { key: "archived", name: "Archived", rank: 3, filter: { archived: "" } };
/** Has no rows of its own: it follows the dates, and loads the next rows for them. */
export const EARLIER = { key: "earlier", name: "", rank: 2, filter: {} };

export const named = (by, value, name) => ({ key: `${by}:${value}`, name, rank: 1, filter: { [by]: value }, hint: by === "project" ? value : "" });

const midnight = (time) => new Date(time).setHours(0, 0, 0, 0);
export const timeOf = (row) => -row.dataset.position;

const GROUPINGS = {
  date(row) {
    const age = Math.round((midnight(Date.now()) - midnight(timeOf(row))) / DAY_MS);
    const name = SPANS.find(([days]) => age <= days)?.[1] ?? monthOf(new Date(timeOf(row)));
    return { key: `date:${name}`, name, rank: 1 };
  },
  project: ({ dataset }) => named("project", dataset.project, dataset.project.split("/").at(-1) || dataset.project),
  needs({ dataset, firstElementChild: { dataset: link } }) {
    if (link.state === "waiting" || dataset.need === "answer") return NEEDS.answer;
    const isBusy = ["starting", "working", "stopping"].includes(link.state);
    return !isBusy && (dataset.need === "review" || "unread" in link) ? NEEDS.review : NEEDS.nothing;
  },
  agent: (row) => named("agent", row.dataset.agent, row.querySelector(".mark").alt),
};

export function groupOf(row, by) {
  // A question must not go unanswered, or a turn's end unread, for being out of sight.
  const { dataset } = row.firstElementChild;
  if ("archived" in row.dataset && dataset.state !== "waiting" && !("unread" in dataset)) return ARCHIVED;
  return "pinned" in row.dataset ? PINNED : GROUPINGS[by](row);
}

/** The server's order. */
export const newestFirst = (a, b) => timeOf(b) - timeOf(a) || (a.id < b.id ? 1 : -1);
