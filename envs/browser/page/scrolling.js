// Decides which box a scroll moves. While a modal blocks the page, only boxes in front of the page can move.

const isPinned = (node) => [...ancestry(node)].some((each) => getComputedStyle(each).position === "fixed");

// A dialog that is larger than the window and moves with the page can be read only by scrolling the page.
function modalJuts(direction) {
  return [...fronts].some((node) => {
    const { top, bottom, left, right } = node.getBoundingClientRect();
    return { up: top < 0, down: bottom > innerHeight, left: left < 0, right: right > innerWidth }[direction] && !isPinned(node);
  });
}

// A key that a modal does not handle scrolls the page behind it. `noteOffsets` and `restoreOffsets` undo that.
let offsets = [];

function noteOffsets() {
  const page = ["up", "down", "left", "right"].some(modalJuts) ? [] : [document.scrollingElement];
  const boxes = [...ancestry(focusedNode())].filter((node) => isBehindModal(node) && node !== document.scrollingElement);
  offsets = [...page, ...boxes].filter(Boolean).map((node) => [node, { left: node.scrollLeft, top: node.scrollTop, behavior: "instant" }]);
}

async function restoreOffsets() {
  requestAnimationFrame(() => {}); // A key scrolls with the next frame.
  await keyPause();
  if (findModal()?.node === modal?.node) for (const [node, offset] of offsets) node.scrollTo(offset);
}

// Scrolls the nearest box round the target that can move; with no target, the page or else its largest box.
function scroll(target, direction) {
  const [across, down] = { up: [0, -1], down: [0, 1], left: [-1, 0], right: [1, 0] }[direction];
  const page = document.scrollingElement ?? document.documentElement;
  const scrolls = (node) => !isBehindModal(node) && /auto|scroll/.test(getComputedStyle(node)[across ? "overflowX" : "overflowY"]);
  const area = (node) => node.clientWidth * node.clientHeight;
  function move(node) {
    const [left, top] = [node.scrollLeft, node.scrollTop];
    const [width, height] = [Math.min(node.clientWidth, innerWidth), Math.min(node.clientHeight, innerHeight)];
    node.scrollBy({ left: across * width * 0.8, top: down * height * 0.8, behavior: "instant" });
    return left !== node.scrollLeft || top !== node.scrollTop;
  }
  const movePage = () => (!modal || modalJuts(direction)) && move(page);
  const largest = () =>
    [...new Set([...listed.filter((item) => !item.distance).flatMap((item) => [...ancestry(item.node)]), ...fronts])]
      .filter(scrolls).sort((a, b) => area(b) - area(a));
  const node = target === null ? null : resolve(target).node;
  const moved = node
    ? [...ancestry(node)].filter(scrolls).some(move) || movePage()
    : movePage() || largest().some(move);
  if (moved) requestAnimationFrame(() => {}); // The page hears of a scroll with the next frame.
  return moved;
}
