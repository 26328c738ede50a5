// A lane for each thread, coloured by its states over time.

const STATES = [
  { name: "running", colour: "#2a9d6f" },
  { name: "runnable", colour: "#e69f00" },
  { name: "sleeping", colour: "#a9c4dd" },
  { name: "disk", colour: "#cc4b37" },
  { name: "unknown", colour: "#8a8f98" },
];
const LANE_HEIGHT = 16;
const WHOLE_SHARE = 35;

class Lanes {
  constructor() {
    this.canvas = byId("lanes", HTMLCanvasElement);
    this.canvas.style.height = `${data.lanes.length * LANE_HEIGHT}px`;
    byId("threads", HTMLElement).hidden = !data.lanes.length;
    const key = byId("states", HTMLElement);
    for (const state of STATES) {
      const label = key.appendChild(document.createElement("div"));
      label.textContent = state.name;
      label.style.borderLeftColor = state.colour;
    }
    if (data.lanesLeftOut) key.append(`${data.lanesLeftOut} shorter threads are left out`);
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Lane} lane
   * @param {number} top
   * @param {[number, number]} range
   */
  drawLane(pen, lane, top, [start, end]) {
    const width = this.canvas.clientWidth / data.slots;
    for (let step = 0; step * STATES.length < lane.shares.length; step++) {
      const slot = lane.firstSlot + step;
      pen.globalAlpha = slot >= start && slot < end ? 1 : 0.3;
      let bottom = top + LANE_HEIGHT - 1;
      for (const [index, state] of STATES.entries()) {
        const share = parseInt(lane.shares[step * STATES.length + index], WHOLE_SHARE + 1) / WHOLE_SHARE;
        const height = Math.min(share * (LANE_HEIGHT - 1), bottom - top);
        bottom -= height;
        pen.fillStyle = state.colour;
        pen.fillRect(Math.floor(slot * width), bottom, Math.ceil(width), height);
      }
    }
    pen.globalAlpha = 1;
    this.drawName(pen, `${lane.name} ${lane.tid}`, lane.firstSlot * width, top);
  }

  /**
   * It stands before the thread's start where there is room, and otherwise over it.
   * @param {CanvasRenderingContext2D} pen
   * @param {string} name
   * @param {number} start
   * @param {number} top
   */
  drawName(pen, name, start, top) {
    const width = pen.measureText(name).width + 6;
    const left = (width <= start ? start - width : start) + 3;
    pen.lineWidth = 2;
    pen.strokeStyle = themeColour("paper");
    pen.strokeText(name, left, top + LANE_HEIGHT - 5);
    pen.fillStyle = themeColour("ink");
    pen.fillText(name, left, top + LANE_HEIGHT - 5);
  }

  /** @param {[number, number]} range */
  draw(range) {
    if (!data.lanes.length) return;
    const pen = startDrawing(this.canvas);
    pen.font = "11px system-ui, sans-serif";
    for (const [index, lane] of data.lanes.entries()) this.drawLane(pen, lane, index * LANE_HEIGHT, range);
  }
}
