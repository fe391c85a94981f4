// Says what wants the user's attention in the tab's title and icon, and on the menu button.
import { isBusy, listedLinks, newsOf, onListChange, otherLinks } from "./sidebar.js";

// Most pressing first.
const WORDS = { waiting: "waiting for an answer", failed: "failed", interrupted: "interrupted", incomplete: "incomplete", unread: "unread", working: "working" };

const icon = document.getElementById("tab-icon");
const menu = document.getElementById("menu");
const header = document.getElementById("header");

function standingOf(link) {
  const news = newsOf(link);
  const beingRead = news !== "waiting" && !document.hidden && link.hasAttribute("aria-current");
  return (!beingRead && news) || (isBusy(link) ? "working" : "");
}

function tally(standings) {
  const count = (kind) => standings.filter((standing) => standing === kind).length;
  const kinds = Object.keys(WORDS).filter(count);
  return {
    foremost: kinds[0],
    wanting: standings.filter((standing) => standing && standing !== "working").length,
    words: kinds.map((kind) => `${count(kind)} ${WORDS[kind]}`).join(", "),
  };
}

function show() {
  const all = tally(listedLinks().map(standingOf));
  document.title = (all.wanting ? `(${all.wanting}) ` : "") + [header?.dataset.title, all.words, "Tripod"].filter(Boolean).join(" · ");
  const picture = { interrupted: "failed", incomplete: "failed" }[all.foremost] ?? all.foremost;
  const { href } = new URL(`../marks/tripod${picture ? `-${picture}` : ""}.svg`, import.meta.url);
  if (icon.href !== href) icon.href = href;

  const elsewhere = tally(otherLinks().map(newsOf));
  menu.title = elsewhere.words;
  if (elsewhere.foremost) menu.dataset.news = elsewhere.foremost;
  else delete menu.dataset.news;
}

show();
onListChange(show);
document.addEventListener("visibilitychange", show);
