// The table of functions.

/** The rows that are shown at first. "Show more" doubles them. */
const FIRST_ROWS = 100;

/** @type {Record<string, (func: number) => string>} */
const TEXT_COLUMNS = { Function: (func) => functions[func].name, Binary: (func) => functions[func].binary };

/**
 * The items with the greatest keys, in that order, without sorting all of them. NaN comes last.
 * @param {number[]} items
 * @param {(item: number) => number} keyOf
 * @param {number} most
 */
function greatest(items, keyOf, most) {
  /** @type {{item: number, key: number}[]} */
  let best = [];
  let least = -Infinity;
  const trim = () => best.sort((a, b) => Number(a.key < b.key) - Number(a.key > b.key)).slice(0, most);
  for (const item of items) {
    const value = keyOf(item);
    const key = Number.isNaN(value) ? -Number.MAX_VALUE : value;
    if (key > least) best.push({ item, key });
    if (best.length < 2 * most) continue;
    best = trim();
    least = best[most - 1].key;
  }
  return trim().map(({ item }) => item);
}

/**
 * @param {number[]} funcs
 * @param {(func: number) => string} textOf
 * @param {number} direction
 * @param {number} most
 */
function firstByText(funcs, textOf, direction, most) {
  const keyed = funcs.map((func) => ({ func, key: textOf(func) }));
  keyed.sort((a, b) => direction * (Number(a.key > b.key) - Number(a.key < b.key)));
  return keyed.slice(0, most).map(({ func }) => func);
}

/**
 * @param {string} heading
 * @param {string} sorting The heading of the column that sorts.
 * @param {boolean} isReversed
 * @param {Go} go
 */
function headingCell(heading, sorting, isReversed, go) {
  const isText = Object.hasOwn(TEXT_COLUMNS, heading);
  const onclick = () => {
    go({ sort: heading, reversed: heading === sorting && !isReversed });
    /** @type {HTMLElement | null} */ (document.querySelector("th[aria-sort] button"))?.focus();
  };
  const cell = element("th", { className: isText ? "left" : "" }, element("button", { onclick }, heading));
  if (heading === sorting) cell.setAttribute("aria-sort", isText === isReversed ? "descending" : "ascending");
  return cell;
}

/**
 * @param {View} view
 * @param {Go} go
 */
function showFunctions(view, go, most = FIRST_ROWS) {
  const { state, picked, measure, matches } = view;
  const sums = picked.byFunction();
  const found = matches ? sums.funcs.filter((func) => matches[func]) : sums.funcs;
  const { columns, sorter: usualSorter } = measure.functionColumns();
  const sorter = columns.find(({ heading }) => heading === state.sort) ?? usualSorter;
  const sortsByText = Object.hasOwn(TEXT_COLUMNS, state.sort);
  const direction = state.reversed ? -1 : 1;
  const shown = sortsByText
    ? firstByText(found, TEXT_COLUMNS[state.sort], direction, most)
    : greatest(found, (func) => direction * sorter.key(sums[sorter.of], func), most);
  const rows = shown.map((func) =>
    element(
      "tr",
      {},
      ...columns.map((column) => column.cell(picked.row(sums[column.of], func))),
      element("td", { className: "wide code" }, functionButton(func, go)),
      element("td", { className: "left faint" }, functions[func].binary),
    ),
  );
  const sorting = sortsByText ? state.sort : sorter.heading;
  const headings = [...columns.map(({ heading }) => heading), ...Object.keys(TEXT_COLUMNS)].map((heading) =>
    headingCell(heading, sorting, state.reversed, go),
  );
  const showMore = () => {
    showFunctions(view, go, 2 * most);
    document.querySelectorAll("#functions tbody tr")[most].querySelector("button")?.focus();
  };
  const more = element(
    "button",
    { hidden: shown.length === found.length, onclick: onFirstClick(showMore) },
    "Show more",
  );
  byId("functions", HTMLElement).replaceChildren(
    element("table", {}, element("thead", {}, element("tr", {}, ...headings)), element("tbody", {}, ...rows)),
    element(
      "p",
      { className: "faint" },
      `${rows.length} of ${countText(found.length, "function")}. ${measure.footnote()} `,
      more,
    ),
  );
}
