// What the mouse rests on.

const hovered = () => [...document.querySelectorAll(":hover")].at(-1);

let mouseAt = null;
nativeListen.call(window, "mousemove", (event) => event.isTrusted && (mouseAt = [event.clientX, event.clientY]), true);

// Whether the page has moved under the mouse, and Chromium has not noticed yet.
const hoverIsStale = () => Boolean(mouseAt) && document.elementFromPoint(...mouseAt) !== hovered();

// Chromium works out what is hovered at the start of a frame.
const nextFrame = () => runsScripts() && new Promise((resolve) => (requestAnimationFrame(() => resolve()), later(resolve, TIMER_PATIENCE)));

// Chromium draws the tooltip of a `title` outside the page, so it is listed for as long as the mouse rests.
let resting = null;
const rest = () => void (resting = hovered());
for (const type of ["mousedown", "keydown"]) nativeListen.call(window, type, () => (resting = null), true);

function tooltips() {
  const node = resting && resting === hovered() && resting.closest("[title]");
  const name = node && tidy(node.getAttribute("title"));
  return name ? [{ role: "tooltip", name, node, clip: viewport() }] : [];
}
