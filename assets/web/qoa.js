// Decodes QOA, the Quite OK Audio format.

const SCALES = [1, 7, 21, 45, 84, 138, 211, 304, 421, 562, 731, 928, 1157, 1419, 1715, 2048];
/** The sizes of a residual, in quarters of a scale. */
const MAGNITUDES = [3, 10, 18, 28];
const SLICE = 20;

/** @param {Uint8Array<ArrayBuffer>} file */
export function decodeQoa(file) {
  const view = new DataView(file.buffer, file.byteOffset);
  const length = view.getUint32(4);
  const channels = Array.from({ length: file[8] }, () => new Float32Array(length));
  for (let [at, first] = [8, 0]; first < length;) {
    const end = first + view.getUint16(at + 4);
    at += 8;
    // Each channel's predictor is its last four samples, and then their weights.
    const predictors = channels.map(() => {
      return Int32Array.from({ length: 8 }, () => view.getInt16((at += 2) - 2));
    });
    for (; first < end; first += SLICE) {
      for (const [channel, samples] of channels.entries()) {
        const slice = samples.subarray(first, Math.min(end, first + SLICE));
        decodeSlice(view.getUint32(at), view.getUint32(at + 4), predictors[channel], slice);
        at += 8;
      }
    }
  }
  return { channels, bytes: 4 * length * channels.length };
}

/**
 * Decodes one slice, whose 64 bits are a scale of four bits and then 20 residuals of three.
 * @param {number} high
 * @param {number} low
 * @param {Int32Array} predictor
 * @param {Float32Array} out
 */
function decodeSlice(high, low, predictor, out) {
  const scale = SCALES[high >>> 28];
  const tens = [(high << 2) | (low >>> 30), low];
  for (let at = 0; at < out.length; at++) {
    const code = (tens[at < 10 ? 0 : 1] >>> (27 - 3 * (at % 10))) & 7;
    const step = ((scale * MAGNITUDES[code >> 1] + 2) >> 2) * (code & 1 ? -1 : 1);
    let sum = 0;
    for (let past = 0; past < 4; past++) {
      sum += predictor[past] * predictor[4 + past];
      predictor[4 + past] += predictor[past] < 0 ? -(step >> 4) : step >> 4;
      predictor[past] = predictor[past + 1];
    }
    predictor[3] = Math.max(-32768, Math.min(32767, Math.floor(sum / 8192) + step));
    out[at] = predictor[3] / 32767;
  }
}
