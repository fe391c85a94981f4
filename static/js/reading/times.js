// Writes each time in the reader's own zone and language.
import { aroundRedraws } from "../redraws.js";

const MINUTE_MS = 60_000;
const DAY_MS = 24 * 60 * MINUTE_MS;

/** @param {Intl.DateTimeFormatOptions} options */
function formatter(options) {
  /** @type {Intl.DateTimeFormat | undefined} */
  let format;
  // Making one takes milliseconds.
  return (/** @type {Date} */ time) => {
    format ??= new Intl.DateTimeFormat(undefined, options);
    return format.format(time);
  };
}

const clock = formatter({ timeStyle: "short" });
const weekday = formatter({ weekday: "short" });
const day = formatter({ day: "numeric", month: "short" });
const date = formatter({ dateStyle: "medium" });

/** @param {HTMLTimeElement} element */
function words(element) {
  const [time, now] = [new Date(element.dateTime), new Date()];
  if (time.toDateString() === now.toDateString()) return clock(time);
  const age = now.getTime() - time.getTime();
  const when = (age > 0 && age < 6 * DAY_MS ? weekday : time.getFullYear() === now.getFullYear() ? day : date)(time);
  return "short" in element.dataset ? when : `${when}, ${clock(time)}`;
}

/** @param {ParentNode} root */
export function showTimes(root = document, selector = "time[datetime]:not([data-shown])") {
  for (const element of /** @type {NodeListOf<HTMLTimeElement>} */ (root.querySelectorAll(selector))) {
    element.dataset.shown = words(element);
    // A message's text must stay its own, so a style draws its time.
    if (!element.parentElement?.matches("[data-kind]")) element.textContent = element.dataset.shown;
  }
}

showTimes();
aroundRedraws((/** @type {Element[]} */ _, /** @type {boolean} */ onlyGrows) => (onlyGrows ? null : showTimes));
// A day ends.
setInterval(() => document.hidden || showTimes(document, "time[datetime]"), 10 * MINUTE_MS);
