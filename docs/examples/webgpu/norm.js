// Runs the shaders of `norm-translate --mlir-to-wgsl` from their manifest. See docs/wgsl.md.

const MANIFEST_VERSION = 1;
const ALIGNMENT = 16;
const MAX_ELEMENTS = 0x7fffffff;
const STORAGE = { f32: Float32Array, f16: Uint16Array, bf16: Uint16Array, i8: Int8Array };

const product = (sizes) => sizes.reduce((a, b) => a * b, 1);
const padded = (bytes) => Math.max(Math.ceil(bytes / ALIGNMENT), 1) * ALIGNMENT;
const bytesOf = (view) => new Uint8Array(view.buffer, view.byteOffset, view.byteLength);

// ---- Half types ----

const HALVES = {
  f16: { fractionBits: 10, minExponent: -14, infinity: 0x7c00 },
  bf16: { fractionBits: 7, minExponent: -126, infinity: 0x7f80 },
};

function roundToEven(value) {
  const up = Math.round(value);
  return up - value === 0.5 ? up - (up % 2) : up;
}

function encodeHalf({ fractionBits, minExponent, infinity }, value) {
  if (Number.isNaN(value)) return infinity | (1 << (fractionBits - 1));
  const sign = value < 0 || Object.is(value, -0) ? 0x8000 : 0;
  const magnitude = Math.abs(value);
  if (magnitude === Infinity) return sign | infinity;
  const exponent = Math.max(Math.floor(Math.log2(magnitude)), minExponent);
  // A significand that rounds up to the next power of two carries into the exponent.
  const significand = roundToEven(magnitude * 2 ** (fractionBits - exponent));
  return sign | Math.min(((exponent - minExponent) << fractionBits) + significand, infinity);
}

function decodeHalf({ fractionBits, minExponent, infinity }, bits) {
  const sign = bits & 0x8000 ? -1 : 1;
  const magnitude = bits & 0x7fff;
  if (magnitude >= infinity) return magnitude === infinity ? sign * Infinity : NaN;
  const binade = Math.max((magnitude >> fractionBits) - 1, 0);
  return sign * (magnitude - (binade << fractionBits)) * 2 ** (binade + minExponent - fractionBits);
}

/** Numbers as a tensor's `data`: a typed array, of bits for a half type. Ties round to even. */
export function encode(type, values) {
  if (!(type in HALVES)) return STORAGE[type].from(values);
  return Uint16Array.from(values, (value) => encodeHalf(HALVES[type], value));
}

/** A tensor's `data` as a Float32Array. */
export function decode(type, data) {
  if (!(type in HALVES)) return type === "f32" ? data : Float32Array.from(data);
  return Float32Array.from(data, (bits) => decodeHalf(HALVES[type], bits));
}

// ---- Sizes ----

const unsigned = (value) => BigInt.asUintN(64, value);

const OPERATORS = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  div: (a, b) => (b ? a / b : 0n),
  rem: (a, b) => (b ? a % b : 0n),
  udiv: (a, b) => (b ? unsigned(a) / unsigned(b) : 0n),
  urem: (a, b) => (b ? unsigned(a) % unsigned(b) : 0n),
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
  eq: (a, b) => a === b,
  ne: (a, b) => a !== b,
  lt: (a, b) => a < b,
  le: (a, b) => a <= b,
  ult: (a, b) => unsigned(a) < unsigned(b),
  ule: (a, b) => unsigned(a) <= unsigned(b),
  select: (condition, a, b) => (condition ? a : b),
};

function evaluateSteps(steps, shapes) {
  const values = [];
  for (const [kind, ...operands] of steps) {
    let value;
    if (kind === "constant") value = operands[0];
    else if (kind === "size") value = shapes[operands[0]][operands[1]];
    else value = OPERATORS[kind](...operands.map((step) => values[step]));
    values.push(BigInt.asIntN(64, BigInt(value)));
  }
  return values.map(Number);
}

function checkArgument({ type, shape }, given, index) {
  const fits = (size, axis) =>
    Number.isSafeInteger(size) && size >= 0 && size === (shape[axis] ?? size);
  if (given.shape?.length !== shape.length || !given.shape.every(fits)) {
    const wanted = shape.map((size) => size ?? "?");
    throw new Error(`argument ${index} has shape [${given.shape}], but must have [${wanted}]`);
  }
  const count = product(given.shape);
  if (given.buffer) {
    const bytes = padded(count * STORAGE[type].BYTES_PER_ELEMENT);
    if (given.buffer.size < bytes) {
      throw new Error(`argument ${index} has ${given.buffer.size} bytes, but needs ${bytes}`);
    }
    return;
  }
  const kind = given.data?.[Symbol.toStringTag];
  if (kind !== STORAGE[type].name && !(type === "f16" && kind === "Float16Array")) {
    throw new Error(`argument ${index} is ${type}, so its data must be a ${STORAGE[type].name}`);
  }
  if (given.data.length !== count) {
    throw new Error(`argument ${index} has ${given.data.length} elements, but needs ${count}`);
  }
}

function checkLimit(what, value, limit) {
  if (value < 0 || value > limit) throw new Error(`${what} is ${value}, but the limit is ${limit}`);
}

/** Gives the value of each of the function's steps, or throws if it can't run on these inputs. */
function evaluate(description, inputs, limits) {
  if (inputs.length !== description.arguments.length) {
    const wanted = description.arguments.length;
    throw new Error(`${description.name} takes ${wanted} arguments, not ${inputs.length}`);
  }
  description.arguments.forEach((argument, i) => checkArgument(argument, inputs[i], i));
  const values = evaluateSteps(description.steps, inputs.map((input) => input.shape));
  for (const { step, message } of description.checks) {
    if (!values[step]) throw new Error(`the arguments' sizes fail an assertion: ${message}`);
  }
  const maxBytes = Math.min(limits.maxStorageBufferBindingSize, limits.maxBufferSize);
  for (const { kind, type, bytesStep } of description.buffers) {
    checkLimit(`the size in bytes of one ${kind} buffer`, padded(values[bytesStep]), maxBytes);
    const elements = values[bytesStep] / STORAGE[type].BYTES_PER_ELEMENT;
    checkLimit(`the number of elements in one ${kind} buffer`, elements, MAX_ELEMENTS);
  }
  for (const { conditionStep, uniformSteps } of description.dispatches) {
    if (!values[conditionStep]) continue;
    for (const step of uniformSteps) checkLimit("a size", values[step], MAX_ELEMENTS);
  }
  return values;
}

// ---- The device ----

/** Runs `action`, and throws any error that the device finds in it. */
async function checked(device, action) {
  device.pushErrorScope("validation");
  device.pushErrorScope("out-of-memory");
  let result, scopes;
  try {
    result = action();
  } finally {
    scopes = Promise.all([device.popErrorScope(), device.popErrorScope()]);
  }
  const error = (await scopes).find(Boolean);
  if (error) throw new Error(error.message);
  return result;
}

function fromBase64(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  return bytes;
}

/** One function, bound to its buffers. It can run any number of times. */
class Call {
  #device;
  #owned = [];
  #dispatches = [];

  /** Each result as `{type, shape, buffer}`. The buffers last until `destroy`. */
  results = [];

  static async create(device, description, inputs, values, dispatches) {
    const call = new Call();
    call.#device = device;
    try {
      await checked(device, () => call.#bind(description, inputs, values, dispatches));
    } catch (error) {
      call.destroy();
      throw error;
    }
    return call;
  }

  #createBuffer(size, usage, contents) {
    const mappedAtCreation = Boolean(contents);
    const buffer = this.#device.createBuffer({ size: padded(size), usage, mappedAtCreation });
    this.#owned.push(buffer);
    if (contents) {
      new Uint8Array(buffer.getMappedRange()).set(bytesOf(contents));
      buffer.unmap();
    }
    return buffer;
  }

  #bind(description, inputs, values, dispatches) {
    const storage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC;
    const resources = description.buffers.map(({ bytesStep, data }, i) => {
      const contents = data ? fromBase64(data) : inputs[i]?.data;
      const buffer = inputs[i]?.buffer ?? this.#createBuffer(values[bytesStep], storage, contents);
      return { buffer, size: padded(values[bytesStep]) };
    });
    this.results = description.results.map(({ type, buffer, shapeSteps }) => ({
      type,
      shape: shapeSteps.map((step) => values[step]),
      buffer: resources[buffer].buffer,
    }));
    for (const { pipeline, bindings, uniformSteps, workgroupSteps } of dispatches) {
      const bound = bindings.map(({ buffer }) => resources[buffer]);
      if (uniformSteps.length) {
        const words = Uint32Array.from(uniformSteps, (step) => values[step]);
        bound.push({ buffer: this.#createBuffer(words.byteLength, GPUBufferUsage.UNIFORM, words) });
      }
      const group = this.#device.createBindGroup({
        layout: pipeline.getBindGroupLayout(0),
        entries: bound.map((resource, binding) => ({ binding, resource })),
      });
      this.#dispatches.push({ pipeline, group, grid: workgroupSteps.map((step) => values[step]) });
    }
  }

  /** Records the dispatches in a GPUComputePassEncoder. */
  encode(pass) {
    for (const { pipeline, group, grid } of this.#dispatches) {
      pass.setPipeline(pipeline);
      pass.setBindGroup(0, group);
      pass.dispatchWorkgroups(...grid);
    }
  }

  /** Runs once, and waits for the device to finish. */
  async submit() {
    await checked(this.#device, () => {
      const encoder = this.#device.createCommandEncoder();
      const pass = encoder.beginComputePass();
      this.encode(pass);
      pass.end();
      this.#device.queue.submit([encoder.finish()]);
    });
    await this.#device.queue.onSubmittedWorkDone();
  }

  /** Copies each result back, as `{type, shape, data}`. */
  async read() {
    const results = [];
    for (const result of this.results) results.push(await this.#readResult(result));
    return results;
  }

  async #readResult({ type, shape, buffer }) {
    const bytes = product(shape) * STORAGE[type].BYTES_PER_ELEMENT;
    const usage = GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST;
    let staging;
    try {
      await checked(this.#device, () => {
        staging = this.#device.createBuffer({ size: padded(bytes), usage });
        const encoder = this.#device.createCommandEncoder();
        encoder.copyBufferToBuffer(buffer, 0, staging, 0, staging.size);
        this.#device.queue.submit([encoder.finish()]);
      });
      await staging.mapAsync(GPUMapMode.READ);
      return { type, shape, data: new STORAGE[type](staging.getMappedRange().slice(0, bytes)) };
    } finally {
      staging?.destroy();
    }
  }

  /** Frees the buffers that the call made, but none that it was given. */
  destroy() {
    for (const buffer of this.#owned.splice(0)) buffer.destroy();
  }
}

/** Whether it can run the shaders of `--subgroups`, on a device with the feature "subgroups". */
export function hasSubgroups(adapter) {
  return adapter.features.has("subgroups") && navigator.gpu.wgslLanguageFeatures.has("subgroup_id");
}

/** A shader and its manifest on one GPUDevice. Each kernel is compiled when it is first needed. */
export class NormModule {
  #device;
  #shader;
  #pipelines = new Map();

  /** The manifest's description of each function, by name. */
  functions;

  static async create(device, code, manifest) {
    if (manifest.version !== MANIFEST_VERSION) {
      throw new Error(`the manifest has version ${manifest.version}, not ${MANIFEST_VERSION}`);
    }
    const module = new NormModule();
    module.#device = device;
    module.#shader = await checked(device, () => device.createShaderModule({ code }));
    module.functions = new Map(manifest.functions.map((each) => [each.name, each]));
    return module;
  }

  static async load(device, shaderUrl, manifestUrl) {
    const download = async (url) => {
      const response = await fetch(url);
      if (!response.ok) throw new Error(`cannot load ${url}: status ${response.status}`);
      return response.text();
    };
    const [code, manifest] = await Promise.all([shaderUrl, manifestUrl].map(download));
    return NormModule.create(device, code, JSON.parse(manifest));
  }

  #pipeline(entryPoint) {
    if (!this.#pipelines.has(entryPoint)) {
      const descriptor = { layout: "auto", compute: { module: this.#shader, entryPoint } };
      this.#pipelines.set(entryPoint, this.#device.createComputePipelineAsync(descriptor));
    }
    return this.#pipelines.get(entryPoint);
  }

  /** Binds a function to its inputs, each `{shape, data}` or `{shape, buffer}`. */
  async prepare(name, inputs) {
    const description = this.functions.get(name);
    if (!description) {
      const known = [...this.functions.keys()].join(", ");
      throw new Error(`there is no function ${name}, only ${known}`);
    }
    const values = evaluate(description, inputs, this.#device.limits);
    const dispatches = await Promise.all(
      description.dispatches
        .filter(({ conditionStep }) => values[conditionStep])
        .map(async (each) => ({ ...each, pipeline: await this.#pipeline(each.entryPoint) })),
    );
    return Call.create(this.#device, description, inputs, values, dispatches);
  }

  /** Runs a function once, and gives each result as `{type, shape, data}`. */
  async run(name, inputs) {
    const call = await this.prepare(name, inputs);
    try {
      await call.submit();
      return await call.read();
    } finally {
      call.destroy();
    }
  }
}
