// Keeps the selection on its words. A morph drops it from any text that it changes or replaces.
import { Passage } from "./passage.js";
import { aroundRedraws } from "./redraws.js";

function remember(redrawn, node, offset, leads) {
  const element = redrawn.find((one) => one.contains(node));
  if (!element) return null;
  const before = new Passage(element);
  const bookmark = before.bookmark(before.offsetOf(node, offset), leads);
  return () => {
    const after = element.isConnected && new Passage(element);
    return after && after.pointAt(after.find(bookmark), leads);
  };
}

aroundRedraws((redrawn) => {
  const selection = getSelection();
  if (!redrawn.length || selection.isCollapsed) return null;
  const range = selection.getRangeAt(0);
  const backwards = selection.anchorNode !== range.startContainer || selection.anchorOffset !== range.startOffset;
  const findStart = remember(redrawn, range.startContainer, range.startOffset, true);
  const findEnd = remember(redrawn, range.endContainer, range.endOffset, false);
  if (!findStart && !findEnd) return null;
  return () => {
    const start = findStart?.() || [range.startContainer, range.startOffset];
    const end = findEnd?.() || [range.endContainer, range.endOffset];
    selection.setBaseAndExtent(...(backwards ? [...end, ...start] : [...start, ...end]));
  };
});
