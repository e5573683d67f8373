// What each function of norms.mlir computes, in f64, and a shape to try it on.

const EPSILON = 1e-5;
const relu = (y) => Math.max(y, 0);
const silu = (y) => y / (1 + Math.exp(-y));

/** Normalizes each group of elements. `groupOf` gives an index's group. */
function normalize(x, groupOf, subtractsMean = true) {
  const means = (values) => {
    const sums = [];
    const counts = [];
    values.forEach((value, i) => {
      sums[groupOf(i)] = (sums[groupOf(i)] ?? 0) + value;
      counts[groupOf(i)] = (counts[groupOf(i)] ?? 0) + 1;
    });
    return sums.map((sum, group) => sum / counts[group]);
  };
  const mean = means(x);
  const centered = subtractsMean ? x.map((value, i) => value - mean[groupOf(i)]) : x;
  const variance = means(centered.map((value) => value * value));
  return centered.map((value, i) => value / Math.sqrt(variance[groupOf(i)] + EPSILON));
}

const runsOf = (length) => (i) => Math.floor(i / length);

/** The parameters repeat, and each of their values lasts for `stride` elements. */
function scaleShift(x, scale, bias, stride = 1) {
  const channel = (i) => runsOf(stride)(i) % scale.length;
  return x.map((value, i) => value * scale[channel(i)] + (bias?.[channel(i)] ?? 0));
}

export const EXAMPLES = {
  layer_norm: {
    shape: [128, 768],
    expect: (x, scale, bias) => scaleShift(normalize(x, runsOf(768)), scale, bias),
  },
  rms_norm: {
    shape: [32, 2048],
    expect: (x, scale) => scaleShift(normalize(x, runsOf(2048), false), scale),
  },
  instance_norm: {
    shape: [1, 3, 256, 256],
    expect: (x) => normalize(x, runsOf(256 * 256)),
  },
  group_norm: {
    shape: [2, 64, 32, 32],
    expect: (x, scale, bias) =>
      scaleShift(normalize(x, runsOf(2 * 32 * 32)), scale, bias, 32 * 32).map(silu),
  },
  batch_norm: {
    shape: [1, 56, 56, 32],
    expect: (x, scale, bias, mean, variance) => {
      const given = (value, i) => (value - mean[i % 32]) / Math.sqrt(variance[i % 32] + EPSILON);
      return scaleShift(x.map(given), scale, bias).map(relu);
    },
  },
  batch_norm_training: {
    shape: [8, 28, 28, 16],
    expect: (x) => normalize(x, (i) => i % 16),
  },
  scale_shift: { shape: [10001, 3], expect: scaleShift },
};
