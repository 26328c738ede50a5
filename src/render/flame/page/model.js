// The samples that the reader has picked, added up: as a tree either way round, by function, and by caller and callee.
// Sums lie in rows of flat arrays, as a large recording has a million nodes.

/**
 * @typedef {object} Choice
 * @property {Table} table
 * @property {Tree} tree
 * @property {(thread: number) => boolean} hasThread
 * @property {[number, number]} range The first slot, and the one after the last.
 * @typedef {{funcs: number[], self: Float64Array, total: Float64Array}} FunctionSums Each has a row for each function.
 * @typedef {{funcs: number[], sums: Float64Array}} Neighbours The sums have a row for each function.
 */

/** One box of the graph. Its children are made when they are first wanted. */
class Frame {
  /**
   * @param {number} func
   * @param {Float64Array} store
   * @param {number} row Where its sums are in the store.
   * @param {Frame | null} parent
   * @param {(frame: Frame) => Frame[]} expand
   */
  constructor(func, store, row, parent, expand) {
    this.func = func;
    this.store = store;
    this.row = row;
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

  /** The functions from the root down to this frame. */
  get path() {
    const path = [];
    for (let /** @type {Frame} */ frame = this; frame.parent; frame = frame.parent) path.push(frame.func);
    return path.reverse();
  }
}

/**
 * The member of a table that a batch's samples count for, or -1.
 * @param {Table} table
 * @param {Batch} batch
 */
function memberOf(table, { side, event }) {
  return table.events.findIndex(
    (each) => each.side === side && (each.id === event || each.parts.includes(event)),
  );
}

/**
 * @param {Float64Array} sums
 * @param {number} at Where the fields of the cell's member begin.
 * @param {Cells} cells
 * @param {number} cell
 * @param {boolean} spansGap
 */
function addCell(sums, at, cells, cell, spansGap) {
  sums[at + PERIOD] += cells.period[cell];
  sums[at + SAMPLES] += cells.samples[cell];
  if (spansGap) return;
  sums[at + KEPT_SAMPLES] += cells.samples[cell];
  sums[at + KEPT_PERIOD] += cells.period[cell];
  sums[at + SQUARES] += cells.squares[cell];
  sums[at + BEGAN] += cells.began[cell];
}

/**
 * One table's samples in the whole recording.
 * @param {Stacks} stacks
 * @param {Table} table
 * @returns {{whole: Float64Array, byThread: Float64Array}} The second has a row for each thread.
 */
function addUpRecording({ batches, cells }, table) {
  const stride = table.events.length * FIELDS;
  const byThread = new Float64Array(data.threads.length * stride);
  for (const batch of batches) {
    const member = memberOf(table, batch);
    if (member < 0) continue;
    const at = batch.thread * stride + member * FIELDS;
    for (let cell = batch.first; cell < batch.end; cell++) addCell(byThread, at, cells, cell, batch.spansGap);
  }
  const whole = new Float64Array(stride);
  for (let at = 0; at < byThread.length; at++) whole[at % stride] += byThread[at];
  return { whole, byThread };
}

class Picked {
  /**
   * @param {Stacks} stacks
   * @param {Choice} choice
   */
  constructor(stacks, choice) {
    this.nodes = choice.tree.nodes;
    this.nodeCount = this.nodes.func.length;
    this.table = choice.table;
    this.stride = this.table.events.length * FIELDS;
    this.self = new Float64Array(this.nodeCount * this.stride);
    /** All that the filters keep. */
    this.whole = new Float64Array(this.stride);
    /** What shares are of: the threads and the range, with what the filters drop. */
    this.base = new Float64Array(this.stride);
    /** Each member's period in each slot, whatever the range. */
    this.activity = this.table.events.map(() => new Float64Array(data.slots));
    for (const batch of stacks.batches) {
      const member = memberOf(this.table, batch);
      if (member >= 0 && choice.hasThread(batch.thread)) this.addBatch(batch, stacks.cells, member, choice);
    }
    this.total = this.addUpCallees();
    this.add(this.base, 0, this.whole, 0);
    /** @type {FunctionSums | null} */
    this.functionSums = null;
  }

  /**
   * @param {Batch} batch
   * @param {Cells} cells
   * @param {number} member
   * @param {Choice} choice
   */
  addBatch(batch, cells, member, { range, tree: { placeOf } }) {
    const isInRange = batch.slot >= range[0] && batch.slot < range[1];
    const { self, base, stride } = this;
    let period = 0;
    for (let cell = batch.first; cell < batch.end; cell++) {
      const node = placeOf[cells.node[cell]];
      if (node >= 0) period += cells.period[cell];
      if (!isInRange) continue;
      if (node >= 0) addCell(self, node * stride + member * FIELDS, cells, cell, batch.spansGap);
      else addCell(base, member * FIELDS, cells, cell, batch.spansGap);
    }
    this.activity[member][batch.slot] += period;
  }

  addUpCallees() {
    const total = this.self.slice();
    const { caller } = this.nodes;
    for (let node = this.nodeCount - 1; node >= 0; node--) {
      if (caller[node] < 0) this.add(this.whole, 0, total, node);
      else this.add(total, caller[node], total, node);
    }
    return total;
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

  /** @param {Frame} frame */
  sumsOf(frame) {
    return this.row(frame.store, frame.row);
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
    /** @type {(parent: Frame) => Frame[]} */
    const callees = (parent) => {
      const [first, last] = parent.parent ? [parent.row + 1, end[parent.row]] : [0, this.nodeCount];
      const frames = [];
      for (let node = first; node < last; node = end[node])
        if (this.hasSamples(this.total, node))
          frames.push(new Frame(func[node], this.total, node, parent, callees));
      return frames;
    };
    return new Frame(ALL, this.whole, 0, null, callees);
  }

  /**
   * From where the samples fell to the callers. Each stack is a walk up from its node. A frame has a linked list of
   * the walks that pass through it, and deals them out to its children when it is expanded.
   */
  bottomUp() {
    const { func, caller } = this.nodes;
    const reached = new Int32Array(this.nodeCount);
    const nextWalk = new Int32Array(this.nodeCount);
    const groupOf = new Int32Array(functions.length).fill(-1);

    /** @type {(parent: Frame, firstWalk: number) => Frame[]} */
    const deal = (parent, firstWalk) => {
      const funcs = [];
      for (let walk = firstWalk; walk >= 0; walk = nextWalk[walk]) {
        const id = func[reached[walk]];
        if (groupOf[id] < 0) groupOf[id] = funcs.push(id) - 1;
      }
      const store = new Float64Array(funcs.length * this.stride);
      const firstWalks = new Int32Array(funcs.length).fill(-1);
      for (let walk = firstWalk, following; walk >= 0; walk = following) {
        following = nextWalk[walk];
        const group = groupOf[func[reached[walk]]];
        this.add(store, group, this.self, walk);
        reached[walk] = caller[reached[walk]];
        if (reached[walk] < 0) continue;
        nextWalk[walk] = firstWalks[group];
        firstWalks[group] = walk;
      }
      for (const id of funcs) groupOf[id] = -1;
      const expand = (/** @type {Frame} */ frame) => deal(frame, firstWalks[frame.row]);
      return funcs.map((id, group) => new Frame(id, store, group, parent, expand));
    };

    let firstWalk = -1;
    for (let node = 0; node < this.nodeCount; node++) {
      if (!this.hasSamples(this.self, node)) continue;
      reached[node] = node;
      nextWalk[node] = firstWalk;
      firstWalk = node;
    }
    return new Frame(ALL, this.whole, 0, null, (root) => deal(root, firstWalk));
  }

  /**
   * As in a report, recursion counts once, and the samples of inlined code are its real function's own.
   * @returns {FunctionSums}
   */
  byFunction() {
    if (this.functionSums) return this.functionSums;
    const { func, caller, end, lostOwner } = this.nodes;
    const isInlined = flagFunctions(({ kind }) => kind === "inlined");
    const self = new Float64Array(functions.length * this.stride);
    const total = self.slice();
    const countedUpTo = new Int32Array(functions.length);
    for (let node = 0; node < this.nodeCount; node++) {
      let owner = node;
      while (isInlined[func[owner]] && !lostOwner?.[owner]) owner = caller[owner];
      if (this.hasSamples(this.self, node)) this.add(self, func[owner], this.self, node);
      if (node < countedUpTo[func[node]]) continue;
      countedUpTo[func[node]] = end[node];
      this.add(total, func[node], this.total, node);
    }
    const funcs = [];
    for (let id = 0; id < functions.length; id++)
      if (functions[id].binary && this.hasSamples(total, id)) funcs.push(id);
    return (this.functionSums = { funcs, self, total });
  }

  /**
   * The samples in which a function is called by each other one, and those in which it calls each. A stack counts
   * once for each neighbour, however often it recurses.
   * @param {number} chosen
   * @returns {{callers: Neighbours, callees: Neighbours, self: Float64Array}}
   */
  neighbours(chosen) {
    const { func, caller, end } = this.nodes;
    const [callers, callees] = [0, 1].map(() => ({
      funcs: /** @type {number[]} */ ([]),
      sums: new Float64Array(functions.length * this.stride),
      countedUpTo: new Int32Array(functions.length),
    }));
    /** @type {(list: typeof callers, neighbour: number, node: number) => void} */
    const count = (list, neighbour, node) => {
      if (node < list.countedUpTo[neighbour] || !this.hasSamples(this.total, node)) return;
      if (!list.countedUpTo[neighbour]) list.funcs.push(neighbour);
      list.countedUpTo[neighbour] = end[node];
      this.add(list.sums, neighbour, this.total, node);
    };
    const self = new Float64Array(this.stride);
    for (let node = 0; node < this.nodeCount; node++) {
      if (func[node] === chosen) this.add(self, 0, this.self, node);
      if (caller[node] < 0) continue;
      if (func[node] === chosen) count(callers, func[caller[node]], node);
      if (func[caller[node]] === chosen) count(callees, func[node], node);
    }
    return { callers, callees, self };
  }

  /**
   * The sums of the stacks that have one of some functions.
   * @param {Uint8Array} flags
   */
  through(flags) {
    const { func, end } = this.nodes;
    const sums = new Float64Array(this.stride);
    for (let node = 0; node < this.nodeCount; node++) {
      if (!flags[func[node]]) continue;
      this.add(sums, 0, this.total, node);
      node = end[node] - 1;
    }
    return sums;
  }
}

/**
 * All that the panels show.
 * @typedef {object} View
 * @property {State} state
 * @property {Picked} picked
 * @property {Measure} measure
 * @property {string} colour One of the measure's colours.
 * @property {Map<string, string>} binaryColours Of the binaries that have one.
 * @property {Uint8Array | null} matches For each function, while there is a search.
 */
