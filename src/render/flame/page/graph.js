// The flame graph, with its root at the top. Only the rows in sight are drawn, and only frames wide enough to see;
// thin lines stand for the rest.

const ROW_HEIGHT = 19;
const NARROWEST = 0.4;

/** A match that is stepped to gets at least this part of the width. */
const LEAST_PART_OF_MATCH = 1 / 50;

/** @typedef {{frame: Frame, left: number, width: number, paint: Paint | null, label: string | null}} Box */

/**
 * @param {Frame} frame
 * @param {number} left
 * @param {number} width
 * @returns {Box} Its paint and label are worked out when it is first drawn.
 */
function makeBox(frame, left, width) {
  return { frame, left, width, paint: null, label: null };
}

/**
 * @param {Frame} a
 * @param {Frame} b
 */
function compareNames(a, b) {
  const [first, second] = [functions[a.func].name, functions[b.func].name];
  return Number(first > second) - Number(first < second);
}

class Graph {
  /** @param {Go} go */
  constructor(go) {
    this.canvas = byId("flames", HTMLCanvasElement);
    this.scroller = byId("scroller", HTMLDivElement);
    this.go = go;
    /** @type {View | null} */
    this.view = null;
    this.root = new Frame(ALL, new Float64Array(), 0, null, () => []);
    this.zoomed = this.root;
    this.current = this.root;
    /** @type {Box[][]} */
    this.rows = [];
    /** @type {Map<Frame, {left: number, width: number}>} Below a frame, its callees that are too narrow to draw. */
    this.narrow = new Map();
    /** @type {Colouring | null} */
    this.colouring = null;
    /** What the tree was made from. @type {{picked: Picked, isInverted: boolean} | null} */
    this.origin = null;
    /** When the rows were laid out. */
    this.width = 0;

    this.scroller.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.fit()).observe(this.scroller);
    this.canvas.addEventListener("pointermove", (event) => this.point(this.frameAt(event)));
    this.canvas.addEventListener(
      "click",
      onFirstClick((event) => this.choose(this.frameAt(event))),
    );
    this.canvas.addEventListener("keydown", (event) => this.takeKey(event));
  }

  /**
   * As far along a path as the view's tree goes.
   * @param {View} view
   * @param {number[]} path
   */
  follow({ picked, measure, state }, path) {
    if (picked !== this.origin?.picked || state.inverted !== this.origin.isInverted) {
      this.root = state.inverted ? picked.bottomUp() : picked.topDown();
      this.origin = { picked, isInverted: state.inverted };
    }
    let frame = this.root;
    for (const func of path) {
      const next = frame.children.find((child) => child.func === func);
      if (!next || measure.weight(next.store, next.row) <= 0) break;
      frame = next;
    }
    return frame;
  }

  /**
   * The zoom in which a frame is wide enough to see: the present one, or else the widest.
   * @param {View} view
   * @param {number[]} path
   */
  zoomToSee(view, path) {
    const frame = this.follow(view, path);
    const weigh = (/** @type {Frame} */ each) => view.measure.weight(each.store, each.row);
    const present = this.follow(view, view.state.zoom);
    let zoomed = frame;
    while (zoomed !== present && zoomed.parent && weigh(zoomed.parent) * LEAST_PART_OF_MATCH <= weigh(frame))
      zoomed = zoomed.parent;
    return zoomed.path;
  }

  /**
   * @param {View} view
   * @param {number[] | null} match The path of a frame to point at.
   */
  show(view, match) {
    const before = { view: this.view, zoomed: this.zoomed, current: this.current };
    this.view = view;
    this.zoomed = this.follow(view, view.state.zoom);
    const hasMoved = this.zoomed !== before.zoomed;
    if (hasMoved) this.current = this.zoomed;
    if (match) this.current = this.follow(view, match);
    this.layOut();
    if (hasMoved && !match && !this.zoomed.parent) this.passTrunk();
    else if (this.current !== before.current || view.state.callers !== before.view?.state.callers)
      this.reveal();
    this.draw();
  }

  /** Scrolls a long run of frames that all fill the width mostly out of the way. */
  passTrunk() {
    const trunk = this.rows.findIndex((row) => row.every((box) => box.width < 0.8 * this.width));
    const isLong = trunk * ROW_HEIGHT > this.scroller.clientHeight / 2;
    this.scrollTo(isLong ? (trunk - 3) * ROW_HEIGHT : 0);
  }

  /** Scrolls only if the current frame is out of sight, or its callees are. */
  reveal() {
    const top = this.current.depth * ROW_HEIGHT;
    const { scrollTop, clientHeight } = this.scroller;
    const isInSight = top >= scrollTop && top + 2 * ROW_HEIGHT <= scrollTop + clientHeight;
    if (!isInSight) this.scrollTo(Math.max(top - Math.floor(clientHeight / ROW_HEIGHT / 3) * ROW_HEIGHT, 0));
  }

  /**
   * The graph is as tall as this needs, so that a frame stays under the pointer when the rows below it become fewer.
   * @param {number} top
   */
  scrollTo(top) {
    const beyond = this.rows.length * ROW_HEIGHT - this.scroller.clientHeight;
    byId("depth", HTMLDivElement).style.height = `${Math.max(beyond, top)}px`;
    this.scroller.scrollTop = top;
  }

  /** After a change of size. */
  fit() {
    if (this.canvas.clientWidth !== this.width) this.layOut();
    else this.scrollTo(this.scroller.scrollTop);
    this.draw();
  }

  /**
   * @param {Box[]} row
   * @param {number} scale From weights to pixels.
   * @param {View} view
   */
  rowBelow(row, scale, { measure, state }) {
    const widthOf = (/** @type {Frame} */ frame) => measure.weight(frame.store, frame.row) * scale;
    const below = [];
    for (const box of row) {
      const wide = box.frame.children.filter((child) => widthOf(child) >= NARROWEST);
      wide.sort(state.inverted ? (a, b) => widthOf(b) - widthOf(a) : compareNames);
      let { left } = box;
      for (const child of wide) {
        below.push(makeBox(child, left, widthOf(child)));
        left += widthOf(child);
      }
      const width = box.frame.children.reduce((sum, child) => sum + widthOf(child), box.left - left);
      if (width >= 2) this.narrow.set(box.frame, { left, width });
    }
    return below;
  }

  layOut() {
    const { view, zoomed } = this;
    if (!view) return;
    this.width = this.canvas.clientWidth;
    const weight = view.measure.weight(zoomed.store, zoomed.row);
    this.rows = [];
    this.narrow.clear();
    for (let /** @type {Frame | null} */ frame = zoomed; frame; frame = frame.parent)
      this.rows.push([makeBox(frame, 0, this.width)]);
    this.rows.reverse();
    for (let row = this.rows[zoomed.depth]; row.length; this.rows.push(row))
      row = this.rowBelow(row, this.width / weight, view);
    const telling = this.rows.flatMap((row) => row.filter((box) => box.width >= 2).map((box) => box.frame));
    this.colouring = chooseColouring(view, telling);
    byId("legend", HTMLDivElement).replaceChildren(...this.colouring.legend);
    byId("empty", HTMLParagraphElement).hidden = weight > 0;
    this.describe();
    this.scrollTo(Math.min(this.scroller.scrollTop, Math.max(this.rows.length - 2, 0) * ROW_HEIGHT));
  }

  draw() {
    const pen = startDrawing(this.canvas);
    pen.font = '12px ui-monospace, "DejaVu Sans Mono", monospace';
    pen.strokeStyle = themeColour("ink");
    pen.lineWidth = 2;
    const letterWidth = pen.measureText("m").width;
    const { scrollTop } = this.scroller;
    const first = Math.floor(scrollTop / ROW_HEIGHT);
    for (const row of this.rows.slice(first, first + this.canvas.clientHeight / ROW_HEIGHT + 2))
      for (const box of row) this.drawBox(pen, box, box.frame.depth * ROW_HEIGHT - scrollTop, letterWidth);
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Box} box
   * @param {number} top
   * @param {number} letterWidth
   */
  drawBox(pen, box, top, letterWidth) {
    if (!this.colouring) return;
    const { frame, left, width } = box;
    const { fill, ink } = (box.paint ??= this.colouring.paint(frame));
    const isDimmed = this.view?.matches ? !this.view.matches[frame.func] : frame.depth < this.zoomed.depth;
    pen.globalAlpha = isDimmed ? 0.25 : 1;
    pen.fillStyle = fill;
    const room = Math.floor((width - 8) / letterWidth);
    if (room < 3) {
      pen.fillRect(left, top, width > 3 ? width - 1 : width, ROW_HEIGHT - 1);
    } else {
      pen.beginPath();
      pen.roundRect(left, top, width - 1, ROW_HEIGHT - 1, 2);
      pen.fill();
      pen.globalAlpha = isDimmed ? 0.7 : 1;
      pen.fillStyle = isDimmed ? pen.strokeStyle : ink;
      pen.fillText((box.label ??= fittedName(functionName(frame.func), room)), left + 4, top + 13, width - 7);
    }
    const narrow = this.narrow.get(frame);
    if (narrow) {
      pen.globalAlpha = 0.25;
      pen.fillStyle = pen.strokeStyle;
      for (let x = 0; x < narrow.width - 1; x += 3)
        pen.fillRect(Math.round(narrow.left + x), top + ROW_HEIGHT, 1, ROW_HEIGHT - 1);
    }
    pen.globalAlpha = 1;
    if (frame === this.current && frame.parent)
      pen.strokeRect(left + 1, top + 1, Math.max(width - 3, 0), ROW_HEIGHT - 3);
  }

  describe() {
    if (!this.view) return;
    const { picked, measure } = this.view;
    const { func } = this.current;
    const binary = element("span", { className: "faint" }, functions[func]?.binary ?? "");
    const details = byId("details", HTMLDivElement);
    // It never shrinks, or the graph's edge would jump as the pointer moves.
    details.style.minHeight = `${details.offsetHeight}px`;
    details.replaceChildren(
      element("div", {}, element("b", {}, functionName(func)), " ", binary),
      element("div", {}, ...measure.facts(picked.sumsOf(this.current))),
    );
  }

  /** @param {MouseEvent} event */
  frameAt(event) {
    const row = this.rows[Math.floor((event.offsetY + this.scroller.scrollTop) / ROW_HEIGHT)];
    return row?.find((box) => event.offsetX >= box.left && event.offsetX < box.left + box.width)?.frame;
  }

  /** @param {Frame | null | undefined} frame */
  point(frame) {
    if (!frame || frame === this.current) return;
    this.current = frame;
    this.describe();
    this.draw();
  }

  /** @param {Frame | undefined} frame */
  choose(frame) {
    if (frame) this.go({ zoom: frame.path, callers: frame.func });
  }

  /** @param {KeyboardEvent} event */
  takeKey(event) {
    const row = this.rows[this.current.depth] ?? [];
    const place = row.findIndex((box) => box.frame === this.current);
    const below = (this.rows[this.current.depth + 1] ?? []).filter(
      (box) => box.frame.parent === this.current,
    );
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowUp: () => this.point(this.current.parent),
      ArrowDown: () => this.point(below.sort((a, b) => b.width - a.width)[0]?.frame),
      ArrowLeft: () => this.point(row[place - 1]?.frame),
      ArrowRight: () => this.point(row[place + 1]?.frame),
      Home: () => this.point(this.root),
      Enter: () => this.choose(this.current),
    };
    if (!(event.key in actions) || event.altKey || event.metaKey) return;
    event.preventDefault();
    actions[event.key]();
    this.reveal();
  }
}
