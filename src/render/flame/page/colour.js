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

/**
 * @param {Paint} neutral
 * @returns {Colouring}
 */
function colourByBinary(neutral) {
  const coloured = functions.filter((each) => each.colour !== "#cccccc");
  const named = [...new Map(coloured.map((each) => [each.binary, each.colour])), ["others", neutral.fill]];
  return {
    paint: ({ func }) =>
      func === ALL || functions[func].colour === "#cccccc"
        ? neutral
        : { fill: functions[func].colour, ink: "#111" },
    legend: named.map(([name, colour]) => element("span", {}, swatch(colour), name)),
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
  const values = Float64Array.from(frames, (frame) => picked.estimate(metric, frame.sums).value)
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
  const power = values[values.length >> 1] - low < (high - low) / 10 ? 1 / 2 : 1;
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
      const result = picked.estimate(metric, frame.sums);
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
      const part = bottleneck(picked, frame.sums);
      return part ? { fill: BOTTLENECK_FILLS[part.kind], ink: "#111" } : neutral;
    },
    legend: [...named, ["none stands out", neutral.fill]].map(([name, fill]) =>
      element("span", {}, swatch(fill), name),
    ),
  };
}

/**
 * @param {View} view
 * @param {Frame[]} frames
 */
function chooseColouring(view, frames) {
  const neutral = { fill: themeColour("neutral"), ink: themeColour("ink") };
  if (view.coloursBottlenecks) return colourByBottleneck(view.picked, neutral);
  return view.metric ? colourByMetric(view.picked, view.metric, frames, neutral) : colourByBinary(neutral);
}
