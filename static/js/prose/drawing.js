// An element that holds source text, and shows a drawing of it.
//
// The drawing is in a shadow tree. So a morph finds only what the server sent, and leaves it alone.

/**
 * Relative to the bundle that this is part of.
 * @param {string} path
 */
export const staticFile = (path) => new URL(`../${path}`, import.meta.url).href;

export class Drawing extends HTMLElement {
  connectedCallback() {
    if (!this.shadowRoot) {
      this.attachShadow({ mode: "open" }).append(document.createElement("slot"));
      new MutationObserver(() => this.draw()).observe(this, { subtree: true, childList: true, characterData: true });
    }
    this.draw();
  }

  draw() {}

  /**
   * @param {Element | null} drawing Without one, the source shows.
   * @param {string} [problem]
   */
  show(drawing, problem) {
    const source = document.createElement("slot");
    source.part.add(drawing ? "drawn-source" : "source");
    source.ariaHidden = drawing && "true";
    const note = problem && Object.assign(document.createElement("span"), { part: "problem", textContent: problem });
    this.shadowRoot?.replaceChildren(drawing ?? "", source, note || "");
  }
}
