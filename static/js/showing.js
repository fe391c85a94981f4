// Which conversation the page shows. That changes without a page load: see switching.js.
const page = document.body.dataset;
const departures = [];
const arrivals = [];
const unfinished = new Set();

export const here = () => `/c/${page.conversation}`;

/** A conversation's row in the sidebar. */
export const rowOf = (id) => document.getElementById(`chat-${id}`);

/** Runs while the page still shows the conversation that it is about to leave. */
export const onLeaving = (listener) => departures.push(listener);

/** Runs now, and again whenever the page has been drawn for a conversation. */
export function onArriving(listener) {
  arrivals.push(listener);
  listener();
}

/** Work whose outcome belongs to this conversation. While there is any, another one gets a new page. */
export function keepPageFor(work) {
  const done = () => unfinished.delete(work);
  unfinished.add(work);
  work.then(done, done);
  return work;
}

export const isPageKept = () => unfinished.size > 0;

export function turnTo(draw) {
  for (const listener of departures) listener();
  draw();
  for (const listener of arrivals) listener();
}

/** The address of the conversation that is on its way, or else of this one. */
export const destination = () => page.goingTo ?? here();

let open = (address) => address === location.pathname || location.assign(address);

export const openWith = (opener) => (open = opener);
/** Never loads the same page again, which would lose the reader's place. */
export const goTo = (address) => open(address);
