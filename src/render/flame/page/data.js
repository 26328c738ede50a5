// What flame_page.c and diff/page.c write, and how it is unpacked. The page's scripts are joined into one, this file first.
"use strict";

/**
 * A member that adds up the kinds of core has no samples under its own id, but those of its parts.
 * @typedef {object} Member
 * @property {number} side In a comparison, OLD or NEW; else 0.
 * @property {number} id
 * @property {number[]} parts
 * @property {string} name
 * @property {boolean} isTime
 * @property {number} sampleTime For cycles that are sampled by frequency, the nanoseconds between samples; else 0.
 * @property {number} scale
 * @property {number} usualPeriod
 * @property {boolean} leads
 * @typedef {[string, ...number[]]} Step A kind of events/metrics/formula.h, and its number, operand or earlier steps.
 * @typedef {object} Metric
 * @property {string} name
 * @property {string} description
 * @property {boolean} isShare
 * @property {boolean} isBetterHigh
 * @property {boolean} isBridged
 * @property {string | null} withheld Why its events were not measured together.
 * @property {number[]} operands The ids of their events.
 * @property {Step[]} steps The last gives the value.
 * @typedef {{label: string, text: string, periods: number[], metrics: [string, string | null][]}} Line
 * @typedef {{name: string, binary: string, problem: string | null, totals: number[], lines: (Line | null)[]}} Source
 * @typedef {{metric: number, kind: string}} TopdownPart One of level 1, with the place of its metric.
 * @typedef {{events: Member[], metrics: Metric[], topdown: TopdownPart[], sources: Source[]}} Table
 * @typedef {{name: string, tid: number, firstSlot: number, shares: string}} Lane See render/flame/lanes.c.
 * @typedef {object} Health
 * @property {string} name Of the recording.
 * @property {number} samples
 * @property {number} lost
 * @property {number} throttles
 * @property {Record<string, number>} stacks How many ended in each way.
 * @typedef {{quantile: number, drift: number, bursts: number}} Tolerance See views/diff/change.h.
 * @typedef {object} EventPair One event of a comparison. Each list has the old side's value, and the new side's.
 * @property {number[]} members
 * @property {number[]} scales What makes the recorded periods those of one whole run.
 * @property {number[]} addedSquares For each unit of period, by multiplexing and by taking the mean of several runs.
 * @property {Tolerance} tolerance
 * @typedef {{sides: Table[], events: EventPair[], metrics: number[][], sortEvent: number}} TablePair
 * @typedef {object} Data
 * @property {string} title
 * @property {number} slots A comparison and merged recordings have one, and no timeline.
 * @property {number} slotTime In nanoseconds.
 * @property {Health[]} recordings One, or the old and the new.
 * @property {string[]} notes
 * @property {{isAbsolute: boolean, tables: TablePair[]}} [comparison] In place of the tables and the first event.
 * @property {{leastSamples: number, quantile: number, periodsUnseen: number, mostlyRetiring: number, leastLoss: number, few: string, smear: string, zero: string}} rule
 * @property {Table[]} tables
 * @property {number} firstEvent The id of the first that has samples.
 * @property {[string, string, string, string][]} functions Name, binary, kind and colour.
 * @property {{name: string, pid: number, tid: number}[]} threads
 * @property {Lane[]} lanes
 * @property {number} lanesLeftOut
 * @property {number} nodeCount
 * @property {number} cellCount
 * @property {string} packed Varints, gzipped, in base64: first the nodes, and then the cells in batches.
 */

/**
 * Each node comes just before its callees, which run up to its end. A node has lost its owner if the frame above it is
 * hidden, so that inlined code there has its samples for itself.
 * @typedef {{func: Int32Array, caller: Int32Array, end: Int32Array, lostOwner?: Uint8Array}} Nodes
 * A batch is the cells of one event, thread and slot of time. A cell is the samples of one stack.
 * @typedef {{side: number, event: number, spansGap: boolean, thread: number, slot: number, first: number, end: number}} Batch
 * @typedef {{node: Int32Array, samples: Float64Array, period: Float64Array, squares: Float64Array, began: Float64Array}} Cells
 * @typedef {{nodes: Nodes, batches: Batch[], cells: Cells}} Stacks
 */

/** @type {Data} */
const data = JSON.parse(document.getElementById("data")?.textContent ?? "");

const functions = data.functions.map(([name, binary, kind, colour]) => ({ name, binary, kind, colour }));

/** The function of the frame that stands for everything. */
const ALL = -1;

/** @param {string} base64 */
async function openVarints(base64) {
  const text = atob(base64);
  const zipped = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) zipped[i] = text.charCodeAt(i);
  const stream = new Blob([zipped]).stream().pipeThrough(new DecompressionStream("gzip"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  let place = 0;
  return () => {
    let value = 0;
    for (let unit = 1; ; unit *= 128) {
      const byte = bytes[place++];
      value += (byte & 127) * unit;
      if (!(byte & 128)) return value;
    }
  };
}

/**
 * A node is the number of open ones that end before it, and its function.
 * @param {() => number} next
 * @returns {Nodes}
 */
function unpackNodes(next) {
  const count = data.nodeCount;
  const nodes = {
    func: new Int32Array(count),
    caller: new Int32Array(count),
    end: new Int32Array(count).fill(count),
  };
  for (let node = 0; node < count; node++) {
    let caller = node - 1;
    for (let ending = next(); ending > 0; ending--) {
      nodes.end[caller] = node;
      caller = nodes.caller[caller];
    }
    nodes.caller[node] = caller;
    nodes.func[node] = next();
  }
  return nodes;
}

/**
 * A cell starts with its number of samples, so a 0 can start a batch.
 * @returns {Promise<Stacks>}
 */
async function unpackStacks() {
  const next = await openVarints(data.packed);
  const nodes = unpackNodes(next);
  const column = () => new Float64Array(data.cellCount);
  const cells = {
    node: new Int32Array(data.cellCount),
    samples: column(),
    period: column(),
    squares: column(),
    began: column(),
  };
  /** @type {Batch[]} */
  const batches = [];
  for (let cell = 0, node = 0; cell < data.cellCount;) {
    const samples = next();
    if (samples === 0) {
      batches.push({
        side: next(),
        event: next(),
        spansGap: next() > 0,
        thread: next(),
        slot: next(),
        first: cell,
        end: cell,
      });
      node = 0;
      continue;
    }
    cells.node[cell] = node += next();
    cells.samples[cell] = samples;
    cells.period[cell] = next();
    cells.squares[cell] = cells.period[cell] ** 2 / samples + next();
    cells.began[cell] = next();
    batches[batches.length - 1].end = ++cell;
  }
  return { nodes, batches, cells };
}
