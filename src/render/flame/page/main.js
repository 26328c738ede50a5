// The controls, and the one way from them to the panels.

const TABS = ["graph", "functions", "source", "health"];

/**
 * All threads; those of each name; and each one.
 * @returns {{label: string, hasThread: (thread: number) => boolean}[]}
 */
function threadChoices() {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const { name } of data.threads) counts.set(name, (counts.get(name) ?? 0) + 1);
  const shared = [...counts]
    .filter(([, count]) => count > 1)
    .map(([name, count]) => ({
      label: `${name} (${count} threads)`,
      hasThread: (/** @type {number} */ thread) => data.threads[thread].name === name,
    }));
  const single = data.threads.map(({ name, pid, tid }, id) => ({
    label: `${name} (${pid}/${tid})`,
    hasThread: (/** @type {number} */ thread) => thread === id,
  }));
  return [{ label: `all (${data.threads.length})`, hasThread: () => true }, ...shared, ...single];
}

/**
 * Plain text matches in any letter case; /text/ is a regular expression. Null if there is nothing to look for.
 * @param {string} query
 */
function findFunctions(query) {
  if (!query) return null;
  try {
    const pattern = /^\/.+\/$/.test(query) && new RegExp(query.slice(1, -1));
    return functions.map(({ name }) =>
      pattern ? pattern.test(name) : name.toLowerCase().includes(query.toLowerCase()),
    );
  } catch {
    return null;
  }
}

class Page {
  /** @param {Stacks} stacks */
  constructor(stacks) {
    this.stacks = stacks;
    this.widths = data.tables.flatMap((table) =>
      table.events.map((event, member) => ({ table, member, label: event.name })),
    );
    this.threads = threadChoices();
    this.width = byId("width", HTMLSelectElement);
    this.colour = byId("colour", HTMLSelectElement);
    this.thread = byId("thread", HTMLSelectElement);
    this.inverted = byId("inverted", HTMLInputElement);
    this.search = byId("search", HTMLInputElement);
    this.graph = new Graph(() => this.offerReset());
    this.timeline = new Timeline(() => this.pick());
    this.table = new FunctionTable((source) => this.openSource(source));
    this.tab = TABS[0];
    /** @type {Source | null} */
    this.source = null;
    /** @type {Picked | null} */
    this.picked = null;

    for (const { label } of this.widths) this.width.add(new Option(label));
    for (const { label } of this.threads) this.thread.add(new Option(label));
    this.width.selectedIndex = Math.max(
      this.widths.findIndex(({ table, member }) => table.events[member].id === data.firstEvent),
      0,
    );
    this.listen();
    this.pick();
  }

  listen() {
    this.width.onchange = this.thread.onchange = () => this.pick();
    this.colour.onchange = this.inverted.onchange = this.search.oninput = () => this.show();
    for (const tab of TABS) byId(`tab-${tab}`, HTMLButtonElement).onclick = () => this.show(tab);
    byId("theme", HTMLButtonElement).onclick = () => {
      document.documentElement.classList.toggle("dark");
      this.show();
    };
    byId("reset", HTMLButtonElement).onclick = () => {
      this.timeline.range = [0, data.slots];
      this.graph.zoomOut();
      this.pick();
    };
    document.addEventListener("keydown", (event) => {
      if (event.key !== "/" || event.target === this.search) return;
      event.preventDefault();
      this.search.focus();
    });
  }

  pick() {
    const { table } = this.widths[this.width.selectedIndex];
    const isNewTable = table !== this.picked?.table;
    this.picked = new Picked(this.stacks, {
      table,
      hasThread: this.threads[this.thread.selectedIndex].hasThread,
      range: this.timeline.range,
    });
    if (isNewTable) {
      this.colour.replaceChildren(new Option("binary"), ...table.metrics.map(({ name }) => new Option(name)));
      const { picked } = this;
      this.colour.selectedIndex =
        1 + table.metrics.findIndex((metric) => !picked.estimate(metric, picked.whole).withheld);
      if (table.topdown.length) this.colour.append(new Option("bottleneck", "bottleneck", false, true));
    }
    this.show();
  }

  /** @param {Source} source */
  openSource(source) {
    this.source = source;
    this.show("source");
    byId("function", HTMLSelectElement).focus();
  }

  offerReset() {
    byId("reset", HTMLButtonElement).disabled = this.timeline.isWhole && !this.graph.zoomed.parent;
  }

  show(tab = this.tab) {
    const { picked } = this;
    if (!picked) return;
    const { member } = this.widths[this.width.selectedIndex];
    const matches = findFunctions(this.search.value);
    const view = {
      picked,
      member,
      matches,
      metric: picked.table.metrics[this.colour.selectedIndex - 1] ?? null,
      coloursBottlenecks: this.colour.selectedIndex > picked.table.metrics.length,
    };
    const share =
      matches && percentText(picked.periodThrough(matches, member), picked.whole[member * FIELDS + PERIOD]);
    byId("matched", HTMLOutputElement).value = share
      ? `${share} matched`
      : this.search.value && "That is no valid pattern.";
    this.tab = tab;
    for (const each of TABS) {
      byId(each, HTMLElement).hidden = each !== tab;
      byId(`tab-${each}`, HTMLButtonElement).setAttribute("aria-selected", String(each === tab));
    }
    this.timeline.show(view);
    if (tab === "graph") this.graph.show(view, this.inverted.checked);
    if (tab === "functions") this.table.show(view);
    if (tab === "source") showSource(picked.table, this.source, (source) => this.openSource(source));
    this.offerReset();
  }
}

document.documentElement.classList.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
byId("title", HTMLHeadingElement).textContent = data.title;
showHealth();
unpackStacks().then((stacks) => {
  new Page(stacks);
  document.body.dataset.ready = String(Math.round(performance.now()));
});
