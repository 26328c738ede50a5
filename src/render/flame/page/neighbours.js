// The callers and callees of the function that the reader has chosen, and what can be done with it.

const MOST_NEIGHBOURS = 50;

/**
 * A function's name, which chooses it.
 * @param {number} func
 * @param {Go} go
 */
function functionButton(func, go) {
  const name = functionName(func);
  const choose = () => {
    go({ callers: func });
    byId("chosen", HTMLHeadingElement).focus();
  };
  return element("button", { className: "name", title: name, onclick: onFirstClick(choose) }, name);
}

/**
 * @param {string} id
 * @param {Neighbours} neighbours
 * @param {Float64Array | null} self A first row for the function's own samples.
 * @param {Column[]} columns
 * @param {View} view
 * @param {Go} go
 */
function listNeighbours(id, { funcs, sums }, self, columns, { picked, measure }, go) {
  /** @type {(sums: Float64Array, name: Node) => HTMLElement} */
  const row = (sums, name) =>
    element(
      "tr",
      {},
      ...columns.map((column) => column.cell(sums)),
      element("td", { className: "wide code" }, name),
    );
  const weighed = funcs.filter((func) => measure.weight(sums, func) > 0);
  const heaviest = greatest(weighed, (func) => measure.weight(sums, func), MOST_NEIGHBOURS);
  const rows = heaviest.map((func) => row(picked.row(sums, func), functionButton(func, go)));
  if (self && measure.weight(self, 0) > 0) rows.unshift(row(self, element("i", {}, "itself")));
  const left = weighed.length - heaviest.length;
  const remark = left ? `and ${wholeNumbers.format(left)} more` : rows.length ? "" : "none";
  const list = byId(id, HTMLDivElement);
  list.replaceChildren(
    element("table", {}, element("tbody", {}, ...rows)),
    element("div", { className: "faint" }, remark),
  );
  list.scrollTop = 0;
}

/**
 * @param {View} view
 * @param {Go} go
 */
function offerActions({ state, picked }, go) {
  const func = state.callers;
  const pattern = patternFor(func);
  for (const filter of FILTERS) {
    const button = byId(`${filter}-chosen`, HTMLButtonElement);
    const patterns =
      filter === "focus" || !state[filter].trim() ? pattern : `${state[filter].trim()}|${pattern}`;
    button.disabled = !functions[func].binary;
    button.onclick = onFirstClick(() =>
      go({ [filter]: patterns, zoom: [], callers: filter === "focus" ? func : ALL }),
    );
  }
  const source = picked.table.sources.find(
    ({ name, binary }) => name === functionName(func) && binary === functions[func].binary,
  );
  const button = byId("source-chosen", HTMLButtonElement);
  button.hidden = !source;
  button.onclick = onFirstClick(() => {
    if (!source) return;
    go({ tab: "source", source: sourceLabel(source) });
    byId("function", HTMLSelectElement).focus();
  });
  byId("close-chosen", HTMLButtonElement).onclick = onFirstClick(() => go({ callers: ALL }));
}

/**
 * @param {View} view With a chosen function.
 * @param {Go} go
 */
function showNeighbours(view, go) {
  const { picked, measure } = view;
  const func = view.state.callers;
  const flags = new Uint8Array(functions.length).fill(1, func, func + 1);
  const total = picked.through(flags);
  const heading = byId("chosen", HTMLHeadingElement);
  heading.textContent = heading.title = functionName(func);
  byId("chosen-total", HTMLSpanElement).textContent = `${measure.summary(total)} in all its calls`;
  const { callers, callees, self } = picked.neighbours(func);
  const columns = measure.neighbourColumns(total);
  listNeighbours("callers", callers, null, columns, view, go);
  listNeighbours("callees", callees, self, columns, view, go);
  offerActions(view, go);
}
