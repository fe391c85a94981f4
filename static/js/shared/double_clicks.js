// A click can remove its button and bring another under the pointer, which the second half of a double
// click would then press: the next held message's "Send now", or the next question's "Allow".

/** @type {Element | null} */
let pressed = null;

/** @param {MouseEvent} event */
function dropSecondClick(event) {
  const button = event.target instanceof Element ? event.target.closest("button") : null;
  if (event.detail > 1 && pressed && button && button !== pressed) {
    event.preventDefault();
    event.stopImmediatePropagation();
  } else {
    pressed = button;
  }
}

addEventListener("click", dropSecondClick, { capture: true });
