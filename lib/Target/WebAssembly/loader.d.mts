// The types of a WebAssembly model, compiled by TFImport.

/** A dense row-major tensor. Results are copies, which later calls leave alone. */
export interface Tensor<Data> {
  data: Data;
  shape: number[];
}

export interface Input<Data> {
  readonly data: Data;
  readonly shape: readonly number[];
}

/** What the model declares for an input, an output or a variable. */
export interface TensorSpec {
  /** TensorFlow's name for the type, such as "float32". */
  readonly dtype: string;
  /** Where each call decides a size, this has its name or null. */
  readonly shape: readonly (number | string | null)[];
  /** In a quantised tensor, the integer `q` stands for `(q - zeroPoint) * scale`. */
  readonly scale?: number;
  readonly zeroPoint?: number;
}

type Specs<Tensors> = { readonly [Name in keyof Tensors]: TensorSpec };

export interface RunOptions<Name> {
  /** The entry point. The default is the only one, or else "serving_default". */
  signature?: Name;
  /** The call fails after so many milliseconds, and leaves the variables as they were. */
  timeoutMs?: number;
}

export interface Model {
  /** Runs an entry point, on this thread. Throws a `ModelError`. */
  run<Name extends keyof Entries = DefaultEntry>(
    inputs: Entries[Name]["inputs"],
    options?: RunOptions<Name>,
  ): Entries[Name]["outputs"];
  getVariable<Name extends keyof Variables>(name: Name): Variables[Name]["output"];
  setVariable<Name extends keyof Variables>(name: Name, value: Variables[Name]["input"]): void;
  /** Restores the initial values, and runs the init op again. */
  resetVariables(): void;

  /** Those of the default entry point. */
  readonly inputs: Specs<Entries[DefaultEntry]["inputs"]>;
  readonly outputs: Specs<Entries[DefaultEntry]["outputs"]>;
  readonly entries: {
    readonly [Name in keyof Entries]: {
      readonly inputs: Specs<Entries[Name]["inputs"]>;
      readonly outputs: Specs<Entries[Name]["outputs"]>;
    };
  };
  readonly variables: Specs<Variables>;
  /** The compiled code. It can be the `source` of more instances, also in workers. */
  readonly module: WebAssembly.Module;
}

export interface LoadOptions {
  /** The .wasm file. The default is the one beside this module. In Node, a string may be a path. */
  source?: string | URL | Response | Promise<Response> | BufferSource | WebAssembly.Module;
  /** Makes random ops that have no seed give the same numbers in every instance. */
  seed?: number | bigint;
  /** The most bytes of working memory that a call may need. */
  memoryLimit?: number;
}

export class ModelError extends Error {
  private constructor();
  readonly code:
    | "LOAD_ERROR"
    | "INVALID_ARGUMENT"
    | "OUT_OF_MEMORY"
    | "MODEL_ERROR"
    | "DEADLINE_EXCEEDED"
    | "CRASHED";
}

/** Returns a new instance of the model, with memory and variables of its own. */
export function load(options?: LoadOptions): Promise<Model>;
