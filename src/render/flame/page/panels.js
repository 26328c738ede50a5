// The source of the hottest functions, and the health of the recording. Both are of the whole recording.

/**
 * @param {Table} table
 * @param {Source} source
 * @param {Line | null} line Null for what is left out.
 */
function sourceRow(table, source, line) {
  const shares = table.events.map((_, i) =>
    line?.periods.length ? shareCell(line.periods[i], source.totals[i]) : element("td", {}),
  );
  const metrics = table.metrics.map((_, i) => {
    const [text, withheld] = line?.metrics[i] ?? ["", null];
    return element(
      "td",
      { className: withheld ? "faint" : "", title: withheld ?? "" },
      withheld ? "withheld" : text.replace("+-", " ± "),
    );
  });
  const place = element("td", { className: "code faint" }, line?.label ?? "⋮");
  return element(
    "tr",
    {},
    ...shares,
    ...metrics,
    place,
    element("td", { className: "wide code" }, line?.text ?? ""),
  );
}

/**
 * @param {Table} table
 * @param {Source | null} wanted
 * @param {(source: Source) => void} openSource
 */
function showSource(table, wanted, openSource) {
  const panel = byId("source", HTMLElement);
  const source = table.sources.find((each) => each === wanted) ?? table.sources[0];
  if (!source) {
    panel.replaceChildren(element("p", {}, "No function with samples has a symbol."));
    return;
  }
  const options = table.sources.map(
    (each) => new Option(`${each.name} (${each.binary})`, "", false, each === source),
  );
  const choice = Object.assign(document.createElement("select"), { id: "function", ariaLabel: "Function" });
  choice.append(...options);
  choice.onchange = () => openSource(table.sources[choice.selectedIndex]);
  const headings = [...table.events, ...table.metrics, { name: "" }, { name: "" }].map(({ name }) =>
    element("th", {}, name),
  );
  const rows = source.lines.map((line) => sourceRow(table, source, line));
  panel.replaceChildren(
    choice,
    element(
      "div",
      { className: "faint" },
      `Shares are of the function's own samples, in all threads and at all times. ${source.problem ?? ""}`,
    ),
    element("table", {}, element("thead", {}, element("tr", {}, ...headings)), element("tbody", {}, ...rows)),
  );
}

function showHealth() {
  /** @type {(name: string, count: number, whole?: number) => HTMLElement} */
  const row = (name, count, whole) =>
    element(
      "tr",
      {},
      element("td", { className: "left" }, name),
      element("td", {}, wholeNumbers.format(count)),
      element("td", {}, whole ? percentText(count, whole) : ""),
    );
  const ends = Object.entries(data.stacks).filter(([, count]) => count);
  const stacks = ends.reduce((sum, [, count]) => sum + count, 0);
  const notes = data.notes.length ? data.notes : ["Nothing was lost, and no symbols are missing."];
  byId("health", HTMLElement).replaceChildren(
    element("h2", {}, "What the profile could not see"),
    ...notes.map((note) => element("p", {}, note)),
    element("h2", {}, "Samples"),
    element(
      "table",
      {},
      row("read", data.samples),
      row("lost", data.lost, data.samples + data.lost),
      row("times throttled", data.throttles),
    ),
    element("h2", {}, "Stacks"),
    stacks
      ? element("table", {}, ...ends.map(([name, count]) => row(name, count, stacks)))
      : element("p", {}, "None were recorded."),
  );
  if (data.notes.length) byId("tab-health", HTMLButtonElement).append(` (${data.notes.length})`);
}
