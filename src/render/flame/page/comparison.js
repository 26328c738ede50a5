// What the sums of a frame or a function say of the change between two recordings. The noise is worked out as in
// change_of_part in views/diff/change.c, and a test holds the two to one answer.

const OLD = 0;
const NEW = 1;
const SIDE_NAMES = ["old", "new"];

/** That of many functions together, which mostly cancels. */
const DRIFT_OF_REST = 0.015;

/**
 * @typedef {{period: number, squares: number}} Sampled
 * @typedef {{before: number, after: number, noise: number, isClear: boolean}} Change Of a count, or of a share in percent.
 */

/**
 * One table with the events of both sides, the old first, so that one tree adds up both.
 * @param {TablePair} pair
 * @returns {Table}
 */
function joinSides(pair) {
  return { events: pair.sides.flatMap((side) => side.events), metrics: [], topdown: [], sources: [] };
}

/**
 * @param {Sampled} own
 * @param {Sampled} whole
 * @param {Tolerance} tolerance
 */
function countVariance(own, whole, { drift, bursts }) {
  const usual = whole.period > 0 ? whole.squares / whole.period : 1;
  const sampling = Math.max(own.squares - own.period, 0) + 2 * usual * (usual - 1);
  return sampling + (drift * own.period) ** 2 + (bursts * whole.period) ** 2;
}

/**
 * @param {Sampled} own
 * @param {Sampled} whole
 * @param {Tolerance} tolerance
 */
function shareVariance(own, whole, tolerance) {
  if (whole.period <= 0) return Infinity;
  const rest = { period: whole.period - own.period, squares: whole.squares - own.squares };
  const fromOwn = rest.period ** 2 * countVariance(own, whole, tolerance);
  const fromRest = own.period ** 2 * countVariance(rest, whole, { ...tolerance, drift: DRIFT_OF_REST });
  return (100 ** 2 * (fromOwn + fromRest)) / whole.period ** 4;
}

/**
 * One side's table, with its events scaled to one whole run.
 * @param {TablePair} pair
 * @param {number} side
 * @returns {Table}
 */
function forOneRun(pair, side) {
  const events = pair.sides[side].events.map((event, member) => {
    const scale = pair.events.find(({ members }) => members[side] === member)?.scales[side] ?? 1;
    return { ...event, scale: event.scale * scale };
  });
  return { ...pair.sides[side], events };
}

/** @implements {Measure} */
class ComparisonMeasure {
  /**
   * @param {Picked} picked Of the joined sides.
   * @param {TablePair} pair
   * @param {EventPair} event That gives the width and the colour.
   * @param {{isAbsolute: boolean, side: string}} choice The side that gives the width; any other text for both.
   */
  constructor(picked, pair, event, { isAbsolute, side }) {
    this.picked = picked;
    this.pair = pair;
    this.event = event;
    this.isAbsolute = isAbsolute;
    this.colours = ["change", "binary"];
    this.sides = [OLD, NEW].map((each) => forOneRun(pair, each));
    this.periodAt = [OLD, NEW].map((each) => this.fieldsAt(event, each) + PERIOD);
    this.widthFactors = [OLD, NEW].map((each) => {
      const isLeftOut = SIDE_NAMES.includes(side) && side !== SIDE_NAMES[each];
      if (isLeftOut) return 0;
      return isAbsolute ? event.scales[each] : 1 / Math.max(picked.base[this.periodAt[each]], 1);
    });
  }

  usualColour() {
    return "change";
  }

  /**
   * Where the fields of one side of an event begin in a row of sums.
   * @param {EventPair} event
   * @param {number} side
   */
  fieldsAt(event, side) {
    return ((side === NEW ? this.pair.sides[OLD].events.length : 0) + event.members[side]) * FIELDS;
  }

  /** @param {EventPair} event */
  memberOf(event) {
    return this.pair.sides[NEW].events[event.members[NEW]];
  }

  /**
   * By default both sides count, so that what has vanished shows too.
   * @param {Float64Array} sums
   * @param {number} row
   */
  weight(sums, row) {
    const { periodAt, widthFactors } = this;
    const at = row * this.picked.stride;
    return sums[at + periodAt[OLD]] * widthFactors[OLD] + sums[at + periodAt[NEW]] * widthFactors[NEW];
  }

  /**
   * For one whole run. Samples that span a gap are taken to be equal among themselves.
   * @param {Float64Array} sums
   * @param {EventPair} event
   * @param {number} side
   * @returns {Sampled}
   */
  sampled(sums, event, side) {
    const at = this.fieldsAt(event, side);
    const scale = event.scales[side];
    const otherSamples = sums[at + SAMPLES] - sums[at + KEPT_SAMPLES];
    const otherSquares = otherSamples ? (sums[at + PERIOD] - sums[at + KEPT_PERIOD]) ** 2 / otherSamples : 0;
    const period = sums[at + PERIOD] * scale;
    const added = event.addedSquares[side] * period;
    return { period, squares: (sums[at + SQUARES] + otherSquares) * scale ** 2 + added };
  }

  /**
   * @param {Float64Array} sums
   * @returns {Change}
   */
  change(sums, event = this.event, isAbsolute = this.isAbsolute) {
    const [old, now] = [OLD, NEW].map((side) => {
      const own = this.sampled(sums, event, side);
      const whole = this.sampled(this.picked.base, event, side);
      return isAbsolute
        ? { value: own.period, variance: countVariance(own, whole, event.tolerance) }
        : {
            value: (100 * own.period) / Math.max(whole.period, 1),
            variance: shareVariance(own, whole, event.tolerance),
          };
    });
    const noise = event.tolerance.quantile * Math.sqrt(old.variance + now.variance);
    return { before: old.value, after: now.value, noise, isClear: Math.abs(now.value - old.value) > noise };
  }

  /**
   * Whether the count has not clearly gone the way of a change, so that it may be only other code that changed.
   * @param {Change} change
   * @param {Float64Array} sums
   */
  isOnlyOfShare(change, sums, event = this.event) {
    const count = this.change(sums, event, true);
    return (
      !count.isClear || Math.sign(count.after - count.before) !== Math.sign(change.after - change.before)
    );
  }

  /**
   * @param {Float64Array} sums
   * @param {EventPair} event
   * @param {number} side
   */
  amount(sums, event, side) {
    return shortAmountText(
      this.memberOf(event),
      sums[this.fieldsAt(event, side) + PERIOD] * event.scales[side],
    );
  }

  /**
   * @param {number} size Of a change, or of its noise.
   * @param {EventPair} event
   */
  sizeText(size, event, isAbsolute = this.isAbsolute) {
    return isAbsolute ? shortAmountText(this.memberOf(event), size) : `${size.toFixed(2)} points`;
  }

  /**
   * As in diff's text, ~ marks what noise could explain.
   * @param {Change} change
   * @param {EventPair} event
   */
  changeText({ before, after, isClear }, event, isAbsolute = this.isAbsolute) {
    const amount = this.sizeText(Math.abs(after - before), event, isAbsolute);
    return `${isClear ? "" : "~ "}${after < before ? "−" : "+"}${amount}`;
  }

  /** @param {Float64Array} sums */
  summary(sums) {
    return [OLD, NEW].map((side) => this.amount(sums, this.event, side)).join(" → ");
  }

  /**
   * @param {Float64Array} sums
   * @param {number[]} places Of a metric in each side's table.
   * @param {number} side
   */
  estimate(sums, places, side) {
    const table = this.sides[side];
    const start = side === NEW ? this.pair.sides[OLD].events.length * FIELDS : 0;
    const metric = table.metrics[places[side]];
    return {
      metric,
      result: estimate(table, metric, sums.subarray(start), this.picked.whole.subarray(start)),
    };
  }

  /** @param {Float64Array} sums */
  facts(sums) {
    const amounts = this.pair.events.map((event) => {
      const sides = [OLD, NEW].map((side) => {
        const at = this.fieldsAt(event, side) + PERIOD;
        return `${this.amount(sums, event, side)} (${percentText(sums[at], this.picked.base[at])})`;
      });
      const change = this.change(sums, event);
      const verdict = `${this.isAbsolute ? "count" : "share"} ${this.changeText(change, event)}`;
      const doubt = this.isOnlyOfShare(change, sums, event) ? ", which its count does not bear out" : "";
      return fact(
        this.memberOf(event).name,
        sides.join(" → "),
        verdict + (change.isClear ? doubt : ", within noise"),
      );
    });
    const metrics = this.pair.metrics.map((places) => {
      const sides = [OLD, NEW].map((side) => this.estimate(sums, places, side));
      return fact(
        sides[NEW].metric.name,
        sides.map(({ metric, result }) => estimateText(metric, result)).join(" → "),
      );
    });
    return [...amounts, ...metrics];
  }

  /**
   * The old, the new and the change, which sorts the clear ones first and then by size.
   * @param {EventPair} event
   * @param {string} title
   * @returns {Column[]}
   */
  eventColumns(event, title) {
    const { picked } = this;
    /** @type {Column[]} */
    const sides = [OLD, NEW].map((side) => {
      const at = this.fieldsAt(event, side) + PERIOD;
      return {
        heading: title + SIDE_NAMES[side],
        key: (sums, row) => sums[row * picked.stride + at],
        cell: (sums) => shareCell(sums[at], picked.base[at], this.amount(sums, event, side)),
      };
    });
    /** @type {Column} */
    const change = {
      heading: `${title}change`,
      key: (sums, row) => {
        const { before, after, isClear } = this.change(picked.row(sums, row), event);
        const size = Math.abs(after - before);
        return isClear ? size : -1 / (1 + size);
      },
      cell: (sums) => {
        const result = this.change(sums, event);
        const direction = result.after > result.before ? "grown" : "shrunk";
        const className = !result.isClear
          ? "faint"
          : this.isOnlyOfShare(result, sums, event)
            ? ""
            : direction;
        const title = `noise: ${this.sizeText(result.noise, event)}`;
        return element("td", { className, title }, this.changeText(result, event));
      },
    };
    return [...sides, change];
  }

  /** @returns {Column[]} */
  neighbourColumns() {
    const [, after, change] = this.eventColumns(this.event, "");
    return [{ ...after, cell: (sums) => element("td", {}, this.summary(sums)) }, change];
  }

  /** The event that gives the width has its totals too. */
  functionColumns() {
    /** @type {(event: EventPair, of: "self" | "total") => FunctionColumn[]} */
    const columnsOf = (event, of) =>
      this.eventColumns(event, `${this.memberOf(event).name} ${of}\n`).map((column) => ({ of, ...column }));
    const own = columnsOf(this.event, "self");
    const others = this.pair.events.filter((event) => event !== this.event);
    /** @type {FunctionColumn[]} */
    const metrics = this.pair.metrics.flatMap((places) =>
      [OLD, NEW].map((side) => ({
        of: "self",
        heading: `${this.pair.sides[side].metrics[places[side]].name} self\n${SIDE_NAMES[side]}`,
        key: (sums, row) => this.estimate(this.picked.row(sums, row), places, side).result.value,
        cell: (sums) => {
          const { metric, result } = this.estimate(sums, places, side);
          return estimateCell(metric, result);
        },
      })),
    );
    const changes = [columnsOf(this.event, "total"), ...others.map((event) => columnsOf(event, "self"))].map(
      (columns) => columns[columns.length - 1],
    );
    return { columns: [...own, ...changes, ...metrics], sorter: own[own.length - 1] };
  }

  footnote() {
    return `Changes are of ${this.isAbsolute ? "counts" : "shares"}, and ~ marks those that noise could explain.`;
  }
}
