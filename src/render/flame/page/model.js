// The samples that the reader has picked, added up: as a tree either way round, and by function.

/**
 * @typedef {object} Choice
 * @property {Table} table
 * @property {(thread: number) => boolean} hasThread
 * @property {[number, number]} range The first slot, and the one after the last.
 * @typedef {{func: number, self: Float64Array, total: Float64Array}} FunctionRow
 */

/** The function of the frame that stands for everything. */
const ALL = -1;

/** One box of the graph. Its children are made when they are first wanted. */
class Frame {
  /**
   * @param {number} func
   * @param {Float64Array} sums
   * @param {Frame | null} parent
   * @param {(frame: Frame) => Frame[]} expand
   */
  constructor(func, sums, parent, expand) {
    this.func = func;
    this.sums = sums;
    this.parent = parent;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    this.expand = expand;
    /** @type {Frame[] | null} */
    this.expanded = null;
  }

  /** @returns {Frame[]} */
  get children() {
    return (this.expanded ??= this.expand(this));
  }
}

class Picked {
  /**
   * @param {Stacks} stacks
   * @param {Choice} choice
   */
  constructor(stacks, choice) {
    this.nodes = stacks.nodes;
    this.table = choice.table;
    this.stride = this.table.events.length * FIELDS;
    this.self = new Float64Array(data.nodeCount * this.stride);
    this.whole = new Float64Array(this.stride);
    /** Each member's period in each slot, whatever the range. */
    this.activity = this.table.events.map(() => new Float64Array(data.slots));
    for (const batch of stacks.batches) {
      const member = this.table.events.findIndex(
        ({ id, parts }) => id === batch.event || parts.includes(batch.event),
      );
      if (member >= 0 && choice.hasThread(batch.thread))
        this.addBatch(batch, stacks.cells, member, choice.range);
    }
    this.total = this.self.slice();
    for (let node = data.nodeCount - 1; node >= 0; node--) {
      const caller = this.nodes.caller[node];
      this.add(caller < 0 ? this.whole : this.total, Math.max(caller, 0), this.total, node);
    }
  }

  /**
   * @param {Batch} batch
   * @param {Cells} cells
   * @param {number} member
   * @param {[number, number]} range
   */
  addBatch(batch, cells, member, [start, end]) {
    for (let cell = batch.first; cell < batch.end; cell++) {
      this.activity[member][batch.slot] += cells.period[cell];
      if (batch.slot < start || batch.slot >= end) continue;
      const at = cells.node[cell] * this.stride + member * FIELDS;
      this.self[at + PERIOD] += cells.period[cell];
      this.self[at + SAMPLES] += cells.samples[cell];
      if (batch.spansGap) continue;
      this.self[at + KEPT_SAMPLES] += cells.samples[cell];
      this.self[at + KEPT_PERIOD] += cells.period[cell];
      this.self[at + SQUARES] += cells.squares[cell];
      this.self[at + BEGAN] += cells.began[cell];
    }
  }

  /**
   * Adds one row of sums to another.
   * @param {Float64Array} to
   * @param {number} toRow
   * @param {Float64Array} from
   * @param {number} fromRow
   */
  add(to, toRow, from, fromRow) {
    const stride = this.stride;
    for (let i = 0; i < stride; i++) to[toRow * stride + i] += from[fromRow * stride + i];
  }

  /**
   * @param {Float64Array} sums
   * @param {number} row
   */
  row(sums, row) {
    return sums.subarray(row * this.stride, (row + 1) * this.stride);
  }

  /**
   * @param {Float64Array} sums
   * @param {number} row
   */
  hasSamples(sums, row) {
    for (let at = SAMPLES; at < this.stride; at += FIELDS) if (sums[row * this.stride + at]) return true;
    return false;
  }

  /**
   * @param {Metric} metric
   * @param {Float64Array} sums
   */
  estimate(metric, sums) {
    return estimate(this.table, metric, sums, this.whole);
  }

  /** From callers to callees. */
  topDown() {
    const { func, end } = this.nodes;
    /** @type {(first: number, last: number) => (parent: Frame) => Frame[]} */
    const callees = (first, last) => (parent) => {
      const frames = [];
      for (let node = first; node < last; node = end[node])
        if (this.hasSamples(this.total, node))
          frames.push(
            new Frame(func[node], this.row(this.total, node), parent, callees(node + 1, end[node])),
          );
      return frames;
    };
    return new Frame(ALL, this.whole, null, callees(0, data.nodeCount));
  }

  /** From where the samples fell to the callers. A walk is two numbers: where it started, and where it is. */
  bottomUp() {
    const { func, caller } = this.nodes;
    /** @type {(walks: number[]) => (parent: Frame) => Frame[]} */
    const callers = (walks) => (parent) => {
      /** @type {Map<number, {sums: Float64Array, walks: number[]}>} */
      const groups = new Map();
      for (let i = 0; i < walks.length; i += 2) {
        const node = walks[i + 1];
        let group = groups.get(func[node]);
        if (!group) groups.set(func[node], (group = { sums: new Float64Array(this.stride), walks: [] }));
        this.add(group.sums, 0, this.self, walks[i]);
        if (caller[node] >= 0) group.walks.push(walks[i], caller[node]);
      }
      return Array.from(groups, ([id, group]) => new Frame(id, group.sums, parent, callers(group.walks)));
    };
    const starts = [];
    for (let node = 0; node < data.nodeCount; node++)
      if (this.hasSamples(this.self, node)) starts.push(node, node);
    return new Frame(ALL, this.whole, null, callers(starts));
  }

  /**
   * As in a report, recursion counts once, and the samples of inlined code are its real function's own.
   * @returns {FunctionRow[]}
   */
  byFunction() {
    const { func, caller, end } = this.nodes;
    const self = new Float64Array(functions.length * this.stride);
    const total = self.slice();
    const countedUpTo = new Int32Array(functions.length);
    for (let node = 0; node < data.nodeCount; node++) {
      let owner = node;
      while (functions[func[owner]].kind === "inlined") owner = caller[owner];
      this.add(self, func[owner], this.self, node);
      if (node < countedUpTo[func[node]]) continue;
      countedUpTo[func[node]] = end[node];
      this.add(total, func[node], this.total, node);
    }
    return functions
      .map((_, id) => ({ func: id, self: this.row(self, id), total: this.row(total, id) }))
      .filter((row) => functions[row.func].binary && this.hasSamples(total, row.func));
  }

  /**
   * The period of the stacks that have one of some functions.
   * @param {boolean[]} matches
   * @param {number} member
   */
  periodThrough(matches, member) {
    let period = 0;
    for (let node = 0; node < data.nodeCount;) {
      const isMatch = matches[this.nodes.func[node]];
      if (isMatch) period += this.total[node * this.stride + member * FIELDS + PERIOD];
      node = isMatch ? this.nodes.end[node] : node + 1;
    }
    return period;
  }
}

/**
 * All that the panels show.
 * @typedef {object} View
 * @property {Picked} picked
 * @property {number} member That gives the width.
 * @property {Metric | null} metric That gives the colour.
 * @property {boolean} coloursBottlenecks In place of a metric or the binary.
 * @property {boolean[] | null} matches For each function, while there is a search.
 */
