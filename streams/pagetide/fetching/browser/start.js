// Runs in each frame before the page's own scripts.
(() => {
  const LONGEST_MS = 3000;
  const [set, clear] = [setTimeout.bind(window), clearTimeout.bind(window)];
  // The timers that may be about to draw something. One that another has set is a clock's.
  const timers = new Set();
  let depth = 0;
  window.setTimeout = function (work, ms, ...rest) {
    if (typeof work !== "function") return set(work, ms, ...rest);
    const own = depth + 1;
    const id = set(() => {
      timers.delete(id);
      depth = own;
      try {
        work.apply(window, rest);
      } finally {
        depth = 0;
      }
    }, ms);
    if (own <= 2 && !(ms > LONGEST_MS)) timers.add(id);
    return id;
  };
  window.clearTimeout = (id) => (timers.delete(id), clear(id));

  // A closed root can't be read from outside, though a reader sees it.
  const [roots, attach] = [new WeakMap(), Element.prototype.attachShadow];
  Element.prototype.attachShadow = function (options) {
    const root = attach.call(this, options);
    roots.set(this, root);
    return root;
  };

  // These would go past the gateway, or open another tab.
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport"])
    delete window[name];
  window.open = () => null;
  window.print = () => {};
  Object.defineProperty(window, Symbol.for("pagetide"), { value: { set, timers, roots } });
})();
