// Makes a step wait for what its action asked of a WebSocket, an event stream or a streamed response.
// A step already waits for short timers, so each expected message starts a timer that is cleared when it arrives.
(() => {
  const done = Symbol.for("resume.streams");
  if (window[done]) return;
  window[done] = true;

  function expect() {
    const timer = setTimeout(() => {}, 600);
    return () => clearTimeout(timer);
  }

  const send = WebSocket.prototype.send;
  WebSocket.prototype.send = function (...args) {
    send.apply(this, args);
    this.addEventListener("message", expect(), { once: true });
  };

  const read = ReadableStreamDefaultReader.prototype.read;
  ReadableStreamDefaultReader.prototype.read = function (...args) {
    return read.apply(this, args).finally(expect());
  };

  for (const name of ["WebSocket", "EventSource"]) {
    window[name] = new Proxy(window[name], {
      construct(...args) {
        const source = Reflect.construct(...args);
        source.addEventListener("message", expect(), { once: true });
        return source;
      },
    });
  }
})();
