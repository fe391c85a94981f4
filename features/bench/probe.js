// Both pages are timed by this. "Painted" is the first task after the frame that follows a change to the DOM.
window.probe = {
  afterPaint: () =>
    new Promise((resolve) =>
      requestAnimationFrame(() => {
        const channel = new MessageChannel();
        channel.port1.onmessage = () => resolve(Date.now());
        channel.port2.postMessage(null);
      }),
    ),

  when: (test) =>
    new Promise((resolve) => {
      const look = () => {
        if (!test()) return;
        observer.disconnect();
        resolve(probe.afterPaint());
      };
      const observer = new MutationObserver(look);
      observer.observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
      look();
    }),

  /** Whether the last element of this kind holds the word. */
  holds: (selector, word) => [...document.querySelectorAll(selector)].at(-1)?.textContent.includes(word),

  watch(selector, words) {
    probe.marks = Promise.all(words.map((word) => probe.when(() => probe.holds(selector, word))));
  },

  /** As `when`, but the word must also be on the screen. */
  async inView(selector, word) {
    let time = await probe.when(() => probe.holds(selector, word));
    const isShown = () => [...document.querySelectorAll(selector)].at(-1).getBoundingClientRect().top < innerHeight;
    while (!isShown()) time = await probe.afterPaint();
    return time;
  },

  /** The agent's words are the times at which it sent them, in milliseconds from `since`. */
  collectDelays(since) {
    const delays = (probe.delays = []);
    let seen = 0;
    new MutationObserver(async () => {
      const times = document.querySelector("[data-kind=agent]")?.textContent.match(/\d{5}/g) ?? [];
      const sent = times.slice(seen).map((time) => since + Number(time));
      seen = times.length;
      const painted = await probe.afterPaint();
      delays.push(...sent.map((time) => painted - time));
    }).observe(document.getElementById("log"), { subtree: true, childList: true, characterData: true });
  },
};

addEventListener("keydown", ({ key }) => key === "Enter" && (probe.sent = Date.now()), true);
if (location.hash.startsWith("#newest=")) probe.newest = probe.inView(...JSON.parse(decodeURIComponent(location.hash.slice(8))));
