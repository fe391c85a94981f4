// Starts the demo's task on a new branch, with the agent of this conversation.
import { post, toast } from "../requests.js";
import { byId, closest, find, messageOf, parse } from "../shared/dom.js";
import { goTo } from "../showing.js";

document.addEventListener("click", async ({ target }) => {
  const text = closest(target, "[data-starts-task]")?.dataset.startsTask;
  if (!text) return;
  try {
    const opened = await post("/conversations", { agent: byId("header").dataset.agent });
    const started = await post(`${opened.headers.get("HX-Redirect")}/messages`, { id: `tour-${Date.now()}`, text, where: "new" });
    goTo(find(parse(await started.text()), "a")?.getAttribute("href"));
  } catch (error) {
    toast(messageOf(error));
  }
});
