// Finds the modal that blocks the page: a <dialog>, a dialog that ARIA calls modal, or a veil drawn over the window.

const DIALOGS = "dialog[open], [role=dialog], [role=alertdialog], [aria-modal=true]";

let modal = null; // In the last snapshot, the node that blocked the page, and which of the three kinds it was.
let fronts = new Set(); // The nodes in front of the blocked page. They and their descendants can still be used.

const isWithin = (node, outer) => [...ancestry(node)].includes(outer);
const isBehindModal = (node) => Boolean(modal) && ![...ancestry(node)].some((each) => fronts.has(each));

function pointsIn(rect) {
  const shares = [0.5, 0.03, 0.97];
  const { x, y, width, height } = overlap(rect, viewport());
  return width && height ? shares.flatMap((across) => shares.map((down) => [x + width * across, y + height * down])) : [];
}

const isOnTop = (node) => pointsIn(node.getBoundingClientRect()).some((point) => isWithin(nodeAt(...point), node));
const isShown = (node) => node.checkVisibility({ opacityProperty: true, visibilityProperty: true }) && isOnTop(node);

// Every node under a point, the top one first.
const stackAt = (x, y) => nodeAt(x, y)?.getRootNode().elementsFromPoint(x, y) ?? [];

function fillsWindow(node) {
  if (node === document.body || node === document.documentElement) return false;
  const { position, zIndex } = getComputedStyle(node);
  if (position !== "fixed" || zIndex < 0) return false;
  const { width, height } = overlap(node.getBoundingClientRect(), viewport());
  return width > 0.97 * innerWidth && height > 0.97 * innerHeight;
}

// An app's frame or a background fills the window too, but only a veil lies over words that are not its own.
function coversWords(veil) {
  return pointsIn(viewport()).some((point) => {
    const stack = stackAt(...point);
    const under = stack.includes(veil) ? stack.slice(stack.indexOf(veil) + 1) : [];
    return under.some((node) => !isWithin(veil, node) && !isWithin(node, veil) && (node.matches("iframe") || tidy(wordsOf(node))));
  });
}

function findModal() {
  const stack = stackAt(innerWidth / 2, innerHeight / 2);
  const above = [...ancestry(stack[0])];
  // A point on a modal <dialog>'s backdrop hits the dialog. That finds the top one of several, even in a shadow root.
  const native = above.find((node) => node instanceof HTMLDialogElement && node.matches(":modal")) ??
    [...document.querySelectorAll("dialog:modal")].at(-1);
  if (native) return { node: native, kind: "native" };
  const dialogs = [...(stack[0]?.getRootNode() ?? document).querySelectorAll(DIALOGS)].filter(isShown);
  const declared = dialogs.findLast((node) => node.ariaModal === "true");
  // A dialog's own veil either contains it or lies under it.
  const dims = (veil) => dialogs.some((node) => stackAt(...pointsIn(node.getBoundingClientRect())[0]).includes(veil) && !isWithin(node, veil));
  const veil = stack.filter(fillsWindow).find((node) => coversWords(node) || dims(node));
  if (veil && !(declared && isWithin(declared, veil))) return { node: veil, kind: "veil" };
  return declared ? { node: declared, kind: "declared" } : null;
}

// Pages put a dialog's menus and messages anywhere in the document, so whatever floats on top belongs to it.
function standsInFront(node, position) {
  if (node === modal.node) return true;
  if (modal.kind === "native" || isWithin(modal.node, node)) return false;
  const floats = modal.kind === "veil" ? position !== "static" : position === "fixed" || position === "absolute";
  return floats && isOnTop(node);
}
