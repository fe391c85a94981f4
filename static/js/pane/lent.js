// What the tabs' own bundles take from the page's. A second copy of these modules would have its own state.
export { restoreKept, showProblem } from "../branches/actions.js";
export { dismiss } from "../dialogs.js";
export { sendHere } from "../new_chat/start.js";
export { post, toast } from "../requests.js";
export { addToMessage } from "../shared/message_box.js";
export { here, onArriving } from "../showing.js";
export { claim, close, isCovering, panelOf, select } from "./frame.js";
export { showChanges, showFile } from "./opening.js";
