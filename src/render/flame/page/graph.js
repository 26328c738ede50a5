// The flame graph, with its root at the top. Only the rows in sight are drawn, and only frames wide enough to see.

const ROW_HEIGHT = 19;
const NARROWEST = 0.4;

/** @typedef {{frame: Frame, left: number, width: number}} Box */

class Graph {
  /** @param {() => void} onZoom */
  constructor(onZoom) {
    this.canvas = byId("flames", HTMLCanvasElement);
    this.scroller = byId("scroller", HTMLDivElement);
    this.onZoom = onZoom;
    /** @type {View | null} */
    this.view = null;
    this.zoomed = new Frame(ALL, new Float64Array(), null, () => []);
    this.current = this.zoomed;
    /** @type {Box[][]} */
    this.rows = [];
    /** @type {Colouring | null} */
    this.colouring = null;
    this.isInverted = false;

    this.scroller.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.layOut()).observe(this.scroller);
    this.canvas.addEventListener("pointermove", (event) => this.point(this.frameAt(event)));
    this.canvas.addEventListener("click", (event) => this.zoom(this.frameAt(event)));
    this.canvas.addEventListener("keydown", (event) => this.takeKey(event));
  }

  /**
   * Keeps as much of the zoom as the new tree has.
   * @param {View} view
   * @param {boolean} isInverted
   */
  show(view, isInverted) {
    const path = [];
    if (isInverted === this.isInverted)
      for (let frame = this.zoomed; frame.parent; frame = frame.parent) path.unshift(frame.func);
    const isSameTree = view.picked === this.view?.picked && isInverted === this.isInverted;
    let frame = this.zoomed;
    while (frame.parent) frame = frame.parent;
    if (!isSameTree) frame = isInverted ? view.picked.bottomUp() : view.picked.topDown();
    this.view = view;
    this.isInverted = isInverted;
    for (const func of path) {
      const next = frame.children.find((child) => child.func === func && this.weight(child) > 0);
      if (!next) break;
      frame = next;
    }
    this.zoomed = this.current = frame;
    this.layOut();
    if (!isSameTree) this.passTrunk();
  }

  /** Scrolls a long run of frames that all fill the width mostly out of the way. */
  passTrunk() {
    const trunk = this.rows.findIndex((row) => row.every((box) => box.width < 0.8 * this.canvas.clientWidth));
    this.scroller.scrollTop =
      Math.floor(trunk - this.canvas.clientHeight / ROW_HEIGHT / 2) > 0 ? (trunk - 3) * ROW_HEIGHT : 0;
  }

  /** @param {Frame} frame */
  weight(frame) {
    return frame.sums[(this.view?.member ?? 0) * FIELDS + PERIOD];
  }

  layOut() {
    if (!this.view) return;
    const width = this.canvas.clientWidth;
    const scale = width / this.weight(this.zoomed);
    this.rows = [];
    for (let /** @type {Frame | null} */ frame = this.zoomed; frame; frame = frame.parent)
      this.rows.unshift([{ frame, left: 0, width }]);
    for (let row = this.rows[this.rows.length - 1]; row.length; this.rows.push(row)) {
      row = row.flatMap(({ frame, left }) => {
        const wide = frame.children.filter((child) => this.weight(child) * scale >= NARROWEST);
        if (this.isInverted) wide.sort((a, b) => this.weight(b) - this.weight(a));
        return wide.map((child) => {
          const box = { frame: child, left, width: this.weight(child) * scale };
          left += box.width;
          return box;
        });
      });
    }
    const telling = this.rows.flat().filter((box) => box.width >= 2);
    this.colouring = chooseColouring(
      this.view,
      telling.map((box) => box.frame),
    );
    byId("legend", HTMLDivElement).replaceChildren(...this.colouring.legend);
    byId("depth", HTMLDivElement).style.height =
      `${Math.max(this.rows.length * ROW_HEIGHT - this.canvas.clientHeight, 0)}px`;
    this.describe();
    this.draw();
  }

  draw() {
    const pen = startDrawing(this.canvas);
    pen.font = '12px ui-monospace, "DejaVu Sans Mono", monospace';
    pen.strokeStyle = themeColour("ink");
    pen.lineWidth = 2;
    const letterWidth = pen.measureText("m").width;
    const first = Math.floor(this.scroller.scrollTop / ROW_HEIGHT);
    for (const row of this.rows.slice(first, first + this.canvas.clientHeight / ROW_HEIGHT + 2))
      for (const box of row) this.drawBox(pen, box, letterWidth);
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Box} box
   * @param {number} letterWidth
   */
  drawBox(pen, { frame, left, width }, letterWidth) {
    if (!this.colouring) return;
    const top = frame.depth * ROW_HEIGHT - this.scroller.scrollTop;
    const { fill, ink } = this.colouring.paint(frame);
    const isDimmed = this.view?.matches ? !this.view.matches[frame.func] : frame.depth < this.zoomed.depth;
    pen.globalAlpha = isDimmed ? 0.25 : 1;
    pen.fillStyle = fill;
    pen.fillRect(left, top, width > 3 ? width - 1 : width, ROW_HEIGHT - 1);
    pen.globalAlpha = isDimmed ? 0.7 : 1;
    const room = Math.floor((width - 6) / letterWidth);
    if (room >= 3) {
      pen.fillStyle = isDimmed ? pen.strokeStyle : ink;
      pen.fillText(fittedName(functionName(frame.func), room), left + 3, top + 13, width - 5);
    }
    pen.globalAlpha = 1;
    if (frame === this.current && frame.parent)
      pen.strokeRect(left + 1, top + 1, Math.max(width - 3, 0), ROW_HEIGHT - 3);
  }

  describe() {
    if (!this.view) return;
    const { picked } = this.view;
    const { func, sums } = this.current;
    const amounts = picked.table.events.map((event, member) => {
      const at = member * FIELDS;
      const share = percentText(sums[at + PERIOD], picked.whole[at + PERIOD]);
      return `${event.name}: ${share}, ${amountText(event, sums[at + PERIOD])} in ${wholeNumbers.format(sums[at + SAMPLES])} samples`;
    });
    const metrics = picked.table.metrics.map((metric) => {
      const result = picked.estimate(metric, sums);
      return `${metric.name}: ${estimateText(metric, result)}${result.withheld ? ` (${result.withheld})` : ""}`;
    });
    const worst = bottleneck(picked, sums);
    if (worst) metrics.unshift(`bottleneck: ${picked.table.metrics[worst.metric].name}`);
    byId("details", HTMLDivElement).replaceChildren(
      element(
        "div",
        {},
        element("b", {}, functionName(func)),
        element("span", { className: "faint" }, functions[func]?.binary ?? ""),
      ),
      ...[amounts, metrics].map((texts) =>
        element("div", {}, ...texts.map((text) => element("span", {}, `${text} `))),
      ),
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

  /** @param {Frame | null | undefined} frame */
  zoom(frame) {
    if (!frame) return;
    this.zoomed = this.current = frame;
    this.layOut();
    this.onZoom();
  }

  zoomOut() {
    this.zoom(this.rows[0][0].frame);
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
      Enter: () => this.zoom(this.current),
      Escape: () => this.zoomOut(),
    };
    if (!(event.key in actions)) return;
    event.preventDefault();
    actions[event.key]();
    const top = this.current.depth * ROW_HEIGHT;
    this.scroller.scrollTop = Math.max(
      Math.min(this.scroller.scrollTop, top),
      top + 2 * ROW_HEIGHT - this.canvas.clientHeight,
    );
  }
}
