// Loads and runs a WebAssembly model, compiled by TFImport. Its types are in
// the .d.mts file beside this one.

const DEFAULT_SOURCE = new URL("./MODEL_FILE", import.meta.url);

/** Says why a model could not be loaded or run. `code` is the kind of failure. */
export class ModelError extends Error {
  constructor(code, message, options) {
    super(message, options);
    this.name = "ModelError";
    this.code = code;
  }
}

// The tables and offsets below follow the C interface, tfimp.h.

const STATUSES = [
  "OK",
  "INVALID_ARGUMENT",
  "OUT_OF_MEMORY",
  "MODEL_ERROR",
  "DEVICE_ERROR",
  "FILE_ERROR",
  "CANCELLED",
  "DEADLINE_EXCEEDED",
  "BUSY",
];

/** For each `tfimp_dtype`: its name, its array, and how many entries an element takes. */
const DTYPES = {
  1: ["float32", Float32Array, 1],
  2: ["float64", Float64Array, 1],
  3: ["int32", Int32Array, 1],
  4: ["uint8", Uint8Array, 1],
  5: ["int16", Int16Array, 1],
  6: ["int8", Int8Array, 1],
  7: ["string", Array, 1],
  8: ["complex64", Float32Array, 2],
  9: ["int64", BigInt64Array, 1],
  10: ["bool", Uint8Array, 1],
  11: ["qint8", Int8Array, 1],
  12: ["quint8", Uint8Array, 1],
  13: ["qint32", Int32Array, 1],
  14: ["bfloat16", Uint16Array, 1],
  15: ["qint16", Int16Array, 1],
  16: ["quint16", Uint16Array, 1],
  17: ["uint16", Uint16Array, 1],
  18: ["complex128", Float64Array, 2],
  19: ["float16", Uint16Array, 1],
  22: ["uint32", Uint32Array, 1],
  23: ["uint64", BigUint64Array, 1],
};

/** Other arrays that hold the same bits as a type's own. */
const OTHER_ARRAYS = { uint8: "Uint8ClampedArray", float16: "Float16Array" };

const MODEL = { entries: 20, variables: 24, entryCount: 28, variableCount: 32 };
const ENTRY = {
  name: 0,
  inputs: 4,
  outputs: 8,
  inputCount: 12,
  outputCount: 16,
  inputQuantization: 20,
  outputQuantization: 24,
};
const INFO = { name: 0, shape: 4, dimNames: 8, rank: 12, dtype: 16 };
const TENSOR = { data: 0, shape: 4, rank: 8, dtype: 12, bytes: 56 };
const STRING = { data: 0, size: 4, bytes: 8 };

const ALIGNMENT = 16;
const MAX_BLOCK_BYTES = 2 ** 31 - 1;

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

const align = (bytes) => Math.ceil(bytes / ALIGNMENT) * ALIGNMENT;
const invalid = (message) => new ModelError("INVALID_ARGUMENT", message);
const isObject = (value) => typeof value === "object" && value !== null;
/** Unlike `instanceof`, this also knows the arrays of other frames. */
const getKind = (value) =>
  ArrayBuffer.isView(value)
    ? value[Symbol.toStringTag]
    : Object.prototype.toString.call(value).slice("[object ".length, -1);

function listNames(names) {
  const quoted = Array.from(names, (name) => `'${name}'`);
  const rest = quoted.length > 20 ? ` and ${quoted.length - 20} more` : "";
  return quoted.slice(0, 20).join(", ") + rest || "none";
}

/** Looks in a map of tensors. `x` and `x:0` are one, unless the model has both. */
function findPort(kind, ports, given) {
  const name = String(given);
  const port = ports.get(name) ?? ports.get(name.endsWith(":0") ? name.slice(0, -2) : `${name}:0`);
  if (port) return port;
  throw invalid(`the model has no ${kind} '${name}'; its ${kind}s are: ${listNames(ports.keys())}`);
}

function checkOptions(options, known) {
  if (getKind(options) !== "Object")
    throw invalid(`expected an object of options, but found ${getKind(options)}`);
  for (const name of Object.keys(options))
    if (!known.includes(name))
      throw invalid(`there is no option '${name}'; the options are: ${listNames(known)}`);
}

/** Returns an option as a BigInt, or 0 if it is not given. */
function readInteger(options, name, least) {
  const value = options[name];
  if (value === undefined) return 0n;
  if ((typeof value === "bigint" || Number.isInteger(value)) && value >= least && value < 2n ** 63n)
    return BigInt(value);
  throw invalid(`${name} must be an integer from ${least} to 2**63 - 1, but is ${String(value)}`);
}

/** The module's memory. Growing it detaches all views, so none may be kept over a call. */
class Memory {
  #memory;
  #view;
  #bytes = new Uint8Array();

  constructor(memory) {
    this.#memory = memory;
  }

  get bytes() {
    if (this.#bytes.length === 0) {
      this.#bytes = new Uint8Array(this.#memory.buffer);
      this.#view = new DataView(this.#bytes.buffer);
    }
    return this.#bytes;
  }

  get view() {
    return this.bytes && this.#view;
  }

  getWord(address) {
    return this.view.getUint32(address, true);
  }

  setWord(address, value) {
    this.view.setUint32(address, value, true);
  }

  getWords(address, count) {
    return Array.from({ length: count }, (_, i) => this.getWord(address + 4 * i));
  }

  getText(address) {
    return decoder.decode(this.bytes.subarray(address, this.bytes.indexOf(0, address)));
  }

  getShape(address, rank) {
    const shape = [];
    for (let axis = 0; axis < rank; axis++)
      shape.push(Number(this.view.getBigInt64(address + 8 * axis, true)));
    return shape;
  }
}

/** An input, an output or a variable, as the model declares it. */
class Port {
  constructor(memory, kind, index, address, quantization) {
    const field = (name) => memory.getWord(address + INFO[name]);
    this.index = index;
    this.nameAddress = field("name");
    this.name = memory.getText(this.nameAddress);
    this.subject = `${kind} '${this.name}'`;
    this.dtypeNumber = field("dtype");
    [this.dtype, this.ArrayType, this.parts] = DTYPES[this.dtypeNumber];
    const shape = memory.getShape(field("shape"), field("rank"));
    const names = memory.getWords(field("dimNames"), shape.length);
    const scale = quantization ? memory.view.getFloat32(quantization, true) : 0;
    this.spec = Object.freeze({
      dtype: this.dtype,
      shape: Object.freeze(
        shape.map((size, axis) => (size >= 0 ? size : memory.getText(names[axis]) || null)),
      ),
      ...(scale ? { scale, zeroPoint: memory.view.getInt32(quantization + 4, true) } : {}),
    });
  }

  #checkData(data) {
    const kind = getKind(data);
    if (kind !== this.ArrayType.name && !(kind && kind === OTHER_ARRAYS[this.dtype]))
      throw invalid(
        `${this.subject} has data of type ${kind}, but the model expects ${this.dtype}, ` +
          `as ${this.ArrayType.name}`,
      );
    if (this.dtype !== "string") return data;
    return Array.from(data, (text, i) => {
      if (typeof text === "string") return encoder.encode(text);
      if (getKind(text) === "Uint8Array") return text;
      throw invalid(
        `${this.subject} has ${getKind(text)} as element ${i}, but expects a string or a Uint8Array`,
      );
    });
  }

  #checkShape(given, length) {
    if (!Array.isArray(given) && !ArrayBuffer.isView(given))
      throw invalid(`${this.subject} needs a shape: an array of sizes`);
    const shape = [];
    let count = this.parts;
    for (let axis = 0; axis < given.length; axis++) {
      const size = given[axis];
      if (!Number.isSafeInteger(size) || size < 0)
        throw invalid(`${this.subject} has the size ${String(size)}, which is not a count`);
      count = size && count * size;
      shape.push(size);
    }
    if (count !== length)
      throw invalid(
        `${this.subject} has ${length} values, but its shape [${shape.join(", ")}] needs ${count}`,
      );
    return shape;
  }

  /**
   * Checks what must hold for `tensor` to be copied, and counts the bytes of the copy. The runtime
   * compares its shape with the model's.
   */
  prepare(tensor) {
    if (!isObject(tensor) || !("data" in tensor))
      throw invalid(`${this.subject} must be {data, shape}, but is ${getKind(tensor)}`);
    const data = this.#checkData(tensor.data);
    const shape = this.#checkShape(tensor.shape, data.length);
    const dataBytes =
      this.dtype === "string"
        ? data.reduce((sum, text) => sum + STRING.bytes + text.length, 0)
        : data.byteLength;
    return { port: this, data, shape, bytes: align(8 * shape.length) + align(dataBytes) };
  }

  /** Fills the `tfimp_tensor` at `address`, with its shape and its elements from `place` on. */
  write(memory, address, place, { data, shape }) {
    const start = place + align(8 * shape.length);
    memory.setWord(address + TENSOR.data, start);
    memory.setWord(address + TENSOR.shape, place);
    memory.setWord(address + TENSOR.rank, shape.length);
    memory.setWord(address + TENSOR.dtype, this.dtypeNumber);
    shape.forEach((size, axis) => memory.view.setBigInt64(place + 8 * axis, BigInt(size), true));
    if (this.dtype === "string") {
      let next = start + STRING.bytes * data.length;
      data.forEach((text, i) => {
        memory.setWord(start + STRING.bytes * i + STRING.data, next);
        memory.setWord(start + STRING.bytes * i + STRING.size, text.length);
        memory.bytes.set(text, next);
        next += text.length;
      });
    } else if (data.length > 0) {
      memory.bytes.set(new Uint8Array(data.buffer, data.byteOffset, data.byteLength), start);
    }
  }

  /** Returns a copy of the `tfimp_tensor` at `address`. */
  read(memory, address) {
    const start = memory.getWord(address + TENSOR.data);
    const shape = memory.getShape(memory.getWord(address + TENSOR.shape), this.spec.shape.length);
    const length = shape.reduce((count, size) => size && count * size, this.parts);
    if (this.dtype !== "string")
      return { data: new this.ArrayType(memory.bytes.buffer, start, length).slice(), shape };
    const data = Array.from({ length }, (_, i) => {
      const text = memory.getWord(start + STRING.bytes * i + STRING.data);
      return memory.bytes.slice(text, text + memory.getWord(start + STRING.bytes * i + STRING.size));
    });
    return { data, shape };
  }
}

/** Reads an array of `tfimp_tensor_info` pointers into a map by name. */
function readPorts(memory, kind, address, count, quantization = 0) {
  const ports = memory
    .getWords(address, count)
    .map((info, i) => new Port(memory, kind, i, info, quantization && quantization + 8 * i));
  return new Map(ports.map((port) => [port.name, port]));
}

function readEntry(memory, address) {
  const field = (name) => memory.getWord(address + ENTRY[name]);
  const read = (kind) =>
    readPorts(memory, kind, field(`${kind}s`), field(`${kind}Count`), field(`${kind}Quantization`));
  const name = memory.getText(field("name"));
  return { name, address, inputs: read("input"), outputs: read("output") };
}

/** `fromEntries` takes any name as a plain key, even `__proto__`. */
const toObject = (map, convert) =>
  Object.fromEntries(Array.from(map, ([name, value]) => [name, convert(value)]));
const listSpecs = (ports) => Object.freeze(toObject(ports, (port) => port.spec));

/** What the runtime throws to leave an algorithm that has failed or run out of memory. */
const ABANDON = Symbol("abandon");

/** Returns all that the module imports. `getExports` may be called once it has started. */
function makeImports(getExports) {
  return {
    now: () => performance.now(),
    random: () => Math.random() * 2 ** 32,
    attempt(body, closure) {
      try {
        getExports().invoke(body, closure);
        return true;
      } catch (error) {
        if (error === ABANDON) return false;
        throw error;
      }
    },
    abandon() {
      throw ABANDON;
    },
    die(reason) {
      throw new Error(new Memory(getExports().memory).getText(reason >>> 0));
    },
  };
}

class Model {
  #exports;
  #memory;
  #instance;
  #entries;
  #variables;
  /** What stopped the module in the middle of a call. Its memory cannot be trusted then. */
  #crash;

  constructor(module, exports, seed, memoryLimit) {
    const memory = new Memory(exports.memory);
    const accessor = Object.keys(exports).find((name) => name.endsWith("_get_model"));
    const model = exports[accessor]() >>> 0;
    const field = (name) => memory.getWord(model + MODEL[name]);
    const entries = memory.getWords(field("entries"), field("entryCount"));
    this.#exports = exports;
    this.#memory = memory;
    this.#entries = new Map(entries.map((at) => readEntry(memory, at)).map((x) => [x.name, x]));
    this.#variables = readPorts(memory, "variable", field("variables"), field("variableCount"));
    this.#call("__wasm_call_ctors");
    this.#instance = this.#call("create", model, seed, memoryLimit);
    if (!this.#instance)
      throw new ModelError("OUT_OF_MEMORY", "out of memory: the instance could not be created");

    this.module = module;
    this.variables = listSpecs(this.#variables);
    this.entries = Object.freeze(
      toObject(this.#entries, ({ inputs, outputs }) =>
        Object.freeze({ inputs: listSpecs(inputs), outputs: listSpecs(outputs) }),
      ),
    );
  }

  get inputs() {
    return this.entries[this.#findEntry().name].inputs;
  }

  get outputs() {
    return this.entries[this.#findEntry().name].outputs;
  }

  run(inputs = {}, options = {}) {
    checkOptions(options, ["signature", "timeoutMs"]);
    const timeout = readInteger(options, "timeoutMs", 1);
    const entry = this.#findEntry(options.signature);
    if (getKind(inputs) !== "Object")
      throw invalid(`expected an object with the inputs by name, but found ${getKind(inputs)}`);
    const values = [];
    for (const name of Object.keys(inputs)) {
      const port = findPort("input", entry.inputs, name);
      if (values[port.index]) throw invalid(`${port.subject} is given twice`);
      values[port.index] = port.prepare(inputs[name]);
    }
    const missing = [];
    for (const port of entry.inputs.values()) if (!values[port.index]) missing.push(port.name);
    if (missing.length > 0) throw invalid(`these inputs need a value: ${listNames(missing)}`);

    return this.#withTensors(values, entry.outputs.size, (sources, results) => {
      this.#check(this.#call("run", this.#instance, entry.address, sources, results, timeout));
      const outputs = [];
      for (const port of entry.outputs.values())
        outputs.push([port.name, port.read(this.#memory, results + TENSOR.bytes * port.index)]);
      return Object.fromEntries(outputs);
    });
  }

  getVariable(name) {
    const port = findPort("variable", this.#variables, name);
    return this.#withTensors([], 1, (_, result) => {
      this.#check(this.#call("getVariable", this.#instance, port.nameAddress, result));
      return port.read(this.#memory, result);
    });
  }

  setVariable(name, tensor) {
    const port = findPort("variable", this.#variables, name);
    this.#withTensors([port.prepare(tensor)], 0, (source) => {
      this.#check(this.#call("setVariable", this.#instance, port.nameAddress, source));
    });
  }

  resetVariables() {
    this.#check(this.#call("resetVariables", this.#instance));
  }

  #findEntry(signature) {
    const entries = this.#entries;
    if (signature === undefined && entries.size === 1) return entries.values().next().value;
    const entry = entries.get(signature ?? "serving_default");
    if (entry) return entry;
    const problem =
      signature === undefined
        ? "choose an entry point with the option 'signature'"
        : `the model has no entry point '${String(signature)}'`;
    throw invalid(`${problem}; its entry points are: ${listNames(entries.keys())}`);
  }

  /** Calls `body` with the addresses of copies of `values`, and of blank tensors for results. */
  #withTensors(values, resultCount, body) {
    const header = align(TENSOR.bytes * (values.length + resultCount));
    const bytes = values.reduce((sum, value) => sum + value.bytes, header);
    const block = bytes <= MAX_BLOCK_BYTES ? this.#call("allocate", bytes) : 0;
    if (!block)
      throw new ModelError("OUT_OF_MEMORY", `out of memory: the inputs need ${bytes} bytes`);
    try {
      this.#memory.bytes.fill(0, block, block + header);
      let place = block + header;
      values.forEach((value, i) => {
        value.port.write(this.#memory, block + TENSOR.bytes * i, place, value);
        place += value.bytes;
      });
      return body(block, block + TENSOR.bytes * values.length);
    } finally {
      if (!this.#crash) this.#call("release", block);
    }
  }

  /** Returns an address or a status. Addresses past 2 GiB come as negative numbers. */
  #call(name, ...parameters) {
    try {
      if (!this.#crash) return this.#exports[name](...parameters) >>> 0;
    } catch (error) {
      this.#crash = error;
    }
    throw new ModelError("CRASHED", `the model has crashed (${this.#crash}); load it again`, {
      cause: this.#crash,
    });
  }

  #check(status) {
    if (status === 0) return;
    const message = this.#memory.getText(this.#call("getError", this.#instance));
    throw new ModelError(STATUSES[status], message);
  }
}

/** Compiles a module from a URL, a path in Node, a response or bytes. */
async function compile(source) {
  if (source instanceof WebAssembly.Module) return source;
  if (typeof source === "string" || source instanceof URL) {
    // Two letters, since a path may start with a drive.
    const scheme = /^([a-z][a-z\d+.-]+):/i.exec(source)?.[1];
    if (scheme === "file" || (!scheme && globalThis.process?.versions?.node)) {
      // A bundler for browsers must not look for this module.
      const name = "node:fs/promises";
      const { readFile } = await import(/* webpackIgnore: true */ /* @vite-ignore */ name);
      return WebAssembly.compile(await readFile(scheme ? new URL(source) : source));
    }
    source = await fetch(source);
  }
  if (getKind(source) !== "Response") return WebAssembly.compile(source);
  if (!source.ok) throw new Error(`the server answers with status ${source.status}`);
  // Browsers compile while they download, but only if the server gives the right type.
  if (source.headers.get("Content-Type") === "application/wasm" && WebAssembly.compileStreaming)
    return WebAssembly.compileStreaming(source);
  return WebAssembly.compile(await source.arrayBuffer());
}

/** Returns a new instance of the model, with memory and variables of its own. */
export async function load(options = {}) {
  checkOptions(options, ["source", "seed", "memoryLimit"]);
  // The runtime takes 0 for no seed, and ignores the highest bit.
  const seed = options.seed === undefined ? 0n : readInteger(options, "seed", 0) | (1n << 63n);
  const memoryLimit = readInteger(options, "memoryLimit", 1);
  const source = await (options.source ?? DEFAULT_SOURCE);
  let module, exports;
  try {
    module = await compile(source);
    if (!WebAssembly.Module.exports(module).some(({ name }) => name.endsWith("_get_model")))
      throw new Error("TFImport did not compile this module");
    ({ exports } = await WebAssembly.instantiate(module, { tfimp: makeImports(() => exports) }));
  } catch (cause) {
    const place = typeof source === "string" || source instanceof URL ? ` from ${source}` : "";
    throw new ModelError("LOAD_ERROR", `cannot load the model${place}: ${cause.message}`, { cause });
  }
  return new Model(module, exports, seed, memoryLimit);
}
