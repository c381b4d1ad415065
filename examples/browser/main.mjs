// Classifies the digit on the canvas, again after each movement of the pen.

const pad = document.getElementById("pad");
const answer = document.getElementById("answer");
const meters = Array.from({ length: 10 }, () => {
  const item = document.getElementById("probabilities").appendChild(document.createElement("li"));
  return item.appendChild(document.createElement("meter"));
});

/** Each is a list of [x, y]. */
let strokes = [];

function draw(context, penWidth, place = (point) => point) {
  context.clearRect(0, 0, context.canvas.width, context.canvas.height);
  Object.assign(context, { lineWidth: penWidth, lineCap: "round", lineJoin: "round" });
  for (const stroke of strokes) {
    context.beginPath();
    context.moveTo(...place(stroke[0]));
    for (const point of stroke) context.lineTo(...place(point));
    context.stroke();
  }
}

// The network learnt from digits that fill a bitmap of 32 by 32 dots. Each of its 8 by 8 pixels
// counts the ink in 4 by 4 of those.
const DOTS = 32, PIXELS = 8, PEN_DOTS = 5;
const bitmap = Object.assign(document.createElement("canvas"), { width: DOTS, height: DOTS })
  .getContext("2d", { willReadFrequently: true });

function makeImage() {
  const [xs, ys] = [0, 1].map((axis) => {
    const values = strokes.flat().map((point) => point[axis]);
    const [least, most] = [Math.min(...values), Math.max(...values)];
    return { centre: (least + most) / 2, size: most - least };
  });
  const scale = (DOTS - PEN_DOTS) / Math.max(xs.size, ys.size, 1);
  draw(bitmap, PEN_DOTS, ([x, y]) => [
    DOTS / 2 + (x - xs.centre) * scale,
    DOTS / 2 + (y - ys.centre) * scale,
  ]);

  const rgba = bitmap.getImageData(0, 0, DOTS, DOTS).data;
  const data = new Float32Array(PIXELS * PIXELS);
  const toPixel = (dot) => Math.floor((dot * PIXELS) / DOTS);
  for (let y = 0; y < DOTS; y++)
    for (let x = 0; x < DOTS; x++)
      data[toPixel(y) * PIXELS + toPixel(x)] += rgba[4 * (y * DOTS + x) + 3] / 255;
  return { data, shape: [1, PIXELS, PIXELS, 1] };
}

function update(model) {
  draw(pad.getContext("2d"), 20);
  if (strokes.length === 0) {
    for (const meter of meters) meter.value = 0;
    answer.value = "Draw a digit.";
    return;
  }
  const probs = model.run({ image: makeImage() }).probs.data;
  meters.forEach((meter, digit) => (meter.value = probs[digit]));
  answer.value = `The digit is ${probs.indexOf(Math.max(...probs))}.`;
}

try {
  const { load } = await import("./digits.mjs");
  const model = await load();
  pad.onpointerdown = (event) => {
    pad.setPointerCapture(event.pointerId);
    strokes.push([[event.offsetX, event.offsetY]]);
    update(model);
  };
  pad.onpointermove = (event) => {
    if (!pad.hasPointerCapture(event.pointerId)) return;
    strokes.at(-1)?.push([event.offsetX, event.offsetY]);
    update(model);
  };
  document.getElementById("clear").onclick = () => {
    strokes = [];
    update(model);
  };
  update(model);
} catch (error) {
  answer.value = `${error.message}. README.md says how to compile the model.`;
}
