// The colour of each frame, and the legend that explains it.

/** Its lightness falls all the way, so it can be read with any kind of colour vision. The worst values are the darkest. */
const RAMP = [
  [253, 238, 170],
  [252, 185, 108],
  [236, 117, 82],
  [186, 58, 106],
  [110, 32, 132],
];

/**
 * After Okabe and Ito, whose colours differ for any kind of colour vision.
 * @type {Record<string, string>}
 */
const BOTTLENECK_FILLS = {
  retiring: "#3dbb99",
  speculation: "#f0e442",
  frontend: "#56b4e9",
  backend: "#e8803a",
  other: "#cc79a7",
};

/**
 * @typedef {{fill: string, ink: string}} Paint
 * @typedef {{paint: (frame: Frame) => Paint, legend: HTMLElement[]}} Colouring
 */

/**
 * @param {number} badness From 0 to 1.
 * @returns {Paint}
 */
function rampPaint(badness) {
  const place = Math.min(Math.max(badness, 0), 1) * (RAMP.length - 1);
  const low = Math.min(Math.floor(place), RAMP.length - 2);
  const channels = RAMP[low].map((channel, i) =>
    Math.round(channel + (RAMP[low + 1][i] - channel) * (place - low)),
  );
  return { fill: `rgb(${channels})`, ink: badness > 0.65 ? "#fff" : "#111" };
}

/**
 * @param {string} background
 * @param {string} [className]
 */
function swatch(background, className = "") {
  const made = element("i", { className });
  made.style.background = background;
  return made;
}

/** @param {string[][]} entries Each a name and a colour. */
function legendOf(entries) {
  return entries.map(([name, fill]) => element("span", {}, swatch(fill), name));
}

/** What flame_colours gives the binaries that have no colour of their own. */
const NO_COLOUR = "#cccccc";

/** @type {Map<string, string>} */
const BINARY_COLOURS = new Map();
for (const { binary, colour } of functions) if (colour !== NO_COLOUR) BINARY_COLOURS.set(binary, colour);

/**
 * Its binary's colour, a little lighter or darker by its name, so that the eye can follow one function.
 * @param {number} func
 * @param {string} colour
 */
function shadeOf(func, colour) {
  const step = ((textHash(functions[func].name) >>> 8) % 7) * 6 - 12;
  const channels = [1, 3, 5].map((at) => Math.min(parseInt(colour.slice(at, at + 2), 16) + step, 255));
  return `rgb(${channels})`;
}

/**
 * @param {Map<string, string>} colours Of the binaries that have one.
 * @param {Paint} neutral
 * @returns {Colouring}
 */
function colourByBinary(colours, neutral) {
  return {
    paint({ func }) {
      const colour = func !== ALL && colours.get(functions[func].binary);
      return colour ? { fill: shadeOf(func, colour), ink: "#111" } : neutral;
    },
    legend: legendOf([...colours, ["others", neutral.fill]]),
  };
}

const ONLY_SHARE_FILL = "#d8cfe6";

/** From the greatest change to the least: the part of the larger side that it must exceed, and the colours. */
const CHANGE_FILLS = [
  { above: 0.5, grown: "#ee8433", shrunk: "#5c9fd3" },
  { above: 0.15, grown: "#f9b26e", shrunk: "#93c0e2" },
  { above: 0, grown: "#fddcb8", shrunk: "#c9dff0" },
];

/**
 * @param {ComparisonMeasure} measure
 * @param {Paint} neutral
 * @returns {Colouring}
 */
function colourByChange(measure, neutral) {
  const what = measure.isAbsolute ? "count" : "share";
  /** @param {"grown" | "shrunk"} way */
  const scale = (way) =>
    swatch(`linear-gradient(to left, ${CHANGE_FILLS.map((fills) => fills[way])})`, "short ramp");
  return {
    paint(frame) {
      const sums = measure.picked.sumsOf(frame);
      const change = measure.change(sums);
      const { before, after, isClear } = change;
      if (isClear && measure.isOnlyOfShare(change, sums)) return { fill: ONLY_SHARE_FILL, ink: "#111" };
      const size = Math.abs(after - before) / Math.max(after, before);
      const fills = isClear && CHANGE_FILLS.find(({ above }) => size > above);
      return fills ? { fill: after > before ? fills.grown : fills.shrunk, ink: "#111" } : neutral;
    },
    legend: [
      element("span", {}, scale("grown"), `its ${what} grew`),
      element("span", {}, scale("shrunk"), `its ${what} fell`),
      ...legendOf(measure.isAbsolute ? [] : [["only the share moved", ONLY_SHARE_FILL]]),
      ...legendOf([["within noise", neutral.fill]]),
    ],
  };
}

/**
 * The scale spans the values of the frames that are given. Where a few dwarf the rest, it goes by their roots.
 * @param {Picked} picked
 * @param {Metric} metric
 * @param {Frame[]} frames
 * @param {Paint} neutral
 * @returns {Colouring}
 */
function colourByMetric(picked, metric, frames, neutral) {
  const values = Float64Array.from(frames, (frame) => picked.estimate(metric, picked.sumsOf(frame)).value)
    .filter(Number.isFinite)
    .sort();
  const withheld = element(
    "span",
    {},
    swatch(neutral.fill),
    `withheld: ${metric.withheld ?? "point at a frame to see why"}`,
  );
  if (!values.length) return { paint: () => neutral, legend: [withheld] };
  const [low, high] = [values[0], values[values.length - 1]];
  const power = values[values.length >> 1] - low < (high - low) / 4 ? 1 / 2 : 1;
  /** @param {number} share Of the way from the lowest value to the highest. */
  const paintAt = (share) => rampPaint(metric.isBetterHigh ? 1 - share ** power : share ** power);
  const stops = RAMP.map((_, i) => paintAt((i / (RAMP.length - 1)) ** (1 / power)).fill);
  const scale = [
    valueText(metric, low),
    swatch(`linear-gradient(to right, ${stops})`, "ramp"),
    valueText(metric, high),
  ];
  return {
    paint(frame) {
      const result = picked.estimate(metric, picked.sumsOf(frame));
      return result.withheld
        ? neutral
        : paintAt(high > low ? Math.max(result.value - low, 0) / (high - low) : 0.5);
    },
    legend: [
      element(
        "span",
        {},
        `${metric.description}, with callees: `,
        ...scale,
        power < 1 ? " (square-root scale)" : "",
      ),
      withheld,
    ],
  };
}

/**
 * @param {Picked} picked
 * @param {Paint} neutral
 * @returns {Colouring}
 */
function colourByBottleneck(picked, neutral) {
  const { topdown, metrics } = picked.table;
  const named = topdown.map(({ metric, kind }) => [metrics[metric].name, BOTTLENECK_FILLS[kind]]);
  return {
    paint(frame) {
      const part = bottleneck(picked, picked.sumsOf(frame));
      return part ? { fill: BOTTLENECK_FILLS[part.kind], ink: "#111" } : neutral;
    },
    legend: legendOf([...named, ["none stands out", neutral.fill]]),
  };
}

/**
 * @param {View} view
 * @param {Frame[]} frames
 */
function chooseColouring({ picked, measure, colour, binaryColours }, frames) {
  const neutral = { fill: themeColour("neutral"), ink: themeColour("ink") };
  const metric = picked.table.metrics.find(({ name }) => name === colour);
  if (metric) return colourByMetric(picked, metric, frames, neutral);
  if (colour === "bottleneck") return colourByBottleneck(picked, neutral);
  if (colour === "change" && measure instanceof ComparisonMeasure) return colourByChange(measure, neutral);
  return colourByBinary(binaryColours, neutral);
}
