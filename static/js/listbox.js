// The option that a dialog's search field points at.

export class Listbox {
  active = null;

  constructor(dialog) {
    this.dialog = dialog;
    this.input = dialog.querySelector("[role=combobox]");
  }

  get options() {
    return [...this.dialog.querySelectorAll("[role=option]")];
  }

  activate(option) {
    this.active?.setAttribute("aria-selected", "false");
    this.active = option;
    this.input.setAttribute("aria-expanded", Boolean(option));
    if (!option) return this.input.removeAttribute("aria-activedescendant");
    option.setAttribute("aria-selected", "true");
    this.input.setAttribute("aria-activedescendant", option.id);
    option.scrollIntoView({ block: "nearest" });
  }

  move(direction) {
    const { options } = this;
    this.activate(options.at((options.indexOf(this.active) + direction) % options.length));
  }
}
