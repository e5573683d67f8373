// Runs each function of norms.mlir, and shows its error and time. With ?report in its address, the
// page also posts them to ./report.
import { NormModule, decode, encode, hasSubgroups } from "./norm.js";
import { EXAMPLES } from "./reference.js";

const TIMED_RUNS = 3;
// In units of 1 + |y|: the bound on f32 arithmetic, and a half type's last place.
const BOUNDS = { f32: 1e-4, f16: 1e-4 + 2 ** -10, bf16: 1e-4 + 2 ** -7 };

// From 0.5 to 2.5, which also suits a variance. They are the same on every visit.
function randomTensor(type, shape, seed) {
  let state = 12345 + seed;
  const next = () => 0.5 + (2 * (state = (state * 48271) % 0x7fffffff)) / 0x7fffffff;
  const length = shape.reduce((a, b) => a * b, 1);
  return { type, shape, data: encode(type, Array.from({ length }, next)) };
}

async function bestTime(call) {
  let best = Infinity;
  for (let run = 0; run < TIMED_RUNS; run++) {
    const start = performance.now();
    await call.submit();
    best = Math.min(best, performance.now() - start);
  }
  return best;
}

async function measure(module, name, { shape, expect }) {
  const inputs = module.functions
    .get(name)
    .arguments.map((argument, i) => randomTensor(argument.type, i ? argument.shape : shape, i));
  const call = await module.prepare(name, inputs);
  try {
    const milliseconds = await bestTime(call);
    const [{ type, data }] = await call.read();
    const actual = decode(type, data);
    const expected = expect(...inputs.map((x) => Float64Array.from(decode(x.type, x.data))));
    const errors = expected.map((y, i) => Math.abs(actual[i] - y) / (1 + Math.abs(y)));
    const error = errors.reduce((a, b) => Math.max(a, b));
    return { name, type, shape, error, milliseconds, passed: error <= BOUNDS[type] };
  } finally {
    call.destroy();
  }
}

function show({ name, type, shape, error, milliseconds, passed }) {
  const row = document.querySelector("tbody").insertRow();
  const input = [...shape, type].join("×");
  const verdict = passed ? "passed" : "FAILED";
  for (const text of [name, input, error.toExponential(1), milliseconds.toFixed(2), verdict]) {
    row.insertCell().textContent = text;
  }
}

async function runExamples() {
  const adapter = await navigator.gpu?.requestAdapter();
  if (!adapter) throw new Error("this browser offers no WebGPU adapter");
  const subgroups = hasSubgroups(adapter) && (await fetch("subgroups.json", { method: "HEAD" })).ok;
  const device = await adapter.requestDevice({ requiredFeatures: subgroups ? ["subgroups"] : [] });
  const stem = subgroups ? "subgroups" : "norms";
  const module = await NormModule.load(device, `${stem}.wgsl`, `${stem}.json`);
  const rows = [];
  for (const [name, example] of Object.entries(EXAMPLES)) {
    rows.push(await measure(module, name, example));
    show(rows.at(-1));
  }
  const { vendor, architecture } = adapter.info;
  return { adapter: `${vendor} ${architecture}${subgroups ? ", with subgroups" : ""}`, rows };
}

const outcome = await runExamples().catch((error) => ({ error: error.message }));
document.querySelector("#status").textContent = outcome.error
  ? `Error: ${outcome.error}`
  : `Adapter: ${outcome.adapter}`;
if (new URLSearchParams(location.search).has("report")) {
  await fetch("report", { method: "POST", body: JSON.stringify(outcome) });
}
