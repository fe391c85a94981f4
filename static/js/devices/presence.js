// Tells Tripod that someone is at this conversation, so that no phone is told what they can see.
// A page that is in view says nothing of that: the user may have walked away from it.
import { tell } from "../requests.js";
import { closeNotifications } from "./registration.js";

const EVERY_MS = 5000;
let last = { id: "", time: 0 };

function noteUse() {
  const { conversation: id } = document.body.dataset;
  if (!id || (id === last.id && Date.now() - last.time < EVERY_MS)) return;
  last = { id, time: Date.now() };
  tell(`/c/${id}/present`);
  closeNotifications(`/c/${id}`);
}

for (const event of ["pointerdown", "pointermove", "keydown", "wheel"]) addEventListener(event, noteUse, { passive: true, capture: true });
