// A metric for any set of samples that the reader picks. cohort has already judged whether its events were measured
// together. This is the arithmetic of binding_estimate in events/metrics/together.c, and a test holds the two to one answer.

// Sums have these fields for each member. The last four leave out what spans a gap.
const PERIOD = 0;
const SAMPLES = 1;
const KEPT_SAMPLES = 2;
const KEPT_PERIOD = 3;
const SQUARES = 4;
const BEGAN = 5;
const FIELDS = 6;

/** @typedef {{value: number, error: number, isBound: boolean, withheld: string | null}} Estimate */

/**
 * The value, how much it changes with each operand, and a bit for each operand that it divides by.
 * @param {Metric} metric
 * @param {number[]} operands
 */
function evaluate(metric, operands) {
  /** @type {{value: number, slopes: number[], used: number}[]} */
  const stack = [];
  let divisors = 0;
  for (const [kind, number] of metric.steps) {
    if (kind === "n" || kind === "o") {
      const slopes = operands.map((_, i) => Number(kind === "o" && i === number));
      stack.push({
        value: kind === "o" ? operands[number] : number,
        slopes,
        used: kind === "o" ? 1 << number : 0,
      });
      continue;
    }
    const [a, b] = stack.splice(-2);
    const sign = kind === "-" ? -1 : 1;
    let [value, byA, byB] = [a.value + sign * b.value, 1, sign];
    if (kind === "*") [value, byA, byB] = [a.value * b.value, b.value, a.value];
    if (kind === "/")
      [value, byA, byB] = [b.value ? a.value / b.value : NaN, 1 / b.value, -a.value / b.value ** 2];
    if (kind === "/") divisors |= b.used;
    stack.push({
      value,
      slopes: a.slopes.map((slope, i) => byA * slope + byB * b.slopes[i]),
      used: a.used | b.used,
    });
  }
  return { ...stack[0], divisors };
}

/**
 * @param {Table} table
 * @param {Float64Array} sums
 * @param {Float64Array} whole
 */
function isSmeared(table, sums, whole) {
  const leader = table.events.findIndex((event) => event.leads) * FIELDS;
  if (leader < 0 || !whole[leader + KEPT_SAMPLES]) return false;
  const count = sums[leader + KEPT_SAMPLES];
  const elsewhere = count - sums[leader + BEGAN];
  const byChance = count * (1 - count / whole[leader + KEPT_SAMPLES]);
  const isLikeChance = elsewhere >= byChance / 2 || byChance - elsewhere < 3 * Math.sqrt(byChance);
  return elsewhere > count / 10 || isLikeChance;
}

/**
 * @param {Table} table
 * @param {Metric} metric
 * @param {Float64Array} sums
 * @param {Float64Array} whole
 * @returns {Estimate}
 */
function estimate(table, metric, sums, whole) {
  /** @param {string} withheld */
  const withhold = (withheld) => ({ value: NaN, error: NaN, isBound: false, withheld });
  if (metric.withheld) return withhold(metric.withheld);
  const members = metric.operands.map((id) => table.events.findIndex((event) => event.id === id));
  const operands = members.map((member) => sums[member * FIELDS + KEPT_PERIOD] * table.events[member].scale);
  const { value, slopes, divisors } = evaluate(metric, operands);
  let variance = 0;
  let unseen = 0;
  for (const [i, member] of members.entries()) {
    const at = member * FIELDS;
    const [period, squares, slope] = [
      sums[at + KEPT_PERIOD],
      sums[at + SQUARES],
      slopes[i] * table.events[member].scale,
    ];
    const isEnough = period > 0 && period ** 2 >= (data.rule.leastSamples - 1e-6) * squares;
    if (divisors & (1 << i) && !isEnough) return withhold(data.rule.few);
    const usual = whole[at + KEPT_PERIOD]
      ? whole[at + SQUARES] / whole[at + KEPT_PERIOD]
      : table.events[member].usualPeriod;
    if (sums[at + KEPT_SAMPLES])
      variance += slope ** 2 * (Math.max(squares - period, 0) + 2 * usual * (usual - 1));
    else unseen += Math.abs(slope) * data.rule.periodsUnseen * (usual - 1);
  }
  if (isSmeared(table, sums, whole)) return withhold(data.rule.smear);
  if (!Number.isFinite(value)) return withhold(data.rule.zero);
  return {
    value,
    error: data.rule.quantile * Math.sqrt(variance) + unseen,
    isBound: unseen > 0 && value === 0,
    withheld: null,
  };
}
