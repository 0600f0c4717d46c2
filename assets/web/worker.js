// Does all decoding, off the main thread. docs/site.md describes the files that the worker reads.

import { itemsOf } from "./columns.js";
import { anchorsOf } from "./frame-row.js";
import { decodeChunk } from "./graph.js";
import { decodeParts } from "./parts.js";
import { decodeFrameTable } from "./placing.js";
import { decodeQoa } from "./qoa.js";
import { isWebKit } from "./quirks.js";
import { VideoStream, checkChart } from "./video-stream.js";

/** @import { Anchors } from "./frame-row.js" */
/** @import { Source } from "./video-stream.js" */
/** @import { Region } from "./view.js" */

/** @typedef {Uint8Array<ArrayBuffer>} Bytes */
/** @typedef {{ left: number, top: number, bitmap: ImageBitmap }} Piece */
/** @typedef {{ pieces: Piece[], isCorrupt: boolean, bytes: number }} Pieces */
/**
 * A figure or a light, with the anchors that it was rendered at and where it lay then. It may have no pieces.
 * @typedef {Pieces & { anchors: Anchors, region: Region }} HeroLayer
 */
/**
 * A plate's depth, with each pixel's level and each level's farthest depth.
 * @typedef {{ size: number[], levels: Bytes, farthest: Float32Array, isCorrupt: boolean, bytes: number }} Depth
 */
/** @typedef {typeof JOBS} Jobs */

/** WebKitGTK 2.50 cannot upload a bitmap that was transferred from a worker, but can upload a copy. */
const COPIES_BITMAPS = isWebKit();
/** The length of a figure's or a light's header: five floats of anchors, four of a region, and one more number. */
const HERO_HEADER = 40;
/** The length of a depth's header: its width, its height, and the numbers of its levels and runs. */
const DEPTH_HEADER = 16;

/** @type {VideoStream[]} */
const streams = [];

const JOBS = {
  /** Splits a bundle into its items, and fails if its checksum does not match. */
  async bundle(/** @type {Bytes} */ file) {
    return itemsOf(new Uint8Array(await inflate(file)));
  },

  async support(/** @type {VideoDecoderConfig[]} */ configs) {
    const answers = await Promise.all(configs.map((it) => VideoDecoder.isConfigSupported(it)));
    return { supported: answers.map(({ supported }) => Boolean(supported)), arrays: [] };
  },

  async chart(/** @type {Parameters<typeof checkChart>[0]} */ chart) {
    await checkChart(chart);
    return { arrays: [] };
  },

  /** Decodes a picture with one of the streams. The first job of a track brings its `source`. */
  video(/** @type {{ stream: number, source: Source | null, picture: number }} */ job) {
    const stream = (streams[job.stream] ??= new VideoStream());
    if (job.source) stream.start(job.source);
    return stream.picture(job.picture);
  },

  chunk: decodeChunk,

  parts: decodeParts,

  frameTable: decodeFrameTable,

  sound: decodeQoa,

  /** Decodes a whole frame, a plate or a sprite's image. */
  image(/** @type {Bytes} */ bytes) {
    return decodePieces([{ left: 0, top: 0, bytes }]);
  },

  patch(/** @type {Bytes} */ patch) {
    const view = new DataView(patch.buffer);
    let end = 4 + view.getUint16(2, true);
    const next = () => {
      const at = end;
      end += 8 + view.getUint32(at + 4, true);
      const left = view.getUint16(at, true);
      const top = view.getUint16(at + 2, true);
      return { left, top, bytes: patch.subarray(at + 8, end) };
    };
    return decodePieces(Array.from({ length: view.getUint16(0, true) }, next));
  },

  /** Decodes a figure into two pieces, which are its colours and the codes of its alpha. */
  figure(/** @type {Bytes} */ layer) {
    const [colourLength] = new Uint32Array(headerOf(layer, HERO_HEADER), HERO_HEADER - 4);
    const end = HERO_HEADER + colourLength;
    return decodeHeroLayer(layer, [layer.subarray(HERO_HEADER, end), layer.subarray(end)]);
  },

  /** Decodes a light into one piece, which holds the codes of its gains. */
  async light(/** @type {Bytes} */ layer) {
    const [stops] = new Float32Array(headerOf(layer, HERO_HEADER), HERO_HEADER - 4);
    return { ...(await decodeHeroLayer(layer, [layer.subarray(HERO_HEADER)])), stops };
  },

  /** @returns {Promise<Depth>} */
  async depth(/** @type {Bytes} */ layer) {
    const [width, height, levelCount, runs] = new Uint32Array(headerOf(layer, DEPTH_HEADER));
    const deflated = layer.subarray(DEPTH_HEADER + 4 * levelCount);
    const stored = new Uint8Array(await inflate(deflated).catch(() => new ArrayBuffer(0)));
    const lengths = stored.subarray(runs);
    const covered = lengths.reduce((sum, length) => sum + length, runs);
    const isCorrupt = runs === 0 || lengths.length !== runs || covered !== width * height;
    const levels = new Uint8Array(isCorrupt ? 0 : covered);
    for (let run = 0, start = 0, level = 0; start < levels.length; start += lengths[run++] + 1) {
      level = (level + stored[run]) & 0xff;
      levels.fill(level, start, start + lengths[run] + 1);
    }
    const header = headerOf(layer, DEPTH_HEADER + (isCorrupt ? 0 : 4 * levelCount));
    const farthest = new Float32Array(header, DEPTH_HEADER);
    return { size: [width, height], levels, farthest, isCorrupt, bytes: levels.length };
  },
};

/** @param {Bytes} deflated */
function inflate(deflated) {
  const stream = new Response(deflated).body?.pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).arrayBuffer();
}

/**
 * Copies a layer's header, with zeros for any of it that is missing.
 * @param {Bytes} layer
 * @param {number} length
 */
function headerOf(layer, length) {
  const header = new Uint8Array(length);
  header.set(layer.subarray(0, length));
  return header.buffer;
}

/**
 * @param {Bytes} layer
 * @param {Bytes[]} jpegs
 * @returns {Promise<HeroLayer>}
 */
async function decodeHeroLayer(layer, jpegs) {
  const numbers = new Float32Array(headerOf(layer, HERO_HEADER - 4));
  const [left, top, width, height] = numbers.subarray(5);
  const isEmpty = layer.length === HERO_HEADER;
  const decoded = await decodePieces(
    isEmpty ? [] : jpegs.map((bytes) => ({ left: 0, top: 0, bytes })),
  );
  const sizes = new Set(decoded.pieces.map(({ bitmap }) => `${bitmap.width}x${bitmap.height}`));
  return {
    ...decoded,
    isCorrupt: decoded.isCorrupt || sizes.size > 1 || !numbers.every(Number.isFinite),
    anchors: anchorsOf(numbers),
    region: { corner: [left, top], size: [width, height] },
  };
}

/**
 * Lists the parts of a job's result that need not be copied to the page.
 * @param {Awaited<ReturnType<Jobs[keyof Jobs]>>} value
 * @returns {Transferable[]}
 */
function transferablesOf(value) {
  if (Array.isArray(value)) return [value[0].buffer];
  if ("pieces" in value) return value.pieces.map((piece) => piece.bitmap);
  if ("levels" in value) return [value.levels.buffer];
  if ("samples" in value) return [value.samples.buffer];
  const arrays = "arrays" in value ? value.arrays : value.channels;
  return arrays.map((array) => array.buffer);
}

/**
 * @param {{ left: number, top: number, bytes: Bytes }[]} stored
 * @returns {Promise<Pieces>}
 */
async function decodePieces(stored) {
  /** @type {ImageBitmapOptions} Patches, lights and alphas hold codes, so no colour may be converted. */
  const options = { colorSpaceConversion: "none", premultiplyAlpha: "premultiply" };
  const decoding = stored.map(async ({ left, top, bytes }) => {
    return { left, top, bitmap: await createImageBitmap(new Blob([bytes]), options) };
  });
  const pieces = await Promise.all(decoding).catch(() => null);
  const bytes = pieces?.reduce((sum, { bitmap }) => sum + 4 * bitmap.width * bitmap.height, 0);
  return { pieces: pieces ?? [], isCorrupt: !pieces, bytes: bytes ?? 0 };
}

self.onmessage = async ({ data: { id, job, input } }) => {
  try {
    const value = await JOBS[/** @type {keyof Jobs} */ (job)](input);
    const isCopied = COPIES_BITMAPS && "pieces" in value;
    self.postMessage({ id, value }, { transfer: isCopied ? [] : transferablesOf(value) });
    if (isCopied) value.pieces.forEach((piece) => piece.bitmap.close());
  } catch {
    self.postMessage({ id });
  }
};
