// The episode's own clipboard. Chromium's is shared by all episodes in the browser, so it is never read.
// The content maps each type to text, or to base64 for a picture. clipboard.py carries it between documents.

const CLIPBOARD = Symbol.for("resume.clipboard");
const EMPTY = {};
const clipboardContent = () => window[CLIPBOARD] ?? EMPTY;
const isText = (type) => !type.startsWith("image/");
const blobOf = (type, data) => new Blob([isText(type) ? data : Uint8Array.from(atob(data), (c) => c.charCodeAt(0))], { type });
const base64Of = (buffer) => btoa(Array.from(new Uint8Array(buffer), (byte) => String.fromCharCode(byte)).join(""));

let unreported = false;

function setClipboard(content) {
  window[CLIPBOARD] = content;
  unreported = true;
  reportClipboard();
}

// A new tab may copy before it has been given the function that reports, so every snapshot tries again.
function reportClipboard() {
  if (!unreported || !window.__resumeCopied) return;
  unreported = false;
  window.__resumeCopied(nativeStringify(clipboardContent()));
}

if (window.Clipboard) {
  Object.assign(Clipboard.prototype, {
    writeText: async (text) => setClipboard({ "text/plain": String(text) }),
    readText: async () => clipboardContent()["text/plain"] ?? "",
    async write([item]) {
      const content = {};
      for (const type of item?.types ?? []) {
        const blob = await item.getType(type);
        content[type] = isText(type) ? await blob.text() : base64Of(await blob.arrayBuffer());
      }
      setClipboard(content);
    },
    async read() {
      const blobs = Object.entries(clipboardContent()).map(([type, data]) => [type, blobOf(type, data)]);
      return blobs.length ? [new ClipboardItem(Object.fromEntries(blobs))] : [];
    },
  });
  watchPromise(Clipboard.prototype, "write");
}

// What the browser itself would copy, or null if it would leave the clipboard alone.
function selectedContent(command) {
  const [field, selection] = [focusedNode(), getSelection()];
  const text = String(selection);
  if (!text || field?.type === "password" || (command === "cut" && !(field && takesText(field)))) return null;
  if (field && isField(field)) return { "text/plain": text };
  const holder = document.createElement("div");
  holder.append(selection.getRangeAt(0).cloneContents());
  return { "text/plain": text, "text/html": holder.innerHTML };
}

// The page's handlers get a `clipboardData` of ours, because the real one cannot be read after the event.
function onCopy(event) {
  if (!event.isTrusted) return;
  const data = new DataTransfer();
  Object.defineProperty(event, "clipboardData", { value: data });
  const before = clipboardContent();
  let selected = selectedContent(event.type);
  function store() {
    const given = data.types.length ? Object.fromEntries(data.types.map((type) => [type, data.getData(type)])) : null;
    setClipboard((event.defaultPrevented ? given : selected) ?? before);
  }
  // The handlers may change the selection or the data, so a listener that runs after them all takes the copy.
  const last = () => (clearTimeout(fallback), (selected = selectedContent(event.type)), store());
  nativeListen.call(window, event.type, last, { once: true });
  // If a handler stops the event, that listener never runs, so this timer takes the copy instead.
  const fallback = setTimeout(() => (removeEventListener(event.type, last), clipboardContent() === before && store()));
}

let pastesPlainText = false;

function onPaste(event) {
  if (!event.isTrusted) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  const focused = focusedNode(); // An event does not reveal a target within a closed shadow root.
  paste(focused && takesText(focused) && !focused.isContentEditable ? focused : event.composedPath()[0]);
}

function paste(target) {
  const { "text/plain": text = "" } = clipboardContent();
  const content = pastesPlainText ? { "text/plain": text } : clipboardContent();
  const data = new DataTransfer();
  for (const [type, value] of Object.entries(content)) {
    if (isText(type)) data.setData(type, value);
    else data.items.add(new File([blobOf(type, value)], type.replace("/", "."), { type }));
  }
  const options = { bubbles: true, cancelable: true, composed: true };
  if (!target.dispatchEvent(new ClipboardEvent("paste", { ...options, clipboardData: data }))) return;
  const field = focusedNode();
  if (!field || !takesText(field)) return;
  const rich = field.isContentEditable && field.contentEditable !== "plaintext-only";
  const input = { ...options, inputType: "insertFromPaste", ...(rich ? { dataTransfer: data } : { data: text }) };
  if (!field.dispatchEvent(new InputEvent("beforeinput", input))) return;
  if (rich && content["text/html"]) document.execCommand("insertHTML", false, content["text/html"]);
  else if (text) document.execCommand("insertText", false, field.tagName === "INPUT" ? oneLine(text) : text);
}

const oneLine = (text) => text.replace(/[\r\n]+$/, "").replace(/\r?\n/g, " ");
const onClipboardKey = (event) => (pastesPlainText = event.shiftKey && event.code === "KeyV");

// `document.open()` removes every listener, so each snapshot calls this again.
function watchClipboard() {
  const listeners = { copy: onCopy, cut: onCopy, paste: onPaste, keydown: onClipboardKey };
  for (const [type, listener] of Object.entries(listeners)) nativeListen.call(window, type, listener, true);
  reportClipboard();
}
watchClipboard();

// No listener runs in a frame without scripts, so its clipboard keys are carried out here. Returns whether one was.
function clipboardWithoutScripts(command) {
  if (runsScripts()) return false;
  if (command === "paste") return paste(focusedNode() ?? document.documentElement), true;
  const content = selectedContent(command);
  if (content) setClipboard(content);
  if (content && command === "cut") document.execCommand("delete");
  return true;
}
