// Serves one WebAssembly model in Node, with the arguments and the protocol of engines.py.

import { readFileSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const [, path, batch, , source, result] = process.argv.slice(2);

// These take only the first version of NumPy's format, and the types that the models have.
const MAGIC = "\x93NUMPY\x01\x00";

function readArray(file) {
  const bytes = readFileSync(file);
  const start = MAGIC.length + 2 + bytes.readUInt16LE(MAGIC.length);
  const header = bytes.toString("latin1", 0, start);
  const Type = { "<f4": Float32Array, "<i4": Int32Array }[/'descr': '(.*?)'/.exec(header)[1]];
  const shape = /'shape': \((.*?)\)/.exec(header)[1].match(/\d+/g).map(Number);
  return { data: new Type(new Uint8Array(bytes.subarray(start)).buffer), shape };
}

function writeConcatenated(file, tensors) {
  const [rows, ...rest] = tensors[0].shape;
  const shape = [rows * tensors.length, ...rest];
  const header = `{'descr': '<f4', 'fortran_order': False, 'shape': (${shape},)}\n`;
  const start = Buffer.from(`${MAGIC}\0\0${header}`, "latin1");
  start.writeUInt16LE(header.length, MAGIC.length);
  writeFileSync(file, Buffer.concat([start, ...tensors.map(({ data }) => Buffer.from(data.buffer))]));
}

const inputs = readArray(source);
const shape = [Number(batch), ...inputs.shape.slice(1)];
const length = shape.reduce((count, size) => count * size);
const batches = Array.from({ length: inputs.data.length / length }, (_, i) => ({
  data: inputs.data.subarray(i * length, (i + 1) * length),
  shape,
}));

const [resident, start] = [process.memoryUsage.rss(), performance.now()];
const { load } = await import(pathToFileURL(path.replace(/\.wasm$/, ".mjs")));
const model = await load();
const predict = (x) => model.run({ x }).Identity;
predict(batches[0]);
const seconds = (performance.now() - start) / 1000;
const megabytes = (process.resourceUsage().maxRSS * 1024 - resident) / 1e6;
writeConcatenated(result, batches.map(predict));
console.log(JSON.stringify({ seconds, megabytes }));

for await (const line of createInterface({ input: process.stdin })) {
  const times = [];
  for (const end = performance.now() + 1000 * line; performance.now() < end || times.length < 2; ) {
    const before = performance.now();
    predict(batches[0]);
    times.push(performance.now() - before);
  }
  // The first call meets caches that another engine has filled.
  const sorted = times.slice(1).sort((a, b) => a - b);
  console.log((sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2);
}
