// Checks start programs, so only a page that may act has them run. The server keeps what they found.
import { tell } from "../requests.js";

if (document.body.dataset.setup === "agents") tell("/agents/check");
