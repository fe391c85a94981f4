// Shows another conversation in this page, which is quicker than loading its own and gives the same result.
// Whenever that is in doubt, the browser loads the page.
import { withPrefetch } from "./prefetch.js";
import { htmx } from "./requests.js";
import { destination, here, isPageKept, openWith, rowOf, turnTo } from "./showing.js";
import { releaseTyping } from "./typeahead.js";

// All that the server draws differently in two conversations' pages. The elements stay, since scripts listen to them.
const PARTS = "header conversation-menu approvals older log welcome activity terminals pending start tray message controls new-chat-form open-settings compare stored";
const CONVERSATION = /^\/c\/[^/]+$/;
// After this, the browser's own signs of loading are better than none.
const PATIENCE_MS = 2000;

const page = document.body.dataset;
let latest;

function refill(present, incoming) {
  // Taken out meanwhile, so that a screen reader does not read a whole transcript as news.
  const { parentNode, nextSibling } = present;
  present.remove();
  for (const name of present.getAttributeNames()) present.removeAttribute(name);
  for (const { name, value } of incoming.attributes) present.setAttribute(name, value);
  present.replaceChildren(...incoming.childNodes);
  parentNode.insertBefore(present, nextSibling);
  htmx.process(present, true);
}

function draw(other) {
  for (const id of PARTS.split(" ")) refill(document.getElementById(id), other.getElementById(id));
  Object.assign(page, other.body.dataset);
  const row = other.querySelector("#arrivals [aria-current]").parentElement;
  if (!document.getElementById(row.id)) document.getElementById("arrivals").append(row);
  // A phone's keyboard would cover what the user came to read.
  if (!matchMedia("(pointer: coarse)").matches) document.getElementById("message").focus();
}

async function fetchPage(address) {
  const markup = await (await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MS) })).text();
  return new DOMParser().parseFromString(markup, "text/html");
}

const leadsToConversation = (link) => !link.target && link.origin === location.origin && CONVERSATION.test(link.pathname);
const pageAt = withPrefetch(
  (link) => page.connection === "live" && leadsToConversation(link) && ![here(), destination()].includes(link.pathname),
  (address) => fetchPage(address).catch(() => null),
  (address) => {
    const row = rowOf(new URL(address, location.href).pathname.replace("/c/", ""));
    return JSON.stringify([row?.dataset, row?.firstElementChild.dataset]);
  },
);

function stay() {
  latest = null;
  delete page.goingTo;
}

async function show(address, { record, load }) {
  const mine = (latest = Symbol());
  page.goingTo = new URL(address, location.href).pathname;
  const other = page.connection === "live" && (await pageAt(address));
  if (latest !== mine) return;
  const { build, conversation } = other ? other.body.dataset : {};
  const fits = conversation && build === page.build && page.connection === "live" && !isPageKept();
  stay();
  if (fits) {
    record?.();
    turnTo(() => draw(other));
  }
  releaseTyping();
  if (!fits) load();
}

function turnBack() {
  stay();
  releaseTyping();
}

function open(address) {
  if (address === here() && address === location.pathname) return turnBack();
  show(address, { record: () => history.pushState(null, "", address), load: () => location.assign(address) });
}
openWith(open);

/** Draws this conversation again, around another entry. */
export function showAgain(query) {
  const address = `${here()}?${new URLSearchParams(query)}`;
  // A page that has just loaded is not live yet, and is loaded again.
  show(address, { record: () => history.replaceState(null, "", address), load: () => location.replace(address) });
}

// On the window, so that every other listener has had its say.
addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (!link || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  if (!leadsToConversation(link)) return;
  // A link within this page, or one that reloads it.
  if (link.pathname === here() && !link.search) return;
  event.preventDefault();
  open(link.href);
});

addEventListener("popstate", () => {
  if (location.pathname === here()) turnBack();
  else show(location.href, { load: () => location.reload() });
});
