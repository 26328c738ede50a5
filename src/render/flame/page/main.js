// The controls, and the one way from them to the panels: a control changes the state, the state goes into the address,
// and all that is shown follows from the state.

const TABS = data.comparison ? ["graph", "functions", "health"] : ["graph", "functions", "source", "health"];
const FIELD_KEYS = /** @type {const} */ (["search", ...FILTERS]);

/**
 * An event that can give the width.
 * @typedef {{key: string, table: Table, isUsual: boolean, measure: (picked: Picked, state: State) => Measure}} Width
 */

/** @param {State} state */
function isAbsolute({ terms }) {
  return terms === "counts" || (terms !== "shares" && Boolean(data.comparison?.isAbsolute));
}

/**
 * @param {Table} table
 * @returns {Width[]}
 */
function widthsOfTable(table) {
  return table.events.map((event, member) => ({
    key: event.name,
    table,
    isUsual: event.id === data.firstEvent,
    measure: (picked) => new RecordingMeasure(picked, member),
  }));
}

/**
 * @param {TablePair} pair
 * @returns {Width[]}
 */
function widthsOfPair(pair) {
  const table = joinSides(pair);
  return pair.events.map((event, index) => ({
    key: pair.sides[NEW].events[event.members[NEW]].name,
    table,
    isUsual: index === pair.sortEvent,
    measure: (picked, state) =>
      new ComparisonMeasure(picked, pair, event, { isAbsolute: isAbsolute(state), side: state.side }),
  }));
}

/** Events that share a name are numbered. */
function listWidths() {
  const widths = data.comparison?.tables.flatMap(widthsOfPair) ?? data.tables.flatMap(widthsOfTable);
  return widths.map((width, index) => {
    const earlier = widths.slice(0, index).filter(({ key }) => key === width.key).length;
    return earlier ? { ...width, key: `${width.key} (${earlier + 1})` } : width;
  });
}

/**
 * Remembers the result of one step of the work, until what it rests on changes.
 * @returns {<T>(step: string, inputs: unknown[], work: () => T) => T}
 */
function makeMemory() {
  const steps = new Map();
  return (step, inputs, work) => {
    const last = steps.get(step);
    if (last && inputs.every((input, i) => input === last.inputs[i])) return last.result;
    const result = work();
    steps.set(step, { inputs, result });
    return result;
  };
}

class Page {
  /** @param {Stacks} stacks */
  constructor(stacks) {
    this.stacks = stacks;
    this.widths = listWidths();
    this.remember = makeMemory();
    this.state = readAddress();
    /** That made the last step of the history. */
    this.gesture = "";
    /** @type {Width | null} By which the list of threads is ordered. */
    this.widthOfThreads = null;
    /** @type {Go} */
    this.go = (change, gesture) => this.change(change, gesture);
    this.graph = new Graph(this.go);
    this.timeline = new Timeline(this.go);

    byId("width", HTMLSelectElement).append(...this.widths.map(({ key }) => new Option(key, key)));
    this.listenToControls();
    this.listenToTabs();
    document.addEventListener("keydown", (event) => this.takeKey(event));
    addEventListener("popstate", () => {
      this.state = readAddress();
      this.gesture = "";
      this.show();
    });
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.show());
    this.show();
  }

  /** @param {Partial<State>} change */
  change(change, gesture = "") {
    const keepsMatch = "tab" in change || "theme" in change;
    const state = { ...this.state, match: keepsMatch ? this.state.match : 0, ...change };
    if (addressOf(state) === addressOf(this.state)) return;
    writeAddress(state, !gesture || gesture !== this.gesture);
    this.gesture = gesture;
    this.state = state;
    this.show();
  }

  listenToControls() {
    const lists = { width: "event", colour: "colour", thread: "thread", terms: "terms", side: "side" };
    for (const [id, key] of Object.entries(lists)) {
      const list = byId(id, HTMLSelectElement);
      list.onchange = () => this.go({ [key]: list.value });
    }
    for (const key of FIELD_KEYS) {
      const field = byId(key, HTMLInputElement);
      field.oninput = () => this.go({ [key]: field.value }, field.value && key);
      field.onblur = () => (this.gesture = "");
    }
    const inverted = byId("inverted", HTMLInputElement);
    inverted.onchange = () => this.go({ inverted: inverted.checked, zoom: [] });
    const native = byId("native", HTMLInputElement);
    native.onchange = () => this.go({ native: native.checked, zoom: [], callers: ALL });
    byId("native-choice", HTMLLabelElement).hidden = !HAS_PYTHON;
    byId("next", HTMLButtonElement).onclick = () => this.stepToMatch(1);
    byId("previous", HTMLButtonElement).onclick = () => this.stepToMatch(-1);
    byId("reset", HTMLButtonElement).onclick = () => this.go(EVERYTHING);
    byId("theme", HTMLButtonElement).onclick = () => this.go({ theme: this.isDark ? "light" : "dark" });
  }

  listenToTabs() {
    for (const [index, tab] of TABS.entries()) {
      const button = byId(`tab-${tab}`, HTMLButtonElement);
      button.hidden = false;
      button.onclick = () => this.go({ tab: index ? tab : "" });
      button.onkeydown = ({ key }) => {
        const step = Number(key === "ArrowRight") - Number(key === "ArrowLeft");
        if (!step) return;
        const neighbour = byId(`tab-${TABS[(index + step + TABS.length) % TABS.length]}`, HTMLButtonElement);
        neighbour.focus();
        neighbour.click();
      };
    }
  }

  /** @param {KeyboardEvent} event */
  takeKey(event) {
    if (event.defaultPrevented || event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
    const field = FIELD_KEYS.find((key) => byId(key, HTMLInputElement) === event.target);
    if (event.key === "Escape") this.go(field && this.state[field] ? { [field]: "" } : this.widening());
    else if (event.key === "Enter" && field === "search") this.stepToMatch(event.shiftKey ? -1 : 1);
    else if (field) return;
    else if (event.key === "/") byId("search", HTMLInputElement).focus();
    else if (event.target instanceof HTMLSelectElement) return;
    else if (event.key === "n" || event.key === "N") this.stepToMatch(event.key === "N" ? -1 : 1);
    else return;
    event.preventDefault();
  }

  /**
   * What Escape does: each press takes back one more way of narrowing the view.
   * @returns {Partial<State>}
   */
  widening() {
    const { zoom, callers, search, range } = this.state;
    if (zoom.length || callers !== ALL) return { zoom: [], callers: ALL };
    if (search) return { search: "" };
    return isWholeRange(range) ? EVERYTHING : { range: EVERYTHING.range };
  }

  get isDark() {
    const { theme } = this.state;
    return theme === "dark" || (theme !== "light" && matchMedia("(prefers-color-scheme: dark)").matches);
  }

  get tab() {
    return TABS.includes(this.state.tab) ? this.state.tab : TABS[0];
  }

  get width() {
    const { widths } = this;
    return (
      widths.find(({ key }) => key === this.state.event) ?? widths.find(({ isUsual }) => isUsual) ?? widths[0]
    );
  }

  get recording() {
    const { table } = this.width;
    return this.remember("recording", [table], () => addUpRecording(this.stacks, table));
  }

  /** Null while native frames are shown. */
  get python() {
    if (!hidesNativeFrames(this.state)) return null;
    return this.remember("python", [], () => {
      const tree = withoutNativeFrames(this.stacks.nodes);
      return { tree, colours: coloursWithoutNativeFrames(tree, this.stacks.cells) };
    });
  }

  /** @returns {View} */
  get view() {
    const { state, stacks, width, python, remember } = this;
    const { table } = width;
    const patterns = FILTERS.map((filter) => state[filter]);
    const tree = remember("tree", [python, ...patterns], () =>
      filterStacks(stacks.nodes, python?.tree ?? null, state),
    );
    const picked = remember("picked", [table, tree, state.thread, ...state.range], () => {
      const threads = threadsOf(state.thread);
      return new Picked(stacks, {
        table,
        tree,
        range: state.range,
        hasThread: (thread) => threads?.[thread] ?? true,
      });
    });
    const measure = remember("measure", [picked, width, state.terms, state.side], () =>
      width.measure(picked, state),
    );
    const colour = measure.colours.includes(state.colour)
      ? state.colour
      : measure.usualColour(this.recording.whole);
    const matches = remember("matches", [state.search], () => findFunctions(state.search));
    return { state, picked, measure, colour, binaryColours: python?.colours ?? BINARY_COLOURS, matches };
  }

  /** @param {View} view */
  matchingFrames({ state, picked, measure, matches }) {
    const find = () => matches && new Matches(picked, measure, matches, state.inverted);
    return this.remember("frames", [measure, matches, state.inverted], find);
  }

  /** @param {number} step */
  stepToMatch(step) {
    const { view } = this;
    const frames = this.matchingFrames(view);
    if (!frames?.count) return;
    const last = view.state.match || (step > 0 ? 0 : 1);
    const index = (last - 1 + step + frames.count) % frames.count;
    this.go({ tab: "", match: index + 1, zoom: this.graph.zoomToSee(view, frames.path(index)) }, "match");
  }

  /** @param {View} view */
  showControls(view) {
    const { state, measure } = view;
    const colour = byId("colour", HTMLSelectElement);
    const thread = byId("thread", HTMLSelectElement);
    this.remember("colours", [this.width.table], () =>
      colour.replaceChildren(...measure.colours.map((name) => new Option(name, name))),
    );
    const isListed = [...thread.options].some(({ value }) => value === state.thread);
    if (!isListed || this.widthOfThreads !== this.width)
      thread.replaceChildren(...threadOptions(view, this.recording));
    this.widthOfThreads = this.width;
    thread.value = state.thread;
    if (thread.selectedIndex < 0) thread.value = "";
    colour.value = view.colour;
    byId("width", HTMLSelectElement).value = this.width.key;
    byId("terms", HTMLSelectElement).value = isAbsolute(state) ? "counts" : "shares";
    byId("side", HTMLSelectElement).value = SIDE_NAMES.includes(state.side) ? state.side : "";
    byId("inverted", HTMLInputElement).checked = state.inverted;
    byId("native", HTMLInputElement).checked = state.native;
    for (const key of FIELD_KEYS) {
      const field = byId(key, HTMLInputElement);
      if (field.value !== state[key]) field.value = state[key];
    }
    byId("reset", HTMLButtonElement).disabled = addressOf({ ...state, ...EVERYTHING }) === addressOf(state);
  }

  /** @param {View} view */
  showFilters({ state, picked, measure }) {
    const wrong = FILTERS.filter((filter) => !compilePattern(state[filter].trim()));
    for (const filter of FILTERS)
      byId(filter, HTMLInputElement).setAttribute("aria-invalid", String(wrong.includes(filter)));
    const filters = FILTERS.some((filter) => state[filter].trim());
    const kept = filters ? `${measure.summary(picked.whole)} kept` : "";
    byId("kept", HTMLOutputElement).value = wrong.length
      ? `The pattern to ${wrong[0]} is not valid, and is left out.`
      : kept;
  }

  /**
   * @param {View} view
   * @returns {number[] | null} The path of the match that has been stepped to.
   */
  showSearch(view) {
    const { state, picked, measure, matches } = view;
    const sums = matches && this.remember("matched", [picked, matches], () => picked.through(matches));
    const isFound = sums !== null && measure.weight(sums, 0) > 0;
    const isWrong = !matches && state.search.trim() !== "";
    const frames = state.match ? this.matchingFrames(view) : null;
    const isAtMatch = frames !== null && state.match <= frames.count;
    let text = isWrong ? "That pattern is not valid." : "";
    const failure = hidesNativeFrames(state)
      ? "Nothing matches while native frames are off."
      : "Nothing matches.";
    if (sums) text = isFound ? `${measure.summary(sums)} matched` : failure;
    byId("matched", HTMLOutputElement).value = text;
    byId("place", HTMLOutputElement).value = isAtMatch
      ? `${state.match} of ${wholeNumbers.format(frames.count)}`
      : "";
    byId("search", HTMLInputElement).setAttribute("aria-invalid", String(isWrong));
    for (const id of ["previous", "next"]) byId(id, HTMLButtonElement).disabled = !isFound;
    return isAtMatch ? frames.path(state.match - 1) : null;
  }

  /** The panels that are out of sight keep their size, and so the place to which they are scrolled. */
  showTab() {
    byId("legend", HTMLDivElement).hidden = this.tab !== "graph";
    for (const tab of TABS) {
      const button = byId(`tab-${tab}`, HTMLButtonElement);
      button.setAttribute("aria-selected", String(tab === this.tab));
      byId(tab, HTMLElement).classList.toggle("shown", tab === this.tab);
    }
  }

  show() {
    const { view, tab, remember, go } = this;
    const { state, measure, matches } = view;
    document.documentElement.classList.toggle("dark", this.isDark);
    this.showTab();
    this.showControls(view);
    this.showFilters(view);
    const match = this.showSearch(view);
    const listsNeighbours = state.callers !== ALL && (tab === "graph" || tab === "functions");
    const neighbours = byId("neighbours", HTMLElement);
    if (!listsNeighbours && neighbours.contains(document.activeElement))
      byId(tab === "graph" ? "flames" : tab, HTMLElement).focus();
    neighbours.hidden = !listsNeighbours;
    if (listsNeighbours) remember("neighbours", [measure, state.callers], () => showNeighbours(view, go));
    if (measure instanceof ComparisonMeasure) showSides(measure);
    if (measure instanceof RecordingMeasure) this.timeline.show(state.range, measure);
    if (tab === "graph") this.graph.show(view, match);
    if (tab === "functions")
      remember("functions", [measure, matches, state.sort, state.reversed], () => showFunctions(view, go));
    if (tab === "source")
      remember("source", [view.picked.table, state.source], () =>
        showSource(view.picked.table, state.source, go),
      );
  }
}

document.documentElement.classList.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
document.body.classList.add(data.comparison ? "comparison" : "recording");
document.body.classList.toggle("timeless", data.slots === 1);
byId("title", HTMLHeadingElement).textContent = data.title;
showHealth();
unpackStacks().then((stacks) => {
  new Page(stacks);
  document.body.dataset.ready = String(Math.round(performance.now()));
});
