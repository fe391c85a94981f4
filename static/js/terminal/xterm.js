// Loads xterm.js, and makes a terminal in the page's colours.
const LIBRARY = new URL("../vendor/xterm-6.0.0/", import.meta.url);
const SCROLLBACK_LINES = 10000;
// Black to white, and then their bright forms.
const LIGHT = "#1e1f23 #b92b27 #18733b #8a5700 #3053d0 #9a2fa8 #08667a #8b8e96 #5f626a #d03a35 #1f8a48 #a36800 #4467e6 #b23fc1 #0c7f98 #b9bbc1";
const DARK = "#42454d #ff7b72 #6cd08f #edbb5f #7f9bff #d9a1f0 #74d0e0 #d2d3d7 #8b8e96 #ffa49d #93e3ad #f6d28a #a9baff #e7c0f7 #a0e2ed #ffffff";
const NAMES = "Black Red Green Yellow Blue Magenta Cyan White".split(" ");

/** @typedef {any} Xterm The vendored library has no types. */

const [{ Terminal }, { FitAddon }, { Unicode11Addon }, { WebLinksAddon }] = await Promise.all(
  ["xterm", "addon-fit", "addon-unicode11", "addon-web-links"].map((name) => import(`${LIBRARY}${name}.js`)),
);

export const darkMode = matchMedia("(prefers-color-scheme: dark)");

export function theme() {
  const { color, backgroundColor } = getComputedStyle(document.body);
  const colours = (darkMode.matches ? DARK : LIGHT).split(" ");
  const names = [...NAMES.map((name) => name.toLowerCase()), ...NAMES.map((name) => `bright${name}`)];
  return {
    ...Object.fromEntries(names.map((name, index) => [name, colours[index]])),
    foreground: color,
    background: backgroundColor,
    cursor: color,
    cursorAccent: backgroundColor,
    selectionBackground: `${colours[4]}55`,
  };
}

/**
 * No addon gives output the clipboard, and a link opens only on a click.
 * @param {HTMLElement} element
 * @param {(address: string, isLabelled: boolean) => void} openLink
 * @returns {{xterm: Xterm, room: () => [number, number] | undefined}}
 */
export function createXterm(element, openLink) {
  const xterm = new Terminal({
    allowProposedApi: true,
    fontFamily: getComputedStyle(element).getPropertyValue("--mono"),
    fontSize: 13,
    minimumContrastRatio: 4.5,
    macOptionClickForcesSelection: true,
    scrollback: SCROLLBACK_LINES,
    theme: theme(),
    linkHandler: { activate: (/** @type {Event} */ _, /** @type {string} */ address) => openLink(address, true) },
  });
  const fit = new FitAddon();
  xterm.loadAddon(fit);
  xterm.loadAddon(new Unicode11Addon());
  xterm.unicode.activeVersion = "11";
  xterm.loadAddon(new WebLinksAddon((/** @type {Event} */ _, /** @type {string} */ address) => openLink(address, false)));
  xterm.open(element);

  /** @returns {[number, number] | undefined} */
  function room() {
    const { cols, rows } = fit.proposeDimensions() ?? {};
    return element.clientHeight && cols > 1 && rows > 1 ? [Math.min(cols, 1000), Math.min(rows, 1000)] : undefined;
  }
  return { xterm, room };
}
