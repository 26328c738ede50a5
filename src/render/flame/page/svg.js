// Zooms and searches the flame graph of flame_svg.c. Each frame is a group of a title, a rectangle and a text,
// and comes just before its callees. The controls are made here, so that a picture without scripts has none.
"use strict";

{
  const [WIDTH, MARGIN, ROW, LETTER_WIDTH, BAR_HEIGHT] = [1200, 10, 16, 7, 52];
  const READABLE_WIDTH = 40;
  const HINT = "Click a frame to zoom. / searches, Enter steps through the matches, and Esc shows all.";
  const STYLE = `
    :root { background: #fff }
    #frames g { cursor: pointer }
    #frames g:hover rect { stroke: #000; stroke-width: 1 }
    #frames .caller, #frames.searching g:not(.match) { fill-opacity: 0.35 }
    #frames .caller text, #frames.searching g:not(.match) text { fill-opacity: 0.65 }
    #frames .match rect { stroke: #555; stroke-width: 0.7 }
    #frames g.current rect { stroke: #000; stroke-width: 2 }
    #bar { height: 100%; padding: 0 ${MARGIN}px; background: #fff; font: 12px/22px monospace; white-space: pre }
    #controls { display: flex; align-items: center; gap: 6px; height: 28px }
    input, button { box-sizing: border-box; height: 24px; padding: 0 8px; font: inherit; color: #000;
      background: #fff; border: 1px solid #aaa; border-radius: 4px }
    input { width: 320px }
    button:disabled { opacity: 0.4 }
    button:enabled:hover { background: #eee }
    #matched { flex: 1; padding-left: 6px }
    #details { display: flex; gap: 14px; color: #555 }
    #details b { color: #000; overflow: hidden; text-overflow: ellipsis }
    #details b:empty { display: none }`;

  /**
   * @typedef {object} Box
   * @property {SVGElement} group
   * @property {Element} rectangle
   * @property {Element} label
   * @property {string} name
   * @property {string[]} numbers The other lines of its tooltip.
   * @property {number} left
   * @property {number} top
   * @property {number} width
   * @property {Box | null} caller
   * @property {number} index
   * @property {number} end The index that follows its callees.
   */

  const svg = /** @type {SVGSVGElement} */ (document.querySelector("svg"));
  const graph = /** @type {SVGGElement} */ (svg.querySelector("#frames"));
  const pictureHeight = svg.viewBox.baseVal.height;

  function readBoxes() {
    /** @type {Box[]} */
    const read = [];
    /** @type {Box[]} */
    const callers = [];
    for (const group of graph.querySelectorAll("g")) {
      const [title, rectangle, label] = group.children;
      const [left, top, width] = ["x", "y", "width"].map((name) => Number(rectangle.getAttribute(name)));
      const [name, ...numbers] = (title.textContent ?? "").split("\n");
      const index = read.length;
      while (callers.length && callers[callers.length - 1].top >= top) {
        callers[callers.length - 1].end = index;
        callers.pop();
      }
      const caller = callers.at(-1) ?? null;
      const box = { group, rectangle, label, name, numbers, left, top, width, caller, index, end: Infinity };
      read.push(box);
      callers.push(box);
    }
    return read;
  }

  const boxes = readBoxes();
  const boxOfGroup = new Map(boxes.map((box) => [/** @type {Element} */ (box.group), box]));
  const graphTop = boxes[0]?.top ?? pictureHeight - MARGIN;

  /** @type {Box | null} */
  let zoomed = null;
  /** @type {Box[]} The widest first. */
  let matches = [];
  /** @type {Box | null} The match that was stepped to. */
  let current = null;

  /** @type {(outer: Box, inner: Box) => boolean} */
  const holds = (outer, inner) => outer.index <= inner.index && inner.index < outer.end;

  /** @type {(target: EventTarget | null) => Box | undefined} */
  const boxAt = (target) =>
    target instanceof Element ? boxOfGroup.get(target.closest("g") ?? svg) : undefined;

  /** @type {(parent: Element, tag: string, attributes?: Record<string, string>, text?: string) => HTMLElement} */
  function add(parent, tag, attributes = {}, text = "") {
    const element = document.createElementNS("http://www.w3.org/1999/xhtml", tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.textContent = text;
    return parent.appendChild(element);
  }

  const overlay = svg.appendChild(document.createElementNS("http://www.w3.org/2000/svg", "foreignObject"));
  add(overlay, "style", {}, STYLE);
  const bar = add(overlay, "div", { id: "bar" });
  const controls = add(bar, "div", { id: "controls" });
  const search = /** @type {HTMLInputElement} */ (
    add(controls, "input", { id: "search", placeholder: "Search: text or /regex/", "aria-label": "Search" })
  );
  const previous = add(controls, "button", { id: "previous", title: "Shift+Enter" }, "Previous");
  const next = add(controls, "button", { id: "next", title: "Enter" }, "Next");
  const matched = add(controls, "output", { id: "matched" });
  const reset = add(controls, "button", { id: "reset", title: "Esc" }, "Show all");
  const details = add(bar, "div", { id: "details" });
  const [detailsName, detailsNumbers] = [add(details, "b"), add(details, "span")];

  // The picture fills a wide window, and is scaled down for a narrow one.
  const viewWidth = () => Math.max(WIDTH, svg.clientWidth);
  const pixelsPerUnit = () => svg.clientWidth / viewWidth();

  /** @type {(box: Box, room: number) => string} */
  function labelFor({ name, group }, room) {
    const { short = name, remark = "" } = group.dataset;
    const fitting = [name + remark, short + remark, name, short].find((label) => label.length <= room);
    return room < 2 ? "" : (fitting ?? `${short.slice(0, room - 1).replace(/[\ud800-\udbff]$/, "")}…`);
  }

  function layOut() {
    const fullWidth = viewWidth() - 2 * MARGIN;
    const shown = zoomed ?? { left: MARGIN, width: WIDTH - 2 * MARGIN };
    const scale = fullWidth / shown.width;
    for (const box of boxes) {
      const isCaller = zoomed !== null && box !== zoomed && holds(box, zoomed);
      const isShown = !zoomed || isCaller || holds(zoomed, box);
      box.group.style.display = isShown ? "" : "none";
      if (!isShown) continue;
      const left = isCaller ? MARGIN : MARGIN + (box.left - shown.left) * scale;
      const width = isCaller ? fullWidth : box.width * scale;
      box.group.classList.toggle("caller", isCaller);
      box.rectangle.setAttribute("x", String(left));
      box.rectangle.setAttribute("width", String(width));
      box.label.setAttribute("x", String(left + 3));
      box.label.textContent = labelFor(box, Math.floor(width / LETTER_WIDTH) - 1);
    }
  }

  // The controls stay in sight while a deep graph scrolls.
  function placeBar() {
    overlay.setAttribute("y", String(Math.max(graphTop - 4, scrollY / pixelsPerUnit())));
  }

  function fitWindow() {
    const height = pictureHeight + BAR_HEIGHT;
    svg.setAttribute("viewBox", `0 0 ${viewWidth()} ${height}`);
    svg.setAttribute("height", String(height * pixelsPerUnit()));
    placeBar();
    layOut();
  }

  /** @param {Box | null} box */
  function describe(box) {
    detailsName.textContent = box?.name ?? "";
    detailsNumbers.textContent = box?.numbers.join(". ") ?? HINT;
  }

  /**
   * Text matches in any case, and also as the picture or the flame page has shortened or marked it. Throws if
   * a pattern is not valid.
   * @param {string} query
   * @returns {(name: string) => boolean}
   */
  function matcherFor(query) {
    const [, source, flags] = /^\/(.+)\/(i?)$/.exec(query) ?? [];
    if (source) {
      const pattern = new RegExp(source, flags);
      return (name) => pattern.test(name);
    }
    const bare = query.replace(/ \((inlined|new|vanished|share .*|\w+ within noise|[+−][\d.]+%)\)$/, "");
    const pieces = bare.toLowerCase().split("…");
    return (name) => {
      const lower = name.toLowerCase();
      let from = 0;
      return pieces.every((piece) => {
        const at = lower.indexOf(piece, from);
        from = at + piece.length;
        return at >= 0;
      });
    };
  }

  /**
   * Of all the weight on one side. A match within a match does not count again.
   * @param {"weight" | "old"} side
   */
  function matchedShare(side) {
    let sum = 0;
    let end = 0;
    for (const box of boxes) {
      if (box.index < end || !box.group.classList.contains("match")) continue;
      sum += Number(box.group.dataset[side]);
      end = box.end;
    }
    return `${((100 * sum) / Math.max(Number(graph.dataset[side]), 1)).toFixed(2)}%`;
  }

  function matchSummary() {
    const isPartial = "partial" in graph.dataset;
    const caveat = isPartial ? " (frames too narrow to draw are not searched)" : "";
    if (!matches.length) return `No match${caveat}`;
    const isComparison = "old" in graph.dataset;
    const share = isComparison
      ? `${matchedShare("old")} of old and ${matchedShare("weight")} of new`
      : matchedShare("weight");
    const count = `${matches.length} ${matches.length === 1 ? "frame" : "frames"}`;
    const place = current ? `${matches.indexOf(current) + 1} of ` : "";
    return `${isPartial ? "At least " : ""}${share} matched, ${place}${count}`;
  }

  /** @param {Box | null} box */
  function setCurrent(box) {
    current?.group.classList.remove("current");
    current = box;
    current?.group.classList.add("current");
    describe(current);
  }

  function find() {
    const query = search.value.trim();
    let fault = "";
    try {
      const isMatch = matcherFor(query);
      matches = query ? boxes.filter((box) => isMatch(box.name)) : [];
    } catch {
      matches = [];
      fault = "That pattern is not valid.";
    }
    const found = new Set(matches);
    for (const box of boxes) box.group.classList.toggle("match", found.has(box));
    matches.sort((a, b) => b.width - a.width);
    graph.classList.toggle("searching", matches.length > 0);
    for (const button of [previous, next]) button.toggleAttribute("disabled", !matches.length);
    setCurrent(null);
    matched.textContent = query && (fault || matchSummary());
  }

  /**
   * The least zoom at which a frame can be read.
   * @param {Box} box
   */
  function zoomFor(box) {
    if (box.width >= READABLE_WIDTH) return null;
    let outer = box;
    while (outer.caller && (WIDTH * box.width) / outer.caller.width >= READABLE_WIDTH) outer = outer.caller;
    return outer;
  }

  /** @param {1 | -1} direction */
  function step(direction) {
    if (!matches.length) return;
    const firstPlace = direction > 0 ? 0 : -1;
    const place = current ? matches.indexOf(current) + direction : firstPlace;
    const box = matches[(place + matches.length) % matches.length];
    setCurrent(box);
    matched.textContent = matchSummary();
    zoomed = zoomFor(box);
    layOut();

    const top = (box.top + BAR_HEIGHT) * pixelsPerUnit();
    const isInSight = top >= scrollY + BAR_HEIGHT && top + ROW <= scrollY + innerHeight;
    if (!isInSight) scrollTo(0, top - innerHeight / 2);
    placeBar();
  }

  function showAll() {
    search.value = "";
    zoomed = null;
    find();
    layOut();
    scrollTo(0, 0);
  }

  svg.addEventListener("click", ({ target }) => {
    if (target instanceof Node && overlay.contains(target)) return;
    zoomed = boxAt(target) ?? null;
    layOut();
  });
  svg.addEventListener("mouseover", ({ target }) => describe(boxAt(target) ?? current));
  search.addEventListener("input", find);
  previous.addEventListener("click", () => step(-1));
  next.addEventListener("click", () => step(1));
  reset.addEventListener("click", showAll);
  addEventListener("scroll", placeBar);
  addEventListener("resize", fitWindow);
  addEventListener("keydown", (event) => {
    if (event.key === "Escape") showAll();
    else if (event.key === "Enter" && !(event.target instanceof HTMLButtonElement))
      step(event.shiftKey ? -1 : 1);
    else if (event.key === "/" && event.target !== search) {
      event.preventDefault();
      search.focus();
      search.select();
    }
  });

  svg.setAttribute("width", "100%");
  overlay.setAttribute("width", "100%");
  overlay.setAttribute("height", String(BAR_HEIGHT));
  graph.setAttribute("transform", `translate(0 ${BAR_HEIGHT})`);
  fitWindow();
  find();
}
