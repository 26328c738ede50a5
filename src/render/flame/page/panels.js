// The source of the hottest functions, the health of the recording, and the two sides of a comparison.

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

/** @param {Source} source */
function sourceLabel({ name, binary }) {
  return `${name} (${binary})`;
}

/**
 * @param {Table} table
 * @param {string} wanted A label.
 * @param {Go} go
 */
function showSource(table, wanted, go) {
  const panel = byId("source", HTMLElement);
  const source = table.sources.find((each) => sourceLabel(each) === wanted) ?? table.sources[0];
  if (!source) {
    panel.replaceChildren(element("p", {}, "No function with samples has a symbol."));
    return;
  }
  const options = table.sources.map(
    (each) => new Option(sourceLabel(each), sourceLabel(each), false, each === source),
  );
  const choice = Object.assign(document.createElement("select"), { id: "function", ariaLabel: "Function" });
  choice.append(...options);
  choice.onchange = () => {
    go({ source: choice.value });
    byId("function", HTMLSelectElement).focus();
  };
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

/**
 * @param {Health} health
 * @param {string} of What follows each heading.
 */
function healthTables(health, of) {
  /** @type {(name: string, count: number, whole?: number) => HTMLElement} */
  const row = (name, count, whole) =>
    element(
      "tr",
      {},
      element("td", { className: "left" }, name),
      element("td", {}, wholeNumbers.format(count)),
      element("td", {}, whole ? percentText(count, whole) : ""),
    );
  const ends = Object.entries(health.stacks).filter(([, count]) => count);
  const stacks = ends.reduce((sum, [, count]) => sum + count, 0);
  return [
    element("h2", {}, `Samples${of}`),
    element(
      "table",
      {},
      row("read", health.samples),
      row("lost", health.lost, health.samples + health.lost),
      row("times throttled", health.throttles),
    ),
    element("h2", {}, `Stacks${of}`),
    stacks
      ? element("table", {}, ...ends.map(([name, count]) => row(name, count, stacks)))
      : element("p", {}, "None were recorded."),
  ];
}

function showHealth() {
  const notes = data.notes.length ? data.notes : ["Nothing was lost, and no symbols are missing."];
  byId("health", HTMLElement).replaceChildren(
    element("h2", {}, "What the profile could not see"),
    ...notes.map((note) => element("p", { className: data.notes.length ? "note" : "" }, note)),
    ...data.recordings.flatMap((health) => healthTables(health, data.comparison ? ` of ${health.name}` : "")),
  );
  const count = element("span", { className: "badge" }, String(data.notes.length));
  if (data.notes.length) byId("tab-health", HTMLButtonElement).append(" ", count);
}

/**
 * The two totals, as bars on one scale, and their difference.
 * @param {ComparisonMeasure} measure
 */
function showSides(measure) {
  const { event, picked } = measure;
  const change = measure.change(picked.whole, event, true);
  const totals = [change.before, change.after];
  const rows = totals.flatMap((total, side) => {
    const bar = element("i", { className: SIDE_NAMES[side] });
    bar.style.width = percentText(total, Math.max(...totals));
    const { name } = data.recordings[side];
    return [
      element("span", { className: "faint" }, SIDE_NAMES[side]),
      element("span", { className: "code", title: name }, name),
      element("span", {}, bar),
      element("strong", {}, measure.amount(picked.whole, event, side)),
    ];
  });
  const hasGrown = change.after >= change.before;
  const percent = `${hasGrown ? "+" : "−"}${percentText(Math.abs(change.after - change.before), change.before)}`;
  const className = !change.isClear ? "faint" : hasGrown ? "grown" : "shrunk";
  byId("totals", HTMLDivElement).replaceChildren(...rows);
  byId("verdict", HTMLDivElement).replaceChildren(
    element("strong", { className }, change.before ? percent : measure.changeText(change, event, true)),
    ` ${measure.memberOf(event).name}${change.isClear ? "" : ", within noise"}`,
  );
}
