// Carries out the actions that templates/palette/actions.html lists.

const deeds = {
  click: (target) => target.click(),
  focus: (target) => target.focus(),
  agents: (settings) => location.assign(`/agents${settings.search}`),
  usage: (settings) => location.assign(`/usage${settings.search}`),
  pick(select) {
    select.focus();
    try {
      select.showPicker();
    } catch {
      // Not every browser lets a script open it; the arrow keys still do.
    }
  },
};

export const actions = [...document.getElementById("palette-template").content.querySelectorAll("[data-deed]")];

/** Adds deeds, by the names that the list uses. */
export const offer = (more) => Object.assign(deeds, more);

function targetOf({ dataset }) {
  return [...document.querySelectorAll(dataset.target)].find((target) => !target.disabled && !target.closest("[hidden]"));
}

export const isAvailable = (action) => action.dataset.deed in deeds && Boolean(targetOf(action));

export function perform(action) {
  if (isAvailable(action)) deeds[action.dataset.deed](targetOf(action), action.dataset.target);
}
