"""The JavaScript that we run in a page. Each function takes one argument, which is passed as data."""

UNATTENDED = "for (const name of ['alert', 'confirm', 'prompt', 'print', 'close']) window[name] = () => {};"
"""Runs before the page's own scripts. A loop of real dialogs could not be interrupted."""

DRAIN = """{
  const fetch = window.fetch;
  window.fetch = (...given) => fetch(...given).then(response => {
    const has = (name, value) => response.headers.get(name)?.includes(value);
    if (has("cache-control", "no-store") && !has("content-type", "text/event-stream"))
      response.clone().body?.pipeTo(new WritableStream()).catch(() => {});
    return response;
  });
}"""
"""The browser never reports the end of a `no-store` response whose body nobody reads."""

OPEN_ROOTS = """{
  const attach = Element.prototype.attachShadow;
  Element.prototype.attachShadow = function (options) {
    return attach.call(this, {...options, mode: "open"});
  };
}"""
"""Runs before the page's own scripts, so that the snapshot can read every shadow root."""

OPEN_ROOT = """function () { Object.defineProperty(this.host, "shadowRoot", {value: this}); }"""
"""Only our own world sees the change."""

_SCROLLING = """
  const overflows = box => box.scrollHeight > box.clientHeight + 1;
  const scrolls = box => overflows(box) && /auto|scroll/.test(getComputedStyle(box).overflowY);
  // An application often scrolls a box in the middle of the window, and not the window.
  let box = document.scrollingElement;
  if (!box || !overflows(box)) {
    box = document.elementFromPoint(innerWidth / 2, innerHeight / 2);
    while (box && !scrolls(box)) box = box.parentElement;
  }
  const moveTo = top => new Promise(done => {
    box.scrollTo({top, behavior: "instant"});
    requestAnimationFrame(() => setTimeout(done));
    setTimeout(done, 250);
  });
"""

SCROLL_DOWN = (
    "async () => {"
    + _SCROLLING
    + """
  const address = document.URL;
  if (!box) return [false, address];
  const start = box.scrollTop, end = box.scrollHeight - box.clientHeight;
  // A window at a time, so that each part comes into view. Longer steps on a very long page.
  const step = Math.max(box.clientHeight, (end - start) / 60, 1);
  for (let top = start; top < end - 1; top += step) await moveTo(top + step);
  return [box.scrollTop > start + 1, address];
}"""
)

SCROLL_BACK = (
    "async address => {"
    + _SCROLLING
    + r"""
  if (!box) return true;
  const lines = () => box.innerText.split("\n");
  const below = lines();
  await moveTo(0);
  await moveTo(0);
  if (document.URL !== address) history.replaceState(history.state, "", address);
  const kept = new Set(lines());
  return below.filter(line => !kept.has(line)).join("").length < 200;
}"""
)

SHOW = (
    "async top => {"
    + _SCROLLING
    + """
  if (box && top !== null) await moveTo(top);
  const place = box ? [box.scrollTop, box.scrollHeight - box.clientHeight, box.clientHeight] : [0, 0, 0];
  return [document.URL, document.title.slice(0, 1000), ...place, document.documentElement.scrollWidth];
}"""
)

IS_SELECTOR = """selector => {
  try { document.querySelector(selector); return true; } catch { return false; }
}"""

STATE = """selector => {
  const roots = [document];
  let characters = 0;
  for (const root of roots) {
    for (const top of root.host ? root.children : [root.body]) {
      if (top && top.localName !== "style") characters += top.innerText?.length ?? 0;
    }
    for (const element of root.querySelectorAll("*")) {
      const inner = element.shadowRoot ?? element.contentDocument;
      if (inner?.querySelectorAll) roots.push(inner);
    }
  }
  const found = !selector || roots.some(root => root.querySelector(selector));
  return [document.readyState === "complete", characters, found];
}"""

SNAPSHOT = r"""limit => {
  const words = text => new Set(text.split(" "));
  const VOID = words("area base br col embed hr img input link meta source track wbr");
  const DROPPED = words("style template noscript noembed noframes");
  const UNSTYLED = words("head math meta link title source script");
  const AS_DIV = words("frameset xmp plaintext");
  const ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"};
  const escape = text => text.replace(/[&<>"]/g, character => ESCAPES[character]);
  // A form's fields shadow its own properties, so these go by the prototypes.
  const getter = (type, name) => {
    const get = Object.getOwnPropertyDescriptor(type.prototype, name).get;
    return node => get.call(node);
  };
  const nameOf = getter(Element, "localName"), attributesOf = getter(Element, "attributes");
  const childrenOf = getter(Node, "childNodes"), typeOf = getter(Node, "nodeType");
  const attribute = (element, name) => Element.prototype.getAttribute.call(element, name) ?? "";

  const isVisible = element => getComputedStyle(element).visibility === "visible";
  const showsAPart = element => [...Element.prototype.querySelectorAll.call(element, "*")].some(isVisible);
  const wrapsMaths = element =>
    element.firstElementChild?.localName === "math" &&
    element.textContent.trim() === element.firstElementChild.textContent.trim();

  const parts = ["<!doctype html>"];
  let size = 0;
  const write = text => { parts.push(text); size += text.length; };
  // Holds closing tags, and nodes with what they inherit.
  const stack = [[document.documentElement, {}]];
  const descend = (nodes, state) => {
    for (let index = nodes.length - 1; index >= 0; index--) stack.push([nodes[index], state]);
  };

  while (stack.length && size <= limit) {
    const entry = stack.pop();
    if (typeof entry === "string") { write(entry); continue; }
    const [node, outer] = entry;
    const type = node && typeOf(node);
    if (type === Node.TEXT_NODE || type === Node.CDATA_SECTION_NODE) {
      if (!outer.unseen || !node.data.trim()) write(escape(node.data));
    }
    if (type !== Node.ELEMENT_NODE) continue;
    let name = nameOf(node);
    if (DROPPED.has(name)) continue;
    if (name === "script" && !/ld\+json|^math\//i.test(attribute(node, "type"))) continue;

    const state = {unstyled: outer.unstyled || UNSTYLED.has(name), veiled: outer.veiled};
    let revealed = false, hidden = false;
    if (!state.unstyled) {
      const style = getComputedStyle(node);
      const absent = style.display === "none" || style.contentVisibility === "hidden";
      // Visibility is inherited, so only the outermost invisible element counts.
      const invisible = style.visibility !== "visible" && !outer.veiled;
      if (absent || invisible) {
        // Many sites hide the whole page until a script that we may have failed shows it.
        revealed = name === "html" || name === "body" || wrapsMaths(node);
        hidden = !revealed && (absent || !showsAPart(node));
        if (invisible && (revealed || hidden)) state.veiled = true;
      }
      state.unseen = (invisible && !state.veiled) || style.fontSize === "0px";
    }

    let children = childrenOf(node.shadowRoot?.host === node ? node.shadowRoot : node);
    if (name === "slot" && node.assignedNodes?.().length) children = node.assignedNodes();
    let origin = "";
    if (name === "iframe" || name === "frame") {
      const inner = node.contentDocument, body = inner?.body;
      const hasText = body?.innerText.trim() || body?.localName === "frameset";
      children = [];
      if (hasText && node.clientWidth > 2 && node.clientHeight > 2) {
        [name, children] = ["div", childrenOf(body)];
        if (inner.URL.startsWith("http") && inner.URL !== document.URL) origin = inner.URL;
      }
    }
    if (AS_DIV.has(name)) name = name === "frameset" ? "div" : "pre";

    write("<" + name);
    if (hidden) write(attribute(node, "hidden") === "until-found" ? ' hidden="until-found"' : " hidden");
    if (origin) write(` data-trotline-frame="${escape(origin)}"`);
    for (let {name: key, value} of attributesOf(node)) {
      // A frame's addresses are relative to the frame.
      const isAddress = (key === "href" || key === "src") && typeof node[key] === "string";
      if (isAddress && node.ownerDocument !== document) value = node[key];
      if (key === "hidden" || (revealed && (key === "style" || key === "aria-hidden"))) continue;
      write(` ${key}="${escape(value)}"`);
    }
    write(name === "pre" && node.firstChild?.data?.startsWith("\n") ? ">\n" : ">");
    if (VOID.has(name)) continue;
    stack.push(`</${name}>`);
    if (name === "script") write(node.textContent.replace(/<(?=\/script|!--)/gi, "\\u003c"));
    else descend(children, state);
  }
  return [document.URL, size > limit ? null : parts.join("")];
}"""
"""What the styles hide gets the `hidden` attribute. Extraction decides whether a reader can open it."""
