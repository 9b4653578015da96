// Scrolls through the page if it has grown, and lets it work. Gives whether it means to do more.
// Time is counted in the page's own turns, so a machine that is busy waits for longer.
async ({ turns, turnMs, depth }) => {
  const own = window[Symbol.for("pagetide")] ?? { set: setTimeout.bind(window), timers: new Set() };
  const turn = (ms) => new Promise((done) => own.set(done, ms));
  const frame = () => new Promise((done) => requestAnimationFrame(() => own.set(done)));

  // An application often scrolls a box of its own, and not the document.
  let box = document.scrollingElement;
  const overflows = (node) => node.scrollHeight > node.clientHeight + 1;
  if (!box || !overflows(box)) {
    box = document.elementFromPoint(innerWidth / 2, innerHeight / 2);
    while (box && !(overflows(box) && /auto|scroll/.test(getComputedStyle(box).overflowY)))
      box = box.parentElement;
  }
  const isNew = Boolean(box) && box.scrollHeight !== own.height;
  const home = box?.scrollTop;
  if (isNew) {
    own.height = box.scrollHeight;
    const step = Math.max(box.clientHeight, 200);
    for (let top = 0; top < Math.min(own.height, depth); top += step) {
      box.scrollTo({ top, behavior: "instant" });
      await frame();
    }
  }
  for (let n = 0; n < turns; n++) await turn(turnMs);
  if (isNew) box.scrollTo({ top: box === document.scrollingElement ? 0 : home, behavior: "instant" });
  await frame();
  return isNew || own.timers.size > 0 || document.readyState !== "complete";
};
