// A metric for any set of samples that the reader picks. cohort has already judged whether its events were measured
// together. This is the arithmetic of binding_estimate in events/metrics/together/rows.c, and a test holds the two to one answer.

// Sums have these fields for each member. The last four leave out what spans a gap.
const PERIOD = 0;
const SAMPLES = 1;
const KEPT_SAMPLES = 2;
const KEPT_PERIOD = 3;
const SQUARES = 4;
const BEGAN = 5;
const FIELDS = 6;

/** @typedef {{value: number, error: number, isBound: boolean, withheld: string | null}} Estimate */

/** @param {boolean} holds */
const truth = (holds) => (holds ? 1 : 0);

/**
 * For each kind of step with two inputs: its value, and how much that changes with each input.
 * @type {Record<string, (a: number, b: number) => number[]>}
 */
const OPERATIONS = {
  "+": (a, b) => [a + b, 1, 1],
  "-": (a, b) => [a - b, 1, -1],
  "*": (a, b) => [a * b, b, a],
  "/": (a, b) => (b ? [a / b, 1 / b, -a / b / b] : [0, 0, 0]),
  r: (a, b) => OPERATIONS["/"](a, b),
  m: (a, b) => (a <= b ? [a, 1, 0] : [b, 0, 1]),
  M: (a, b) => (a >= b ? [a, 1, 0] : [b, 0, 1]),
  "<": (a, b) => [truth(a < b), 0, 0],
  l: (a, b) => [truth(a <= b), 0, 0],
  "&": (a, b) => [truth(a !== 0 && b !== 0), 0, 0],
  "|": (a, b) => [truth(a !== 0 || b !== 0), 0, 0],
  "^": (a, b) => [truth((a !== 0) !== (b !== 0)), 0, 0],
};

// What a value rests on, from the least to the most.
const CONSTANT = 0;
const SCARCE = 1;
const AMPLE = 2;

/** @typedef {{value: number, slopes: number[], support: number, dividesByScarce: boolean, dividesByZero: boolean}} Term */

/**
 * @param {string} kind
 * @param {Term} a
 * @param {Term} b
 * @returns {Term}
 */
function combineTerms(kind, a, b) {
  const [value, ...ownSlopes] = OPERATIONS[kind](a.value, b.value);
  const isBoundedByConstant = "mM".includes(kind) && (a.support === CONSTANT || b.support === CONSTANT);
  const [byA, byB] = isBoundedByConstant ? [1, 1] : ownSlopes;
  const isEitherScarce = a.support === SCARCE || b.support === SCARCE;
  const divides = kind === "/" || kind === "r";
  return {
    value,
    slopes: a.slopes.map((slope, i) => byA * slope + byB * b.slopes[i]),
    support: isEitherScarce && kind !== "+" ? SCARCE : Math.max(a.support, b.support),
    dividesByScarce: a.dividesByScarce || b.dividesByScarce || (divides && b.support === SCARCE),
    dividesByZero: a.dividesByZero || b.dividesByZero || (kind === "/" && b.value === 0),
  };
}

/**
 * @param {Term} chosen
 * @param {Term} condition
 * @returns {Term}
 */
function chooseTerm(chosen, condition) {
  return {
    ...chosen,
    dividesByScarce: chosen.dividesByScarce || condition.dividesByScarce,
    dividesByZero: chosen.dividesByZero || condition.dividesByZero,
  };
}

/**
 * @param {Metric} metric
 * @param {number[]} operands
 * @param {boolean[]} isScarce
 */
function evaluate(metric, operands, isScarce) {
  const sound = { dividesByScarce: false, dividesByZero: false };
  /** @type {Term[]} */
  const terms = [];
  for (const [kind, first, second, third] of metric.steps) {
    if (kind === "n") {
      terms.push({ ...sound, value: first, slopes: operands.map(() => 0), support: CONSTANT });
    } else if (kind === "o") {
      const slopes = operands.map((_, i) => truth(i === first));
      terms.push({ ...sound, value: operands[first], slopes, support: isScarce[first] ? SCARCE : AMPLE });
    } else if (kind === "?") {
      terms.push(chooseTerm(terms[terms[third].value ? first : second], terms[third]));
    } else {
      terms.push(combineTerms(kind, terms[first], terms[second]));
    }
  }
  return terms[terms.length - 1];
}

/**
 * @param {Float64Array} sums
 * @param {number} member
 */
function hasFewSamples(sums, member) {
  const period = sums[member * FIELDS + KEPT_PERIOD];
  return period <= 0 || period ** 2 < (data.rule.leastSamples - 1e-6) * sums[member * FIELDS + SQUARES];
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
  const isScarce = members.map((member) => hasFewSamples(sums, member));
  const { value, slopes, dividesByScarce, dividesByZero } = evaluate(metric, operands, isScarce);
  if (dividesByScarce) return withhold(data.rule.few);
  let variance = 0;
  let unseen = 0;
  for (const [i, member] of members.entries()) {
    const at = member * FIELDS;
    const [period, squares, slope] = [
      sums[at + KEPT_PERIOD],
      sums[at + SQUARES],
      slopes[i] * table.events[member].scale,
    ];
    const usual = whole[at + KEPT_PERIOD]
      ? whole[at + SQUARES] / whole[at + KEPT_PERIOD]
      : table.events[member].usualPeriod;
    if (sums[at + KEPT_SAMPLES])
      variance += slope ** 2 * (Math.max(squares - period, 0) + 2 * usual * (usual - 1));
    else unseen += Math.abs(slope) * data.rule.periodsUnseen * (usual - 1);
  }
  if (isSmeared(table, sums, whole)) return withhold(data.rule.smear);
  if (dividesByZero || !Number.isFinite(value)) return withhold(data.rule.zero);
  return {
    value,
    error: data.rule.quantile * Math.sqrt(variance) + unseen,
    isBound: unseen > 0 && value === 0,
    withheld: null,
  };
}

/**
 * As topdown_bottleneck in events/metrics/topdown/tree.c does it at level 1.
 * @param {Picked} picked
 * @param {Float64Array} sums
 * @returns {TopdownPart | null}
 */
function bottleneck(picked, sums) {
  const { topdown, metrics } = picked.table;
  const shares = topdown.map((part) => ({ part, ...picked.estimate(metrics[part.metric], sums) }));
  const retiring = shares.find(({ part }) => part.kind === "retiring");
  if (retiring && retiring.value - retiring.error > data.rule.mostlyRetiring) return retiring.part;
  const losses = shares.filter((share) => share !== retiring);
  if (losses.some((loss) => loss.withheld)) return null;
  const [greatest, ...rivals] = losses.sort((a, b) => b.value - a.value);
  const leads = rivals.every(
    (rival) => greatest.value - rival.value > Math.hypot(greatest.error, rival.error),
  );
  return leads && greatest?.value >= data.rule.leastLoss ? greatest.part : null;
}
