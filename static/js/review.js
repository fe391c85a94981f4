// The review pane: comments on its lines, which are kept in the browser until they are sent, and commits.
import { hasGone, strayComment } from "./changes/stray_comments.js";
import { send } from "./composer.js";
import { fragment } from "./fragments.js";
import { post, toast } from "./requests.js";
import { followEnd } from "./scrolling.js";
import { here } from "./showing.js";
import { recall, recallObject, remember } from "./storage.js";
import { close, showBeside } from "./viewer.js";

const viewer = document.getElementById("panel-other");
const pane = () => document.getElementById("review");

// By what each is about: the file, the line's number and its text.
const comments = () => recallObject("comments");

function subjectOf(line) {
  const [before, after] = [...line.querySelectorAll("i")].map(({ dataset }) => dataset.label);
  const path = decodeURIComponent(line.closest("[data-path]").dataset.path);
  return `${path}:${after || `${before} (a removed line)`}\n> ${line.lastElementChild.textContent}`;
}

function showCount() {
  const count = Object.keys(comments()).length;
  const label = `Send ${count} comment${count > 1 ? "s" : ""}`;
  Object.assign(document.getElementById("send-comments"), { hidden: !count, textContent: label });
}

function newBox(subject) {
  const box = document.getElementById("comment-template").content.firstElementChild.cloneNode();
  box.dataset.subject = subject;
  box.value = comments()[subject] ?? "";
  return box;
}

function boxFor(line) {
  if (!line.nextElementSibling?.matches(".comment")) line.after(newBox(subjectOf(line)));
  return line.nextElementSibling;
}

function commentOn(line) {
  const stray = [...viewer.querySelectorAll(".stray-comment .comment")].find(({ dataset }) => dataset.subject === subjectOf(line));
  (stray ?? boxFor(line)).focus();
}

const isGone = (line) => hasGone(line, line.querySelectorAll("i")[1].dataset.label);

// A turn's review lacks the lines of other turns, and a folded file has none yet.
function isOutdated(subject) {
  const file = [...pane().querySelectorAll("[data-path]")].find(({ dataset }) => subject.startsWith(`${decodeURIComponent(dataset.path)}:`));
  return !pane().dataset.entry && (!file || file.querySelector(".body").childElementCount > 0);
}

function restoreComments(within) {
  const kept = comments();
  const commented = [...pane().querySelectorAll(".line:not(.gap)")].filter((line) => subjectOf(line) in kept);
  const gone = new Set(commented.filter(isGone).map(subjectOf));
  for (const line of commented) if (within.contains(line) && !isGone(line)) boxFor(line);
  const placed = new Set([...pane().querySelectorAll(".comment")].map(({ dataset }) => dataset.subject));
  const strays = Object.keys(kept).filter((subject) => !placed.has(subject));
  document.getElementById("stray-comments").replaceChildren(...strays.map((subject) => strayComment(subject, newBox(subject), gone.has(subject) || isOutdated(subject))));
  showCount();
}

export const review = (query, from) => showBeside("review", query, from);

viewer.addEventListener("tripod:pane-filled", () => {
  if (!pane()) return;
  restoreComments(viewer);
  for (const box of viewer.querySelectorAll("#commit textarea")) box.value = recall("commit");
});

function sendComments() {
  const each = Object.entries(comments()).map(([subject, text]) => `${subject}\n${text.trim()}`);
  send(["My comments on your changes:", ...each].join("\n\n"));
  remember("comments", "");
  close();
}

viewer.addEventListener("click", ({ target }) => {
  const line = target.closest("#review .line:not(.gap)");
  if (line && getSelection().isCollapsed) commentOn(line);
  if (target.closest("#send-comments")) sendComments();
});

viewer.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
  if (step === undefined || !event.target.matches("#review .lines")) return;
  event.preventDefault();
  const lines = [...event.target.querySelectorAll(".line:not(.gap)")];
  const index = lines.findIndex((line) => line.matches(".chosen"));
  const line = lines[Math.min(Math.max(index + step, 0), lines.length - 1)];
  lines[index]?.classList.remove("chosen");
  line.classList.add("chosen");
  line.scrollIntoView({ block: "nearest" });
  if (!step) commentOn(line);
});

viewer.addEventListener("input", ({ target }) => {
  if (target.matches("#commit textarea")) remember("commit", target.value);
  if (!target.matches(".comment")) return;
  const text = target.value.trim() ? target.value : undefined;
  remember("comments", JSON.stringify({ ...comments(), [target.dataset.subject]: text }));
  showCount();
});

viewer.addEventListener("toggle", async ({ target }) => {
  const body = target.querySelector(".body");
  if (!target.open || !body || body.childElementCount) return;
  const query = { entry: pane().dataset.entry, path: target.parentElement.dataset.path };
  body.innerHTML = (await fragment(`${here()}/review`, query).catch(({ message }) => toast(message))) ?? "";
  if (body.isConnected) restoreComments(body);
}, { capture: true });

viewer.addEventListener("submit", async (event) => {
  if (event.target.id !== "commit") return;
  event.preventDefault();
  try {
    await post(event.target.getAttribute("action"), new FormData(event.target));
  } catch ({ message }) {
    return toast(message);
  }
  remember("commit", "");
  close();
  followEnd();
});

document.addEventListener("tripod:undone", () => {
  // An empty tab is drawn anew when it is next selected.
  if (pane() && viewer.hidden) viewer.replaceChildren();
  else if (pane()) review({ entry: pane().dataset.entry });
});
