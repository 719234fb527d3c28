"""The JavaScript that tells when a page has finished with what a step started."""

WATCH = """if (!window[Symbol.for("trotline")]) {
  const {setTimeout: later, clearTimeout: cancel, requestAnimationFrame: nextFrame} = window, now = Date.now;
  const timers = new Map(), animations = new Set();
  let running = null, changedAt = 0, changes = 0, refusals = [];
  window.print = () => {};
  window.setTimeout = function setTimeout(handler, delay, ...rest) {
    if (typeof handler !== "function") return later(handler, delay, ...rest);
    const timer = {began: running?.began ?? now(), depth: (running?.depth ?? 0) + 1, delay: +delay || 0};
    const id = later(function (...given) {
      timers.delete(id);
      running = timer;
      // Code that awaited this timer goes on a few microtasks later.
      [1, 2, 3, 4].reduce(done => done.then(), Promise.resolve()).then(() => running = null);
      return handler.apply(this, given);
    }, delay, ...rest);
    timers.set(id, timer);
    return id;
  };
  window.clearTimeout = window.clearInterval = function clearTimeout(id) { timers.delete(id); cancel(id); };
  const animate = Element.prototype.animate;
  Element.prototype.animate = function (...given) {
    const animation = animate.apply(this, given), forget = () => animations.delete(animation);
    animations.add(animation);
    animation.finished.then(forget, forget);
    return animation;
  };
  new MutationObserver(() => { changedAt = now(); changes++; })
    .observe(document, {subtree: true, childList: true, attributes: true, characterData: true});
  addEventListener("scroll", () => changes++, {capture: true, passive: true});
  addEventListener("invalid", ({target}) => refusals = [...refusals.slice(-4), [now(), target]], true);

  const frame = () => new Promise(done => { nextFrame(() => later(done)); later(done, 100); });
  const isEnding = animation => animation.playState === "running" &&
    animation.effect?.getComputedTiming().endTime <= 1000 && animation.timeline === document.timeline;
  // A longer timer more often takes a message away than brings one, unless nothing has been shown yet.
  const isDue = (timer, since) =>
    timer.began >= since && timer.depth <= 3 && timer.delay <= (changedAt < since ? 2500 : 1000);
  Object.defineProperty(window, Symbol.for("trotline"), {value: async ({since, until}) => {
    while (document.readyState === "loading" && performance.now() < 10000) await frame();
    const stopsMoving = now() + 1000;
    for (let quiet = 0; quiet < 2 && now() < until;) {
      const before = changes;
      await frame();
      const moves = changes > before || [...document.getAnimations(), ...animations].some(isEnding);
      const waits = [...timers.values()].some(each => isDue(each, since));
      quiet = waits || (moves && now() < stopsMoving) ? 0 : quiet + 1;
    }
    // The browser shows why it will not send a form in a bubble that is no part of the page.
    return refusals
      .filter(([at, field]) => at >= since && field.getRootNode().activeElement === field)
      .map(([, field]) => [field.labels?.[0]?.innerText || field.name, field.validationMessage]);
  }});
}"""
"""It runs before the page's own scripts. A page that tampers with it only spoils the waiting for itself."""

SETTLED = """function (times) {
  return ((this.ownerDocument ?? document).defaultView ?? window)[Symbol.for("trotline")]?.(times);
}"""
