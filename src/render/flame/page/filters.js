// Filters by stack, as in pprof: focus and ignore choose among the samples, and hide takes frames out of their stacks.

const FILTERS = /** @type {const} */ (["focus", "ignore", "hide"]);

/** The name of a thread and the mark of a cut stack are frames, but no code. */
const IS_CODE = flagFunctions(({ binary }) => binary !== "");

/**
 * @typedef {Record<(typeof FILTERS)[number], string>} Patterns An empty one filters nothing.
 * @typedef {object} Tree The stacks that are left.
 * @property {Nodes} nodes
 * @property {Int32Array} placeOf For each recorded node, the one that takes its samples; -1 if they are dropped.
 */

/** Makes one node of each distinct caller and function. A caller comes before its callees. */
class TreeBuilder {
  /** @param {number} most How many nodes there can be. */
  constructor(most) {
    this.count = 0;
    this.func = new Int32Array(most);
    this.caller = new Int32Array(most);
    const bits = Math.ceil(Math.log2(2 * most + 2));
    this.shift = 32 - bits;
    this.buckets = new Int32Array(2 ** bits).fill(-1);
  }

  /**
   * @param {number} caller -1 for a root.
   * @param {number} func
   */
  intern(caller, func) {
    const { buckets } = this;
    let bucket = Math.imul(Math.imul(caller, 0x85ebca6b) ^ func, 0x9e3779b1) >>> this.shift;
    for (; buckets[bucket] >= 0; bucket = (bucket + 1) & (buckets.length - 1)) {
      const node = buckets[bucket];
      if (this.caller[node] === caller && this.func[node] === func) return node;
    }
    this.caller[this.count] = caller;
    this.func[this.count] = func;
    return (buckets[bucket] = this.count++);
  }

  /**
   * Puts each node just before its callees.
   * @returns {Tree} With the place of each node that was interned.
   */
  finish() {
    const { count } = this;
    const sizes = new Int32Array(count).fill(1);
    for (let node = count - 1; node >= 0; node--)
      if (this.caller[node] >= 0) sizes[this.caller[node]] += sizes[node];
    const nodes = { func: new Int32Array(count), caller: new Int32Array(count), end: new Int32Array(count) };
    const placeOf = new Int32Array(count);
    const nextPlaces = new Int32Array(count + 1); // for a callee of each node, after that for a root
    for (let node = 0; node < count; node++) {
      const caller = this.caller[node];
      const place = nextPlaces[caller + 1];
      nextPlaces[caller + 1] += sizes[node];
      nextPlaces[node + 1] = place + 1;
      placeOf[node] = place;
      nodes.func[place] = this.func[node];
      nodes.caller[place] = caller < 0 ? -1 : placeOf[caller];
      nodes.end[place] = place + sizes[node];
    }
    return { nodes, placeOf };
  }
}

/**
 * Null if it is no regular expression.
 * @param {string} pattern
 */
function compilePattern(pattern) {
  try {
    return new RegExp(pattern);
  } catch {
    return null;
  }
}

/**
 * The pattern that matches one function's name and no other.
 * @param {number} func
 */
function patternFor(func) {
  return `^${functions[func].name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$`;
}

/**
 * For each function, 1 if the pattern matches it; null if the pattern is empty or wrong. The name of a thread and the
 * mark of a cut stack are no functions, and never match.
 * @param {string} pattern
 */
function framesMatching(pattern) {
  const compiled = pattern.trim() && compilePattern(pattern.trim());
  if (!compiled) return null;
  return flagFunctions(({ name, binary }) => binary !== "" && compiled.test(name));
}

/** @param {(each: (typeof functions)[number], func: number) => boolean} holds */
function flagFunctions(holds) {
  const flags = new Uint8Array(functions.length);
  for (let func = 0; func < flags.length; func++) flags[func] = holds(functions[func], func) ? 1 : 0;
  return flags;
}

/**
 * For each node, 1 if it or one of its callers has a flagged function.
 * @param {Nodes} nodes
 * @param {Uint8Array} flags
 */
function stacksThrough({ func, end }, flags) {
  const through = new Uint8Array(func.length);
  for (let node = 0; node < func.length; node++) {
    if (!flags[func[node]]) continue;
    through.fill(1, node, end[node]);
    node = end[node] - 1;
  }
  return through;
}

/**
 * The samples of a hidden frame go to its caller, and those whose frames are all hidden are dropped.
 * @param {Nodes} nodes
 * @param {Uint8Array | null} hidden
 * @returns {Tree}
 */
function withoutFrames(nodes, hidden) {
  const { func, caller } = nodes;
  const placeOf = new Int32Array(func.length);
  if (!hidden) {
    for (let node = 0; node < func.length; node++) placeOf[node] = node;
    return { nodes, placeOf };
  }
  const builder = new TreeBuilder(func.length);
  for (let node = 0; node < func.length; node++) {
    const above = caller[node] < 0 ? -1 : placeOf[caller[node]];
    placeOf[node] = hidden[func[node]] ? above : builder.intern(above, func[node]);
  }
  const ordered = builder.finish();
  const lostOwner = new Uint8Array(builder.count);
  for (let node = 0; node < func.length; node++) {
    const kept = placeOf[node];
    placeOf[node] = kept >= 0 && IS_CODE[builder.func[kept]] ? ordered.placeOf[kept] : -1;
    if (!hidden[func[node]] && caller[node] >= 0 && hidden[func[caller[node]]])
      lostOwner[ordered.placeOf[kept]] = 1;
  }
  return { nodes: { ...ordered.nodes, lostOwner }, placeOf };
}

/**
 * Focus and ignore see the frames that are hidden, too.
 * @param {Nodes} nodes As they were recorded.
 * @param {Tree | null} base The stacks to start from, if not the recorded ones.
 * @param {Patterns} patterns
 * @returns {Tree}
 */
function filterStacks(nodes, base, patterns) {
  const [focus, ignore, hide] = FILTERS.map((filter) => framesMatching(patterns[filter]));
  const shown = withoutFrames(base?.nodes ?? nodes, hide);
  const tree = base ? { ...shown, placeOf: base.placeOf.map((place) => shown.placeOf[place]) } : shown;
  const focused = focus && stacksThrough(nodes, focus);
  const ignored = ignore && stacksThrough(nodes, ignore);
  if (!focused && !ignored) return tree;
  for (let node = 0; node < tree.placeOf.length; node++)
    if ((focused && !focused[node]) || ignored?.[node]) tree.placeOf[node] = -1;
  return tree;
}
