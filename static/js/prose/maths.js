// Draws TeX as MathML with Temml, which is fetched when the first formula is shown.
import { all } from "../shared/dom.js";
import { Drawing, staticFile } from "./drawing.js";

const LIBRARY = "vendor/temml-0.14.0";
const DELIMITED = /^(?:\$\$?|\\[([])(.*?)(?:\$\$?|\\[)\]])([.,]?)$/s;
// Without `trust`, no command can make an image, a class, a style or a link out of the page. Sizes are in em and pt.
const OPTIONS = { throwOnError: true, trust: false, maxSize: [20, 200] };

/** @typedef {{render: (tex: string, into: Element, options: object) => void}} Temml */

/** @type {{temml: Temml, sheet: CSSStyleSheet} | undefined} */
let library;
/** @type {Promise<void> | undefined} */
let loading;

async function load() {
  const script = Object.assign(document.createElement("script"), { src: staticFile(`${LIBRARY}/temml.min.js`) });
  const loaded = new Promise((onload, onerror) => document.head.append(Object.assign(script, { onload, onerror })));
  const [styles] = await Promise.all([fetch(staticFile(`${LIBRARY}/Temml-Local.css`)), loaded]);
  const sheet = new CSSStyleSheet();
  // The fonts are declared in prose.css, since a shadow tree cannot declare any.
  sheet.replaceSync((await styles.text()).replace(/@font-face\s*{.*?}/s, ""));
  library = { temml: Reflect.get(globalThis, "temml"), sheet };
}

class Maths extends Drawing {
  draw() {
    if (!library) {
      loading ??= load();
      loading.then(
        () => this.draw(),
        () => {
          loading = undefined;
        },
      );
      return;
    }
    const source = this.textContent ?? "";
    const [, tex = source, punctuation = ""] = DELIMITED.exec(source) ?? [];
    const holder = document.createElement("span");
    try {
      library.temml.render(tex + punctuation, holder, { ...OPTIONS, displayMode: this.matches(".display") });
    } catch {
      return this.show(null);
    }
    // `\ref` and `\eqref` make an empty link, which Temml fills in only for labels in the document itself.
    if (holder.querySelector("a")) return this.show(null);
    holder.part.add("formula");
    // A wide one scrolls.
    if (this.matches(".display")) holder.tabIndex = 0;
    holder.firstElementChild?.setAttribute("part", "math");
    if (this.shadowRoot) this.shadowRoot.adoptedStyleSheets = [library.sheet];
    this.show(holder);
  }
}

customElements.define("tripod-maths", Maths);

// The browser would break the copied line at each fraction, though it copies none of the drawing.
document.addEventListener("copy", (event) => {
  const selection = getSelection();
  const formulas = all(document, "tripod-maths:not(.display)").filter((one) => selection?.containsNode(one, true));
  if (!formulas.length || selection?.isCollapsed) return;
  for (const formula of formulas) formula.classList.add("copying");
  event.clipboardData?.setData("text/plain", String(selection));
  for (const formula of formulas) formula.removeAttribute("class");
  event.preventDefault();
});
