// Opens the login dialog for a `data-login` button, and follows the login until it ends.
import { dismiss, show } from "../dialogs.js";
import { htmx, post, tell, toast } from "../requests.js";
import { closest, find, messageOf, parse } from "../shared/dom.js";

const POLL_MS = 400;
/** @type {Record<string, string>} By the `data-retries` of a failure's button. */
const RESUMING = { message: "Send the message again", start: "Send the message again", turn: "Carry on" };

class LoginDialog {
  #dialog;
  #fields;
  #opener;
  #address;
  #shown = "";
  #isReplaced = false;
  /** Requests go one at a time, so that an older answer never replaces a newer one. */
  #asking = Promise.resolve();

  /**
   * @param {string} markup
   * @param {Record<string, string>} fields
   * @param {HTMLElement} opener
   */
  constructor(markup, fields, opener) {
    const dialog = /** @type {HTMLDialogElement} */ (parse(markup).firstElementChild);
    this.#dialog = dialog;
    this.#fields = fields;
    this.#opener = opener;
    this.#address = `/logins/${dialog.dataset.attempt}`;
    dialog.addEventListener("click", (event) => this.#clicked(event));
    dialog.addEventListener("close", () => this.#closed());
    show(dialog);
  }

  get #isOver() {
    return Boolean(find(this.#dialog, "[data-stage=done], [data-stage=failed]"));
  }

  async follow() {
    while (this.#dialog.open && !this.#isOver) {
      await this.#ask({});
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    }
  }

  /** @param {Record<string, string>} answer */
  #ask(answer) {
    this.#asking = this.#asking
      .then(async () => this.#draw(await (await post(this.#address, answer)).text()))
      .catch((error) => {
        find(this.#dialog, "#login-news")?.replaceChildren(messageOf(error));
        this.#shown = "";
      });
    return this.#asking;
  }

  /** @param {string} text */
  async #draw(text) {
    if (text === this.#shown || !this.#dialog.open) return;
    this.#shown = text;
    await htmx.swap({ text, sourceElement: this.#dialog, target: find(this.#dialog, "#login"), swap: "outerMorph" });
    const [resume, retry] = [find(this.#dialog, "#login-resume"), this.#retryButton()];
    if (resume && retry) Object.assign(resume, { textContent: RESUMING[retry.dataset.retries ?? ""], hidden: false });
    if (this.#isOver) (find(this.#dialog, ".primary:not([hidden])") ?? find(this.#dialog, "#login-close"))?.focus();
  }

  /** The failure's own, if there is anything to send. */
  #retryButton() {
    const retry = this.#opener.parentElement && find(this.#opener.parentElement, "[data-retries]");
    return retry?.dataset.retries !== "start" || find(document, "#log [data-delivery=waiting]") ? retry : null;
  }

  /** @param {MouseEvent} event */
  async #clicked(event) {
    // The click that brings the window back from the provider's page must not cancel the login.
    if (event.target === this.#dialog && !this.#isOver) return event.stopImmediatePropagation();
    const button = closest(event.target, "button");
    const { answer, restarts } = button?.dataset ?? {};
    if (answer) this.#ask(JSON.parse(answer));
    if (button?.id === "login-resume") {
      dismiss(this.#dialog);
      this.#retryButton()?.click();
    }
    if (restarts) {
      this.#isReplaced = true;
      dismiss(this.#dialog);
      await tell(`${this.#address}/end`);
      logIn({ ...this.#fields, ...JSON.parse(restarts) }, this.#opener);
    }
  }

  #closed() {
    if (this.#isReplaced) return;
    if (!this.#isOver) toast("The login was cancelled. Press “Log in” to try again.");
    tell(`${this.#address}/end`, {}, true);
  }
}

let isOpening = false;

/**
 * @param {Record<string, string>} fields
 * @param {HTMLElement} opener
 */
async function logIn(fields, opener) {
  if (isOpening) return;
  isOpening = true;
  try {
    new LoginDialog(await (await post("/logins", fields)).text(), fields, opener).follow();
  } catch (error) {
    toast(messageOf(error));
  } finally {
    isOpening = false;
  }
}

document.addEventListener("click", ({ target }) => {
  const button = closest(target, "[data-login]");
  if (button) logIn(JSON.parse(button.dataset.login ?? ""), button);
});
