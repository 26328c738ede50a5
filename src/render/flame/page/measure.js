// What the sums of a frame or a function say in one recording. comparison.js has the same for two.

/**
 * @typedef {object} Column Of a table whose rows each have some sums.
 * @property {string} heading
 * @property {(sums: Float64Array, row: number) => number} key What it sorts by.
 * @property {(sums: Float64Array) => HTMLTableCellElement} cell
 * @typedef {Column & {of: "self" | "total"}} FunctionColumn
 * @typedef {object} Measure
 * @property {(sums: Float64Array, row: number) => number} weight What gives the width.
 * @property {(sums: Float64Array, base?: Float64Array) => string} summary In a few words.
 * @property {(sums: Float64Array) => HTMLElement[]} facts Of each event and metric.
 * @property {(whole: Float64Array) => Column[]} neighbourColumns For the callers of a function with these sums.
 * @property {() => {columns: FunctionColumn[], sorter: FunctionColumn}} functionColumns
 * @property {() => string} footnote Of the table of functions.
 * @property {string[]} colours The ways of colouring that it offers.
 * @property {(whole: Float64Array) => string} usualColour For a recording with these sums.
 */

const SELF_AND_TOTAL = /** @type {const} */ (["self", "total"]);

/** @implements {Measure} */
class RecordingMeasure {
  /**
   * @param {Picked} picked
   * @param {number} member That gives the width.
   */
  constructor(picked, member) {
    this.picked = picked;
    this.member = member;
    const { metrics, topdown } = picked.table;
    this.colours = ["binary", ...metrics.map(({ name }) => name), ...(topdown.length ? ["bottleneck"] : [])];
  }

  /** @param {Float64Array} whole */
  usualColour(whole) {
    const { table } = this.picked;
    if (table.topdown.length) return "bottleneck";
    return table.metrics.find((metric) => !estimate(table, metric, whole, whole).withheld)?.name ?? "binary";
  }

  /**
   * @param {Float64Array} sums
   * @param {number} row
   */
  weight(sums, row) {
    return sums[row * this.picked.stride + this.member * FIELDS + PERIOD];
  }

  /**
   * The time where that is known, and else the count.
   * @param {Float64Array} sums
   * @param {number} member
   */
  shortAmount(sums, member) {
    const event = this.picked.table.events[member];
    const at = member * FIELDS;
    return event.sampleTime
      ? `≈ ${timeText(sums[at + SAMPLES] * event.sampleTime)}`
      : shortAmountText(event, sums[at + PERIOD]);
  }

  /**
   * @param {Float64Array} sums
   * @param {Float64Array} base
   */
  summary(sums, base = this.picked.base) {
    return `${percentText(this.weight(sums, 0), this.weight(base, 0))}, ${this.shortAmount(sums, this.member)}`;
  }

  /** @param {Float64Array} sums */
  facts(sums) {
    const { picked } = this;
    const amounts = picked.table.events.map((event, member) => {
      const [period, samples] = [PERIOD, SAMPLES].map((field) => sums[member * FIELDS + field]);
      const share = percentText(period, picked.base[member * FIELDS + PERIOD]);
      const time = event.sampleTime ? `, ${this.shortAmount(sums, member)} on a CPU` : "";
      return fact(
        event.name,
        `${share}, ${amountText(event, period)}`,
        `in ${countText(samples, "sample")}${time}`,
      );
    });
    const metrics = picked.table.metrics.map((metric) => {
      const result = picked.estimate(metric, sums);
      return fact(metric.name, estimateText(metric, result), result.withheld ? `(${result.withheld})` : "");
    });
    const worst = bottleneck(picked, sums);
    if (worst) metrics.unshift(fact("bottleneck", picked.table.metrics[worst.metric].name));
    return [...amounts, ...metrics];
  }

  /**
   * @param {string} heading
   * @param {number} member
   * @param {Float64Array} whole What the share is of.
   * @returns {Column}
   */
  shareColumn(heading, member, whole) {
    const at = member * FIELDS + PERIOD;
    const { stride } = this.picked;
    return {
      heading,
      key: (sums, row) => sums[row * stride + at],
      cell: (sums) => shareCell(sums[at], whole[at], this.shortAmount(sums, member)),
    };
  }

  /** @param {Float64Array} whole */
  neighbourColumns(whole) {
    return [this.shareColumn("share", this.member, whole)];
  }

  functionColumns() {
    const { picked } = this;
    const shares = picked.table.events.flatMap((event, member) =>
      SELF_AND_TOTAL.map((of) => ({ of, ...this.shareColumn(`${event.name}\n${of}`, member, picked.base) })),
    );
    /** @type {FunctionColumn[]} */
    const metrics = picked.table.metrics.flatMap((metric) =>
      SELF_AND_TOTAL.map((of) => ({
        of,
        heading: `${metric.name}\n${of}`,
        key: (sums, row) => picked.estimate(metric, picked.row(sums, row)).value,
        cell: (sums) => estimateCell(metric, picked.estimate(metric, sums)),
      })),
    );
    return { columns: [...shares, ...metrics], sorter: shares[SELF_AND_TOTAL.length * this.member] };
  }

  footnote() {
    return this.picked.table.metrics.length ? "Errors are at 95% confidence." : "";
  }
}
