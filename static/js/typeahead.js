// What is typed while another conversation is on its way is meant for that one.
const page = document.body.dataset;
const box = document.getElementById("message");
let typed = "";

box.addEventListener("beforeinput", (event) => {
  if (!page.goingTo || !event.cancelable) return;
  event.preventDefault();
  if (event.inputType === "deleteContentBackward") typed = [...typed].slice(0, -1).join("");
  else typed += event.inputType === "insertLineBreak" ? "\n" : (event.data ?? "");
});

// These would send to, or stop, the conversation that is being left.
addEventListener("keydown", (event) => {
  if (!page.goingTo || event.shiftKey || event.isComposing) return;
  if (event.key === "Escape" || (event.key === "Enter" && event.target === box)) event.preventDefault();
}, { capture: true });

export function releaseTyping() {
  if (!typed) return;
  box.value += typed;
  typed = "";
  box.dispatchEvent(new Event("input", { bubbles: true }));
}
