// Rows of a table, whether the page writes it with <tr>, with ARIA's roles, or as boxes that line up.

const MAX_BLOCKS_IN_CELL = 3; // A cell with more is a part of the page's layout, and not a value.

const visibleChildren = (node) =>
  [...childrenOf(node)].filter((child) => child instanceof Element && (Element.prototype.checkVisibility.call(child) || getComputedStyle(child).display === "contents"));

const hasLooseText = (node) => [...childrenOf(node)].some((child) => child.nodeType === Node.TEXT_NODE && child.data.trim());

function neighbours(node) {
  return ["previousElementSibling", "nextElementSibling"].flatMap((way) => {
    let other = node[way];
    while (other && !Element.prototype.checkVisibility.call(other)) other = other[way];
    return other ?? [];
  });
}

// The left edges of three or more boxes that stand side by side, or null.
function columnsOf(node) {
  if (node instanceof HTMLFormElement || node.childElementCount < 3 || !/flex|grid/.test(getComputedStyle(node).display)) return null;
  const rects = visibleChildren(node).map((child) => child.getBoundingClientRect());
  const abreast = rects.length >= 3 && rects.every((rect, i) => !i || rect.left >= rects[i - 1].right - 1);
  return abreast ? rects.map((rect) => Math.round(rect.left)) : null;
}

// The nodes that may be the rows above and below: siblings, and for a first child, those of its parent's siblings.
function peersOf(node, depth = 2) {
  const climbs = depth && !node.previousElementSibling && node.parentElement;
  const cousins = climbs ? peersOf(node.parentElement, depth - 1).flatMap((each) => visibleChildren(each)[0] ?? []) : [];
  return [...neighbours(node), ...cousins];
}

// Boxes form a row if those of the same kind of node above or below begin in the same places.
function linesUp(node) {
  const columns = columnsOf(node);
  return Boolean(columns) && peersOf(node).some((other) => {
    const theirs = other.tagName === node.tagName && columnsOf(other);
    return theirs && [0, 1, 2].every((i) => theirs[i] === columns[i]);
  });
}

// The cells of a row, or null for any other node.
function cellsOf(node, display) {
  const isRow = node.tagName === "TR" || display === "table-row" || node.role === "row" || (/flex|grid/.test(display) && linesUp(node));
  return isRow && !hasLooseText(node) ? visibleChildren(node) : null;
}

// A cell's text. A field gives its value, and a link is left out if a sentence in the cell has its words already.
function cellText(items) {
  const said = (item) => items.some((other) => other.role === "text" && other !== item && other.name.includes(item.name));
  const words = (item) => (isField(item.node) && item.role !== "button" ? item.value : item.control && said(item) ? "" : item.name);
  return items.map(words).filter(Boolean).join(" ");
}

// `cells` holds each cell's node and items. An empty cell keeps its place, and so does a column that a cell spans.
function rowText(cells) {
  const spanned = ({ node }, i) => Array(i < cells.length - 1 ? (node.colSpan ?? 1) - 1 : 0).fill("");
  return cells.flatMap((cell, i) => [cellText(cell.items), ...spanned(cell, i)]).join(" | ");
}

// Whether a row with controls in it is a record, and not a form or a page that is laid out as a table.
function isRecord(row, cells) {
  const items = cells.flatMap((cell) => cell.items);
  const texts = (some) => some.filter((item) => item.role === "text");
  const afterHeading = (item) => isField(item.node) && item.node.closest("td")?.previousElementSibling?.tagName === "TH";
  const typedInto = items.filter((item) => takesText(item.node) || (isField(item.node) && item.node.matches("select, [type=file]")));
  return (
    cells.filter((cell) => cell.items.length).length > 1 &&
    (texts(items).length > 0 || (row.tagName === "TR" && !typedInto.length)) &&
    !(typedInto.length && typedInto.every(afterHeading)) &&
    !items.some((item) => item.isRow || item.label || item.role === "heading" || item.role === FRAME) &&
    cells.every((cell) => texts(cell.items).length <= MAX_BLOCKS_IN_CELL) &&
    rowText(cells).length <= MAX_TEXT
  );
}
