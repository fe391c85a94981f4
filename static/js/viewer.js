// The pane beside the transcript, for the parts of the page that show something in it.
import "./pane/controls.js";
import { showFile, showOther } from "./pane/opening.js";

export { close } from "./pane/frame.js";

/** Resolves to whether it is now shown. */
export const showBeside = (route, query, from) => (route === "file" ? showFile(query, from) : showOther(route, query, from));
