// Back and Forward on a page that is not a conversation's. The steps that switching added to the history
// share one document, even once a reload has made it this page.
const loaded = location.pathname;

addEventListener("popstate", () => document.body.dataset.conversation || location.pathname === loaded || location.reload());
