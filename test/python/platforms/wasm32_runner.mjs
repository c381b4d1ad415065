// Runs the model of one ES module on the inputs that come on standard input, as JSON. The data of
// a tensor is base64, or for strings a list of that.

import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const { load, ModelError } = await import(pathToFileURL(process.argv[2]));

const decode = (text) => new Uint8Array(Buffer.from(text, "base64"));
const encode = (array) => Buffer.from(array.buffer).toString("base64");
const convert = (tensors, convertData) =>
  Object.fromEntries(
    Object.entries(tensors).map(([name, tensor]) => [name, { ...tensor, ...convertData(tensor, name) }]),
  );

try {
  const model = await load();
  const inputs = convert(JSON.parse(readFileSync(0, "utf8")), ({ data, array }) => ({
    data: array ? new globalThis[array](decode(data).buffer) : data.map(decode),
  }));
  const outputs = convert(model.run(inputs), ({ data }, name) => ({
    dtype: model.outputs[name].dtype,
    data: Array.isArray(data) ? data.map(encode) : encode(data),
  }));
  console.log(JSON.stringify({ outputs }));
} catch (error) {
  if (!(error instanceof ModelError)) throw error;
  console.log(JSON.stringify({ code: error.code, message: error.message }));
}
