// The list of conversations: what it says about them, and moving through it.
import { offer } from "./actions.js";
import { listPast } from "./groups.js";
import { destination, goTo, onArriving, onLeaving } from "./showing.js";

const SCROLL = "tripod:sidebar-scroll";
const BUSY = ["starting", "working", "stopping"];

const sidebar = document.getElementById("sidebar");
const nav = sidebar.querySelector("nav");
const list = document.getElementById("recent");
const search = document.getElementById("search");

export const currentLink = () => list.querySelector("[aria-current]");
export const listedLinks = () => [...list.querySelectorAll(".group:not([data-key=archived]) li:not(.abandoned) > a, [aria-current]")];
export const otherLinks = () => listedLinks().filter((link) => !link.hasAttribute("aria-current"));
export const isBusy = (link) => BUSY.includes(link.dataset.state);

/** "waiting", "failed", "interrupted", "incomplete", "unread" or nothing. */
export function newsOf({ dataset }) {
  if (dataset.state === "waiting") return "waiting";
  if (dataset.outcome && dataset.outcome !== "stopped") return dataset.outcome;
  return "unread" in dataset ? "unread" : "";
}

export function onListChange(listener) {
  new MutationObserver(listener).observe(list, { subtree: true, childList: true, characterData: true, attributes: true });
}

const openSidebar = () => sidebar.checkVisibility() || sidebar.showPopover();

export function closeSidebar() {
  if (sidebar.matches(":popover-open")) sidebar.hidePopover();
}

export function visit(address) {
  closeSidebar();
  goTo(address);
}

/** The other conversations, from the one below the current one round to the one above it. */
function onwards() {
  const links = listedLinks();
  const here = links.findIndex((link) => link.pathname === destination());
  return [...links.slice(here + 1), ...links.slice(0, Math.max(here, 0))];
}

async function step(index) {
  if (currentLink()) await listPast(currentLink().parentElement);
  onwards().at(index)?.click();
}

offer({
  next: () => step(0),
  previous: () => step(-1),
  nextWaiting: () => onwards().find((link) => newsOf(link) === "waiting")?.click(),
  reveal(button) {
    openSidebar();
    button.click();
  },
  search() {
    openSidebar();
    search.focus();
    search.select();
  },
});

nav.addEventListener("click", (event) => {
  if (event.target.closest("a")?.getAttribute("href") !== location.pathname || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  visit(location.pathname);
});

sidebar.addEventListener("keydown", (event) => {
  const direction = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!direction || event.isComposing) return;
  const stops = [search, ...nav.querySelectorAll("a, #found summary")].filter((stop) => stop.checkVisibility());
  if (!stops.includes(event.target)) return;
  event.preventDefault();
  stops[stops.indexOf(event.target) + direction]?.focus();
});

// Once the window is wide, the sidebar is part of the page again.
addEventListener("resize", () => document.getElementById("menu").checkVisibility() || closeSidebar());

nav.scrollTop = sessionStorage.getItem(SCROLL);
onLeaving(closeSidebar);
onArriving(() => currentLink()?.scrollIntoView({ block: "nearest" }));
// Not on leaving the page, where reading the offset would hold up the next one.
nav.addEventListener("scroll", () => sessionStorage.setItem(SCROLL, nav.scrollTop), { passive: true });
