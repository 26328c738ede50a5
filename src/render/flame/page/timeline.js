// The samples over time, with their scales, and the range that the reader has chosen.

/** In pixels. */
const LEAST_TICK_DISTANCE = 80;

/**
 * The least of 1, 2, 5, 10, 20 and so on that reaches a value.
 * @param {number} least
 */
function roundStep(least) {
  const decade = 10 ** Math.floor(Math.log10(least));
  return decade * ([1, 2, 5].find((factor) => factor * decade >= least) ?? 10);
}

/**
 * What a bar of this period means.
 * @param {Member} event
 * @param {number} period
 */
function rateText(event, period) {
  const rate = period / data.slotTime;
  return event.isTime
    ? `${numberText(rate)} s of ${event.name} a second`
    : `${shortCountText(rate * 1e9)} ${event.name} a second`;
}

class Timeline {
  /** @param {Go} go */
  constructor(go) {
    this.canvas = byId("timeline", HTMLCanvasElement);
    this.lanes = new Lanes();
    this.go = go;
    /** @type {[number, number]} The state's, except during a drag. */
    this.range = EVERYTHING.range;
    /** @type {Float64Array} */
    this.activity = new Float64Array(data.slots);
    /** Where a drag began; -1 without one. */
    this.anchor = -1;
    if (data.slots === 1) return;

    new ResizeObserver(() => {
      this.markAxis();
      this.draw();
    }).observe(this.canvas);
    this.markAxis();
    this.followDrags(this.canvas);
    this.followDrags(this.lanes.canvas);
    this.canvas.addEventListener("keydown", (event) => this.takeKey(event));
  }

  /** @param {HTMLCanvasElement} canvas One that is as wide as the timeline. */
  followDrags(canvas) {
    let rangeBefore = this.range;
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      canvas.setPointerCapture(event.pointerId);
      rangeBefore = this.range;
      this.anchor = this.slotAt(event);
      this.drag(event);
    });
    canvas.addEventListener("pointermove", (event) => this.drag(event));
    canvas.addEventListener("pointerup", () => {
      if (this.anchor < 0) return;
      this.anchor = -1;
      this.go({ range: this.range });
    });
    canvas.addEventListener("pointercancel", () => {
      this.anchor = -1;
      this.range = rangeBefore;
      this.draw();
    });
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
    if (event.altKey || event.metaKey) return;
    const step =
      (Number(event.key === "ArrowRight") - Number(event.key === "ArrowLeft")) * Math.ceil(data.slots / 40);
    const [start, end] = this.range;
    const move = Math.min(Math.max(step, -start), data.slots - end);
    const isWhole = isWholeRange(this.range);
    if (event.key === "Escape" && !isWhole) this.go({ range: EVERYTHING.range });
    else if (!step) return;
    else if (event.shiftKey)
      this.go({ range: [start, Math.min(Math.max(end + step, start + 1), data.slots)] }, "range");
    else this.go({ range: isWhole ? [0, Math.ceil(data.slots / 10)] : [start + move, end + move] }, "range");
    event.preventDefault();
  }

  /**
   * @param {[number, number]} range
   * @param {RecordingMeasure} measure
   */
  show(range, { picked, member }) {
    this.range = range;
    this.activity = picked.activity[member];
    const peak = rateText(picked.table.events[member], Math.max(...this.activity));
    byId("peak", HTMLSpanElement).textContent = `The tallest bar is ${peak}`;
    this.draw();
  }

  markAxis() {
    const duration = data.slots * data.slotTime;
    const width = Math.max(this.canvas.clientWidth, LEAST_TICK_DISTANCE);
    const step = roundStep((duration * LEAST_TICK_DISTANCE) / width);
    const lastWithRoom = duration * (1 - LEAST_TICK_DISTANCE / 2 / width);
    const ticks = [];
    for (let time = 0; time <= lastWithRoom; time += step) {
      const tick = element("span", {}, timeText(time));
      tick.style.left = percentText(time, duration);
      ticks.push(tick);
    }
    byId("axis", HTMLDivElement).replaceChildren(...ticks);
  }

  draw() {
    this.lanes.canvas.style.width = `${this.canvas.clientWidth}px`;
    this.lanes.draw(this.range);
    const pen = startDrawing(this.canvas);
    const [start, end] = this.range;
    const [width, height] = [this.canvas.clientWidth / data.slots, this.canvas.clientHeight];
    const scale = (height - 4) / Math.max(...this.activity, 1);
    pen.fillStyle = themeColour("bars");
    for (const [slot, period] of this.activity.entries()) {
      pen.globalAlpha = slot >= start && slot < end ? 1 : 0.25;
      const left = Math.round(slot * width);
      pen.fillRect(left, height - period * scale, Math.round((slot + 1) * width) - left - 1, period * scale);
    }
    pen.globalAlpha = 1;
    pen.strokeStyle = themeColour("accent");
    pen.lineWidth = 2;
    if (!isWholeRange(this.range)) pen.strokeRect(start * width, 1, (end - start) * width - 1, height - 2);
    byId("range", HTMLOutputElement).value =
      `${timeText(start * data.slotTime)} to ${timeText(end * data.slotTime)}`;
  }
}
