// The open file: drawing it, and drawing it again when it changes on the disk.
import { here } from "../conversation.js";
import { latestOnly } from "../fragments.js";
import { all, byId, closest, find, parse } from "../shared/dom.js";
import { add, spanOf } from "./adding.js";
import { Lines } from "./lines.js";
import { patchChildren } from "./patching.js";
import { scrollToPlace } from "./places.js";
import { pathOf } from "./rows.js";

const IMAGES_MS = 1000;

export class OpenFile {
  element = byId("open-file");
  looks = latestOnly();
  lines = new Lines(this.element, () => this.nameButton());

  /** @param {import("./state.js").Kept} kept */
  constructor(kept) {
    this.kept = kept;
    const { element } = this;
    const addChosen = () => add(this.path, this.lines.chosen);
    element.addEventListener("click", ({ target }) => closest(target, "[data-add]") && addChosen());
    element.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.target !== find(element, ".source") || !this.lines.chosen.length) return;
      event.preventDefault();
      addChosen();
    });
    element.addEventListener("scroll", ({ target }) => this.body && target === this.body && kept.noteScroll("file", this.body), { capture: true, passive: true });
  }

  get body() {
    return find(this.element, ":scope > [role=group]");
  }

  get top() {
    return find(this.element, "[data-version]");
  }

  get path() {
    return this.top ? pathOf(this.top) : "";
  }

  /**
   * @param {string} markup
   * @param {Record<string, string>} query What it was asked for with.
   */
  show(markup, query) {
    this.looks.cancel();
    this.draw(parse(markup));
    this.kept.set({ file: { ...query, file: this.path }, scrolls: { ...this.kept.now.scrolls, file: [0, 0] } });
    if (this.body) scrollToPlace(this.body, query);
  }

  /** @param {DocumentFragment} fresh */
  draw(fresh) {
    const source = find(fresh, ".source");
    if (source) patchChildren(source, [...source.children]);
    this.element.replaceChildren(fresh);
    this.lines.choose([]);
    this.describeImage();
  }

  async follow() {
    const { file } = this.kept.now;
    // Which of them was meant is for the user to say.
    if (!file || find(this.element, ".unshown ul")) return;
    const markup = await this.looks.get(`${here()}/file`, { ...file, seen: this.top?.dataset.version ?? "" });
    if (!markup) return;
    const fresh = parse(markup);
    // Images that came later would move the text from where it was scrolled to.
    const images = Promise.allSettled([...fresh.querySelectorAll("img")].map((image) => image.decode()));
    await Promise.race([images, new Promise((resolve) => setTimeout(resolve, IMAGES_MS))]);
    if (file !== this.kept.now.file || !this.element.isConnected) return;
    const [source, freshSource] = [this.element, fresh].map((root) => find(root, ".source"));
    const hadFocus = this.element.contains(document.activeElement);
    if (source && freshSource) this.patch(source, freshSource);
    else {
      this.draw(fresh);
      this.restoreScroll();
    }
    if (hadFocus && !this.body?.contains(document.activeElement)) this.focus();
  }

  /** Until the file has come, its place holds the focus for it. */
  focus() {
    (this.body ?? this.element).focus({ preventScroll: true });
  }

  restoreScroll() {
    if (this.body) this.kept.restoreScroll("file", this.body);
  }

  /**
   * @param {HTMLElement} source
   * @param {HTMLElement} fresh
   */
  patch(source, fresh) {
    const { chosen, ends } = this.lines;
    const { scrollLeft, scrollTop } = source;
    const parts = [...(fresh.parentNode?.children ?? [])];
    patchChildren(source, [...fresh.children]);
    for (const one of all(this.element, ":scope > :not(.source)")) one.remove();
    source.before(...parts.slice(0, parts.indexOf(fresh)));
    source.after(...parts.slice(parts.indexOf(fresh) + 1));
    source.scrollTo(scrollLeft, scrollTop);
    this.lines.choose(chosen.every((line) => line.isConnected) ? ends : []);
  }

  nameButton() {
    const { chosen } = this.lines;
    const what = chosen.length ? `line${chosen.length > 1 ? "s" : ""} ${spanOf(chosen)} ` : "";
    const [button, label] = [find(this.element, "[data-add]"), `Add ${what}to message`];
    if (button && button.textContent !== label) button.textContent = label;
  }

  describeImage() {
    const image = /** @type {HTMLImageElement | null} */ (find(this.element, ".image-preview img"));
    if (!image) return;
    image.decode().then(
      () => image.isConnected && image.naturalWidth && find(this.element, "[data-dimensions]")?.replaceChildren(`${image.naturalWidth} × ${image.naturalHeight}, `),
      () => {
        image.hidden = true;
        image.nextElementSibling?.removeAttribute("hidden");
      },
    );
  }
}
