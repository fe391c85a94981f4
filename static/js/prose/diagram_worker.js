// Runs Mermaid away from the page, which it can then neither touch nor hold up.
Reflect.get(globalThis, "importScripts")("../../vendor/mermaid-13.0.0/mermaid.min.js");

addEventListener("message", async ({ data: { source, theme } }) => {
  postMessage("begun");
  const mermaid = Reflect.get(globalThis, "mermaid");
  try {
    mermaid.initialize({ startOnLoad: false, securityLevel: "strict", theme });
    const { svg, width, height } = await mermaid.render("diagram", source);
    postMessage({ svg, width, height });
  } catch (error) {
    // The rest quotes the source, which the page shows anyway.
    const [problem] = (error instanceof Error ? error.message : String(error)).split(/\n *\d+ \|/);
    postMessage({ problem });
  }
});
