"""The JavaScript that a session runs. Each function takes one argument, which is passed as data."""

_HELPERS = """
  const element = this.nodeType === Node.TEXT_NODE
    ? this.assignedSlot ?? this.parentElement ?? this.parentNode?.host : this;
  const up = node => node.assignedSlot ?? node.parentElement ?? node.parentNode?.host;
  const chain = node => { const all = []; for (; node; node = up(node)) all.push(node); return all; };
  const field = element?.localName === "label" && element.control || element;
  const isDisabled = () => field.matches(":disabled") ||
    chain(element).some(node => node.getAttribute("aria-disabled") === "true");
  const hitAt = (x, y) => {
    let hit = element.getRootNode().elementFromPoint(x, y);
    for (let inner; (inner = hit?.shadowRoot?.elementFromPoint(x, y)) && inner !== hit;) hit = inner;
    return hit;
  };
  const describe = node => {
    const named = chain(node).slice(0, 4).find(each => each !== document.body && each.innerText?.trim());
    const mark = node.id ? "#" + node.id : node.classList[0] ? "." + node.classList[0] : "";
    return [node.localName + mark, named?.contains(element) ? "" : named?.innerText.slice(0, 2000) ?? ""];
  };
  const changed = () => {
    for (const type of ["input", "change"])
      field.dispatchEvent(new Event(type, {bubbles: true, composed: true}));
  };
"""


def _on_element(parameter: str, body: str) -> str:
    if_gone = 'if (!this.isConnected) return {problem: "gone"};'
    return f"async function ({parameter}) {{ {if_gone}{_HELPERS}{body}}}"


AIM = _on_element(
    "{mustWork, mayScroll, asItem}",
    """
  if (mustWork && isDisabled()) return {problem: "disabled"};
  const boxesOf = node => {
    const range = new Range();
    range.selectNodeContents(node);
    const sized = boxes => [...boxes].filter(box => box.width >= 1 && box.height >= 1);
    const own = sized(node.getClientRects?.() ?? []);
    return own.length ? own : sized(range.getClientRects());
  };
  const style = getComputedStyle(element), around = chain(element), labels = [...element.labels ?? []];
  const {width, height} = element.getBoundingClientRect();
  // A styled box to tick or a list's search field is itself unseen, behind what stands for it.
  const isStoodFor = element.matches("input, select, textarea") &&
    (style.opacity === "0" || Math.min(width, height) < 5 ||
      style.clipPath !== "none" || style.clip !== "auto");
  const near = around.slice(1, 3).filter(node => !node.contains(document.body));
  const reaches = hit => {
    const path = chain(hit);
    if (path.includes(item || element) || labels.some(label => path.includes(label))) return true;
    // Slotted words belong to their host, and a closed root does not tell where it slots an element.
    const root = element.getRootNode();
    if (root.host && (hit === root.host || (root.mode === "closed" && root.host.contains(hit)))) return true;
    if (isStoodFor) return near.some(node => path.includes(node));
    // Otherwise a box around it is hit only because it has drawn a cover over it.
    return (style.pointerEvents === "none" || element instanceof SVGElement) && near.includes(hit);
  };
  const item = asItem && this !== element && around.slice(0, 3)
    .findLast(node => !node.contains(document.body) && node.textContent.trim() === this.data.trim());
  const targets = [item || this, ...isStoodFor ? [...labels, ...near.slice(0, 1)] : []];
  if (style.visibility !== "visible" || !targets.some(node => boxesOf(node).length))
    return {problem: "hidden"};
  let cover = null;
  for (const block of mayScroll ? ["nearest", "center"] : [null]) {
    for (const target of targets) {
      const scrolled = chain(target === this ? element : target).find(node => node.getClientRects().length);
      const top = scrolled?.getBoundingClientRect().top;
      if (block) scrolled?.scrollIntoView({block, inline: block, behavior: "instant"});
      for (const box of boxesOf(target).slice(0, 4)) {
        const left = Math.max(box.left, 0), across = Math.min(box.right, innerWidth) - left;
        const above = Math.max(box.top, 0), down = Math.min(box.bottom, innerHeight) - above;
        if (across <= 0 || down <= 0) continue;
        for (const [dx, dy] of [[.5, .5], [.2, .5], [.8, .5], [.5, .2], [.5, .8]]) {
          const x = left + across * dx, y = above + down * dy, hit = hitAt(x, y);
          const moved = top !== scrolled?.getBoundingClientRect().top;
          const [first, last] = [0, -1].map(n => boxesOf(target).at(n));
          const ends = [
            [first.left + 1 - x, first.top + first.height / 2 - y],
            [last.right - 1 - x, last.top + last.height / 2 - y],
          ];
          if (hit && reaches(hit)) return {x, y, width: across, height: down, moved, ends};
          cover ??= hit;
        }
      }
    }
  }
  return cover ? {problem: "covered", cover: describe(cover)} : {problem: "outside"};
""",
)
"""It gives a point in the element's frame at which a click reaches it.

With `asItem`, plain words stand for the box that holds them and no others.
"""

LIFT = _on_element(
    "{x, y, mayScroll}",
    """
  let hit;
  for (const isLast of [!mayScroll, true]) {
    const box = element.getBoundingClientRect(), style = getComputedStyle(element);
    const scale = box.width / element.offsetWidth || 1;
    const point = {
      x: box.left + (element.clientLeft + parseFloat(style.paddingLeft) + x) * scale,
      y: box.top + (element.clientTop + parseFloat(style.paddingTop) + y) * scale,
    };
    if ((hit = hitAt(point.x, point.y)) === element) return point;
    if (isLast) break;
    element.scrollIntoView({block: "center", behavior: "instant"});
  }
  return hit ? {problem: "covered", cover: describe(hit)} : {problem: "outside"};
""",
)
"""It moves a point from a frame into the frame that holds it."""

LAY_OUT = """() => {
  const roots = [document];
  for (const root of roots) for (const element of root.querySelectorAll("*")) {
    if (element.shadowRoot) roots.push(element.shadowRoot);
    // An animation changes the style without changing the markup, which the page may be watching.
    if (getComputedStyle(element).contentVisibility === "auto")
      element.animate({contentVisibility: ["visible", "visible"]}, {fill: "forwards"});
  }
}"""

FRAMES_PASS = """() => new Promise(done => {
  requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(done)));
  setTimeout(done, 200);
})"""

ABOUT = _on_element(
    "",
    """
  const ticked = chain(element).slice(0, 3).find(node => node.matches("[aria-checked], [aria-pressed]"));
  const isBox = ["checkbox", "radio"].includes(field.type);
  const state = isBox ? field.indeterminate ? "mixed" : String(field.checked)
    : ticked?.ariaChecked ?? ticked?.ariaPressed;
  return {
    is_label: field !== element,
    tag: field.localName, type: field.localName === "input" ? field.type : "",
    editable: field.isContentEditable,
    disabled: isDisabled(), readonly: !!field.readOnly,
    expanded: element.getAttribute("aria-expanded") === "true",
    checked: state === "mixed" ? state : state == null ? null : state === "true",
    longest: field.matches("input:not([type=number]), textarea") ? field.maxLength : -1,
    is_among_chosen: element.ariaSelected === "true" &&
      chain(element).some(node => node.ariaMultiSelectable === "true"),
  };
""",
)

FOCUS = _on_element(
    "selectsAll",
    """
  const isFocused = () => field.matches(":focus-within");
  if (!isFocused())
    (chain(field).find(node => node.tabIndex >= 0 || node.hasAttribute("tabindex")) ?? field).focus();
  if (selectsAll && isFocused()) field.select ? field.select() : getSelection().selectAllChildren(field);
  return {focused: isFocused() || (!selectsAll && chain(field).some(node => node.matches(":focus")))};
""",
)

SET_VALUE = _on_element(
    "text",
    """
  const before = field.value;
  field.focus();
  field.value = text;
  const fits = field.type === "range"
    ? +field.value === +text : field.value.toLowerCase() === text.toLowerCase();
  if (fits) changed(); else field.value = before;
  return {fits};
""",
)
"""The browser's own pickers are no part of the page, and take keys in an order that depends on the locale."""

SELECT = _on_element(
    "text",
    """
  const plain = words => words.replace(/\\s+/g, " ").trim();
  const options = [...field.options].filter(each => !each.hidden);
  const found = [plain, words => plain(words).toLowerCase()]
    .map(form => options.filter(each => form(each.label) === form(text))).find(all => all.length) ?? [];
  if (field.multiple && !text) field.selectedIndex = -1;
  else if (!found.length)
    return {options: options.slice(0, 1000).map(each => plain(each.label).slice(0, 1000))};
  else if (found.every(each => each.matches(":disabled"))) return {problem: "option"};
  else found.find(each => !each.matches(":disabled")).selected = true;
  field.focus();
  changed();
  return {};
""",
)

SCROLL_PLACE = _on_element(
    "",
    """
  const scrolls = node => /auto|scroll/.test(getComputedStyle(node).overflow) &&
    (node.scrollHeight > node.clientHeight + 1 || node.scrollWidth > node.clientWidth + 1);
  const page = document.scrollingElement ?? document.documentElement;
  const start = element === document.documentElement && page.scrollHeight <= page.clientHeight + 1
    ? hitAt(innerWidth / 2, innerHeight / 2) : element;
  const box = chain(start).find(node => node !== document.documentElement && scrolls(node)) ?? page;
  const [high, wide] = [Math.min(box.clientHeight, innerHeight), Math.min(box.clientWidth, innerWidth)];
  const [top, left] = [Math.abs(box.scrollTop), Math.abs(box.scrollLeft)];
  const [down, right] = [box.scrollHeight - box.clientHeight - top, box.scrollWidth - box.clientWidth - left];
  return {is_page: box === page, high, wide, up: top, down, left, right};
""",
)
