// The samples over time, and the range that the reader has chosen.

class Timeline {
  /** @param {() => void} onChange */
  constructor(onChange) {
    this.canvas = byId("timeline", HTMLCanvasElement);
    this.lanes = new Lanes();
    this.onChange = onChange;
    /** @type {[number, number]} */
    this.range = [0, data.slots];
    /** @type {Float64Array} */
    this.activity = new Float64Array(data.slots);
    /** Where a drag began; -1 without one. */
    this.anchor = -1;

    new ResizeObserver(() => this.draw()).observe(this.canvas);
    this.followDrags(this.canvas);
    this.followDrags(this.lanes.canvas);
    this.canvas.addEventListener("keydown", (event) => this.takeKey(event));
  }

  /** @param {HTMLCanvasElement} canvas One that is as wide as the timeline. */
  followDrags(canvas) {
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.anchor = this.slotAt(event);
      this.drag(event);
    });
    canvas.addEventListener("pointermove", (event) => this.drag(event));
    canvas.addEventListener("pointerup", () => {
      this.anchor = -1;
      this.onChange();
    });
  }

  get isWhole() {
    return this.range[1] - this.range[0] === data.slots;
  }

  /** @param {PointerEvent} event */
  slotAt(event) {
    return Math.min(
      Math.max(Math.floor((event.offsetX / this.canvas.clientWidth) * data.slots), 0),
      data.slots - 1,
    );
  }

  /** @param {PointerEvent} event */
  drag(event) {
    if (this.anchor < 0) return;
    const slot = this.slotAt(event);
    this.range = [Math.min(this.anchor, slot), Math.max(this.anchor, slot) + 1];
    this.draw();
  }

  /** @param {KeyboardEvent} event */
  takeKey(event) {
    const step =
      (Number(event.key === "ArrowRight") - Number(event.key === "ArrowLeft")) * Math.ceil(data.slots / 40);
    const [start, end] = this.range;
    const move = Math.min(Math.max(step, -start), data.slots - end);
    if (event.key === "Escape") this.range = [0, data.slots];
    else if (!step) return;
    else if (event.shiftKey) this.range = [start, Math.min(Math.max(end + step, start + 1), data.slots)];
    else this.range = this.isWhole ? [0, Math.ceil(data.slots / 10)] : [start + move, end + move];
    event.preventDefault();
    this.onChange();
  }

  /** @param {View} view */
  show(view) {
    this.activity = view.picked.activity[view.member];
    this.draw();
  }

  draw() {
    this.lanes.canvas.style.width = `${this.canvas.clientWidth}px`;
    this.lanes.draw(this.range);
    const pen = startDrawing(this.canvas);
    const [start, end] = this.range;
    const [width, height] = [this.canvas.clientWidth / data.slots, this.canvas.clientHeight];
    const scale = (height - 3) / Math.max(...this.activity, 1);
    pen.fillStyle = themeColour("accent");
    for (const [slot, period] of this.activity.entries()) {
      pen.globalAlpha = slot >= start && slot < end ? 0.8 : 0.2;
      pen.fillRect(slot * width, height - period * scale, width - 1, period * scale);
    }
    pen.globalAlpha = 1;
    pen.strokeStyle = themeColour("ink");
    if (!this.isWhole) pen.strokeRect(start * width + 0.5, 0.5, (end - start) * width - 1, height - 1);
    byId("range", HTMLOutputElement).value =
      `${timeText(start * data.slotTime)} to ${timeText(end * data.slotTime)}`;
  }
}
