// The table of functions.

const MOST_ROWS = 300;

/**
 * @typedef {object} Column
 * @property {string} heading
 * @property {string} [className]
 * @property {(row: FunctionRow) => number | string} key What it sorts by.
 * @property {(row: FunctionRow) => HTMLTableCellElement} cell
 */

class FunctionTable {
  /** @param {(source: Source) => void} openSource */
  constructor(openSource) {
    this.openSource = openSource;
    /** The heading of the column that sorts, or "" for the width's own share. */
    this.order = "";
    this.direction = -1;
    /** @type {WeakMap<Picked, FunctionRow[]>} */
    this.rowsOf = new WeakMap();
  }

  /**
   * @param {Picked} picked
   * @returns {Column[]}
   */
  columns(picked) {
    const sides = /** @type {const} */ (["self", "total"]);
    /** @type {Column[]} */
    const shares = picked.table.events.flatMap((event, member) =>
      sides.map((side) => ({
        heading: `${event.name}\n${side}`,
        key: (row) => row[side][member * FIELDS + PERIOD],
        cell: (row) => shareCell(row[side][member * FIELDS + PERIOD], picked.whole[member * FIELDS + PERIOD]),
      })),
    );
    /** @type {Column[]} */
    const metrics = picked.table.metrics.flatMap((metric) =>
      sides.map((side) => ({
        heading: `${metric.name}\n${side}`,
        key: (row) => picked.estimate(metric, row[side]).value,
        cell(row) {
          const result = picked.estimate(metric, row[side]);
          return element(
            "td",
            { className: result.withheld ? "faint" : "", title: result.withheld ?? "" },
            estimateText(metric, result),
          );
        },
      })),
    );
    return [
      ...shares,
      ...metrics,
      {
        heading: "Function",
        className: "left",
        key: (row) => functions[row.func].name,
        cell: (row) => this.nameCell(picked.table, row.func),
      },
      {
        heading: "Binary",
        className: "left",
        key: (row) => functions[row.func].binary,
        cell: (row) => element("td", { className: "left faint" }, functions[row.func].binary),
      },
    ];
  }

  /**
   * @param {Table} table
   * @param {number} func
   */
  nameCell(table, func) {
    const name = functionName(func);
    const source = table.sources.find((each) => each.name === name && each.binary === functions[func].binary);
    return element(
      "td",
      { className: "wide code", title: name },
      source ? element("button", { onclick: () => this.openSource(source) }, name) : name,
    );
  }

  /**
   * @param {View} view
   * @param {Column} column
   * @param {boolean} sorts
   */
  heading(view, column, sorts) {
    const onclick = () => {
      this.direction = sorts ? -this.direction : column.className ? 1 : -1;
      this.order = column.heading;
      this.show(view);
      /** @type {HTMLElement | null} */ (document.querySelector("th[aria-sort] button"))?.focus();
    };
    const cell = element(
      "th",
      { className: column.className ?? "" },
      element("button", { onclick }, column.heading),
    );
    if (sorts) cell.setAttribute("aria-sort", this.direction < 0 ? "descending" : "ascending");
    return cell;
  }

  /** @param {View} view */
  show(view) {
    const all = this.rowsOf.get(view.picked) ?? view.picked.byFunction();
    this.rowsOf.set(view.picked, all);
    const columns = this.columns(view.picked);
    const sorter = columns.find((column) => column.heading === this.order) ?? columns[2 * view.member];
    const keyed = all
      .filter((row) => view.matches?.[row.func] ?? true)
      .map((row) => ({ row, key: sorter.key(row) }));
    // What is withheld comes last either way.
    keyed.sort(
      (a, b) =>
        Number(Number.isNaN(a.key)) - Number(Number.isNaN(b.key)) ||
        this.direction * (Number(a.key > b.key) - Number(a.key < b.key)),
    );
    const rows = keyed
      .slice(0, MOST_ROWS)
      .map(({ row }) => element("tr", {}, ...columns.map((column) => column.cell(row))));
    const headings = columns.map((column) => this.heading(view, column, column === sorter));
    const count = `${rows.length} of ${wholeNumbers.format(keyed.length)} functions. Errors are at 95% confidence.`;
    byId("functions", HTMLElement).replaceChildren(
      element(
        "table",
        {},
        element("thead", {}, element("tr", {}, ...headings)),
        element("tbody", {}, ...rows),
      ),
      element("p", { className: "faint" }, count),
    );
  }
}
