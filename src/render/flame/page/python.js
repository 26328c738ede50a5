// A Python program as its author knows it: without the frames of the interpreter, and of the native code that it calls.

/** As in "py::parse:/app/parser.py", and unlike the functions of a C++ namespace called py. */
const IS_PYTHON = flagFunctions(({ name }) => /^py::[^:]+:[^:]/.test(name));
const HAS_PYTHON = IS_PYTHON.includes(1);

/**
 * Whether the view leaves native frames out.
 * @param {State} state
 */
function hidesNativeFrames({ native }) {
  return HAS_PYTHON && !native;
}

/**
 * A stack that has Python functions keeps only those, below its thread's name and the mark of a cut stack. The samples
 * of native code go to the Python function that called it. Any other stack stays whole, so no sample is dropped.
 * @param {Nodes} nodes
 * @returns {Tree}
 */
function withoutNativeFrames(nodes) {
  const { func, caller } = nodes;
  const isInPython = stacksThrough(nodes, IS_PYTHON);
  const builder = new TreeBuilder(func.length);
  const placeOf = new Int32Array(func.length);
  for (let node = 0; node < func.length; node++) {
    let above = caller[node] < 0 ? -1 : placeOf[caller[node]];
    const entersPython = isInPython[node] && !isInPython[caller[node]];
    if (entersPython) while (above >= 0 && IS_CODE[builder.func[above]]) above = builder.caller[above];
    const isLeftOut = isInPython[node] && !IS_PYTHON[func[node]];
    placeOf[node] = isLeftOut ? above : builder.intern(above, func[node]);
  }
  const ordered = builder.finish();
  return { nodes: ordered.nodes, placeOf: placeOf.map((place) => ordered.placeOf[place]) };
}

/**
 * The page's colours, given to the binaries that have the most samples of their own once native frames are left out.
 * @param {Tree} tree
 * @param {Cells} cells
 * @returns {Map<string, string>}
 */
function coloursWithoutNativeFrames({ nodes, placeOf }, cells) {
  /** @type {Map<string, number>} */
  const samples = new Map();
  for (let cell = 0; cell < cells.node.length; cell++) {
    const { binary } = functions[nodes.func[placeOf[cells.node[cell]]]];
    if (binary) samples.set(binary, (samples.get(binary) ?? 0) + cells.samples[cell]);
  }
  const palette = [...BINARY_COLOURS.values()];
  const busiest = [...samples].sort((a, b) => b[1] - a[1]).slice(0, palette.length);
  return new Map(busiest.map(([binary], place) => [binary, palette[place]]));
}
