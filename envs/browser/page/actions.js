// The parts of actions that need the DOM. A function that cannot do its job throws a `Refusal` for the agent.

class Refusal extends Error {}
function refuse(why) {
  throw new Refusal(why);
}

const SET_DIRECTLY = {
  date: "2024-03-31", time: "14:30", "datetime-local": "2024-03-31T14:30", month: "2024-03", week: "2024-W13",
  color: "#ff8800", range: "50",
};

function nodeAt(x, y) {
  let node = document.elementFromPoint(x, y);
  for (let inner; node && (inner = shadowOf(node)?.elementFromPoint(x, y)) && inner !== node; ) node = inner;
  return node;
}

function* ancestry(node) {
  for (; node; node = parentOf(node)) yield node;
}

function reaches(node, x, y) {
  const hit = nodeAt(x, y);
  // Text in a slot is hit as its host.
  return [...ancestry(hit)].some((n) => n === node || n.control === node) || hit === node.getRootNode().host;
}

function refuseCovered(x, y) {
  const cover = nodeAt(x, y);
  const words = cover ? tidy(wordsOf(cover)).slice(0, 60).toWellFormed() : "";
  refuse(`something else covers the target${words && `: ${JSON.stringify(words)}`}`);
}

// A target is an index into the last snapshot, or a point.
function resolve(target) {
  const item = Array.isArray(target) ? { node: nodeAt(...target) ?? document.documentElement } : listed[target];
  return item?.node.isConnected ? item : refuse("the target is no longer on the page");
}

// A point at which the mouse would hit the target, after scrolling to it if need be.
function aim(target, reveal) {
  if (Array.isArray(target)) return target;
  const { node, shape } = resolve(target);
  if (isDisabled(node)) refuse("the target is disabled");
  const points = () =>
    [...(shape ?? node).getClientRects()].map((rect) => overlap(rect, viewport())).filter(hasArea).flatMap((rect) =>
      [[0.5, 0.5], [0.1, 0.5], [0.9, 0.5], [0.5, 0.1], [0.5, 0.9]].map(([across, down]) =>
        [rect.x + rect.width * across, rect.y + rect.height * down]));
  const free = () => points().find(([x, y]) => reaches(node, x, y));
  const point = !reveal && free();
  if (point) return point;
  node.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
  if (shape && !points().length) scrollBy(0, shape.getBoundingClientRect().top - innerHeight / 2);
  return free() ?? (points().length ? refuseCovered(...points()[0]) : refuse("the target cannot be brought into view"));
}

// From a point in a child frame to the same point in this one.
function outward(index, [x, y]) {
  const { node } = resolve(index);
  const [left, top] = contentOrigin(node);
  return reaches(node, left + x, top + y) ? [left + x, top + y] : refuseCovered(left + x, top + y);
}

// The child frame under a point, and the point within it.
function inward([x, y]) {
  const hit = nodeAt(x, y);
  const index = listed.findIndex((item) => item.role === FRAME && item.node === hit);
  if (index < 0) return null;
  const [left, top] = contentOrigin(hit);
  return [index, [x - left, y - top]];
}

function fieldAt(target) {
  aim(target);
  const { node } = resolve(target);
  const field = node.closest("label")?.control ?? node.closest("select") ?? node;
  return isDisabled(field) ? refuse("the target is disabled") : field;
}

function needCursor() {
  const { activeElement, body } = document;
  if (activeElement === body && !body?.isContentEditable) refuse("no field has the cursor; give a target, or use press for keys");
}

function announce(field) {
  for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
}

// Readies a field for `text`. Returns whether keystrokes must follow.
function prepare(target, text) {
  const field = fieldAt(target);
  if (field.tagName === "SELECT") return choose(target, text), false;
  if (field.type === "file") refuse("click this field to choose a file");
  if (!field.isContentEditable && !(isField(field) && ["textbox", "slider"].includes(controlRole(field)))) {
    refuse("the target is not a field that takes text");
  }
  if (field.readOnly) refuse("the field is read-only");
  if (field.type === "number" && Number.isNaN(Number(text))) refuse("this field takes a number, such as 12.5");
  if (Object.hasOwn(SET_DIRECTLY, field.type)) return setValue(field, text.trim()), false;
  if (field.isContentEditable) {
    const editor = [...ancestry(field)].findLast((node) => node.isContentEditable);
    editor.focus();
    getSelection().selectAllChildren(editor);
  } else {
    field.focus();
    field.select();
  }
  return true;
}

function setValue(field, text) {
  // A date field shows month/day/year, so an agent that reads the screen may well type that.
  const shown = field.type === "date" && text.match(/^(\d\d?)\/(\d\d?)\/(\d{4})$/);
  const value = shown ? `${shown[3]}-${shown[1].padStart(2, "0")}-${shown[2].padStart(2, "0")}` : text;
  const trial = Object.assign(field.cloneNode(), { value });
  const valid = { range: /^-?\d+(\.\d+)?$/.test(value), color: /^#[\da-f]{6}$/i.test(value) }[field.type];
  if (!(valid ?? (trial.value || !value))) refuse(`this field takes a value such as ${SET_DIRECTLY[field.type]}`);
  field.focus();
  // Frameworks such as React replace the element's own setter and ignore what is set through it.
  Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(field, value);
  announce(field);
}

function choose(target, text) {
  if (dropdown && [...ancestry(resolve(target).node)].includes(dropdown.host)) return pick(dropdown.select, text);
  closeDropdown();
  const select = fieldAt(target);
  if (select.tagName !== "SELECT") refuse("the target is not a drop-down list; click it instead");
  pick(select, text);
}

function pick(select, text) {
  const [options, wanted] = [[...select.options], tidy(text)];
  const option =
    options.find((o) => tidy(o.label) === wanted) ??
    options.find((o) => tidy(o.label).toLowerCase() === wanted.toLowerCase()) ??
    refuse(`the list has no option ${JSON.stringify(wanted)}`);
  if (isDisabled(option)) refuse("that option is disabled");
  take(select, option);
}

function take(select, option) {
  closeDropdown();
  select.focus();
  if (option.selected && !select.multiple) return;
  option.selected = !option.selected;
  announce(select);
}

// Chromium draws an open <select> outside the page, where no screenshot or click reaches. This list is in it.
let dropdown = null;

function closeDropdown() {
  dropdown?.host.remove();
  dropdown = null;
}

function openDropdown(select) {
  const rect = select.getBoundingClientRect();
  const below = innerHeight - rect.bottom >= Math.min(rect.top, 24 * select.length);
  const host = Object.assign(document.createElement("div"), { popover: "manual" });
  host.style.cssText = `all: initial; position: fixed; overflow: auto; background: white; outline: 1px solid gray;
    font: ${getComputedStyle(select).font}; left: ${rect.left}px; min-width: ${rect.width}px;
    ${below ? `top: ${rect.bottom}px` : `bottom: ${innerHeight - rect.top}px`};
    max-height: ${below ? innerHeight - rect.bottom : rect.top}px`;
  const root = host.attachShadow({ mode: "open" });
  for (const option of select.options) {
    if (option.hidden) continue;
    const row = Object.assign(document.createElement("div"), { role: "option", textContent: option.label || "\xa0" });
    Object.assign(row, { ariaSelected: option.selected, ariaDisabled: isDisabled(option) });
    row.style.cssText = `padding: 0.2em 0.4em; white-space: nowrap; color: ${isDisabled(option) ? "gray" : "black"};
      background: ${option.selected ? "#cfe0fc" : "none"}`;
    row.onclick = (event) => (event.stopPropagation(), isDisabled(option) || take(select, option));
    root.append(row);
  }
  (select.closest("dialog") ?? document.documentElement).append(host);
  host.showPopover();
  dropdown = { host, select };
}

addEventListener("mousedown", (event) => {
  const path = event.composedPath();
  if (path.includes(dropdown?.host)) return event.preventDefault(), event.stopPropagation();
  const [node, wasOpen] = [path[0], dropdown?.select];
  closeDropdown();
  if (node.tagName !== "SELECT" || node.multiple || node.size > 1 || node.disabled || event.button) return;
  event.preventDefault();
  node.focus();
  if (node !== wasOpen) openDropdown(node);
}, true);
addEventListener("keydown", (event) => {
  if (dropdown && ["Enter", "Escape"].includes(event.key)) event.preventDefault();
  if (["Enter", "Escape", "Tab"].includes(event.key)) closeDropdown();
}, true);
// The pickers for dates and colours are out of reach too, and would swallow the keys that follow.
addEventListener("click", (event) => {
  const [node] = event.composedPath();
  if (node.tagName === "INPUT" && node.type !== "range" && Object.hasOwn(SET_DIRECTLY, node.type)) event.preventDefault();
}, true);

// Scrolls the nearest box round the target that can move; with no target, the page or else its largest box.
function scroll(target, direction) {
  const [across, down] = { up: [0, -1], down: [0, 1], left: [-1, 0], right: [1, 0] }[direction];
  const page = document.scrollingElement ?? document.documentElement;
  const scrolls = (node) => /auto|scroll/.test(getComputedStyle(node)[across ? "overflowX" : "overflowY"]);
  const area = (node) => node.clientWidth * node.clientHeight;
  function move(node) {
    const [left, top] = [node.scrollLeft, node.scrollTop];
    const [width, height] = [Math.min(node.clientWidth, innerWidth), Math.min(node.clientHeight, innerHeight)];
    node.scrollBy({ left: across * width * 0.8, top: down * height * 0.8, behavior: "instant" });
    return left !== node.scrollLeft || top !== node.scrollTop;
  }
  const largest = () =>
    [...new Set(listed.filter((item) => !item.distance).flatMap((item) => [...ancestry(item.node)]))]
      .filter(scrolls).sort((a, b) => area(b) - area(a));
  const moved = target === null
    ? move(page) || largest().some(move)
    : [...ancestry(resolve(target).node)].filter(scrolls).some(move) || move(page);
  if (moved) requestAnimationFrame(() => {}); // The page hears of a scroll with the next frame.
  return moved;
}

const calls = { snapshot, idle, tick, drain, aim, outward, inward, prepare, needCursor, choose, scroll };
// The replacer undoes the `toJSON` that some old libraries give to arrays.
const nativeStringify = JSON.stringify;
const stringify = (value) => nativeStringify(value, [].toJSON && function (key) { return this[key]; });
Object.defineProperty(window, "__resume", {
  value: {
    node: (index) => listed[index]?.node,
    async call(name, args) {
      try {
        return stringify({ result: (await calls[name](...args)) ?? null });
      } catch (error) {
        if (error instanceof Refusal) return stringify({ refusal: error.message });
        throw error;
      }
    },
  },
});
