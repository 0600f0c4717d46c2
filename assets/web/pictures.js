// The pictures of a level's frames, from its stills or from its video. Nothing here waits. A method returns undefined
// for what is not ready, and is asked again on the next refresh.

import { fileOf } from "./downloads.js";
import { PARTS } from "./frame-row.js";
import { Gop } from "./gop.js";
import { placeFigure, placeLight } from "./view.js";

/** @import { Decoded, Decoder } from "./decoder.js" */
/** @import { Bundle, Downloads } from "./downloads.js" */
/** @import { Slot } from "./gop.js" */
/** @import { Ladder } from "./ladder.js" */
/** @import { Index, Row } from "./level.js" */
/** @import { Video } from "./video.js" */
/** @import { VideoPicture } from "./video-stream.js" */
/** @import { Bytes, Depth, HeroLayer, Pieces } from "./worker.js" */

/** @typedef {{ video: VideoPicture, size: number[] }} VideoBackdrop A picture, and its size in the pack */
/** @typedef {Slot & { atlas: VideoPicture }} Cutout A figure or a patch that lies in an atlas */
/** @typedef {{ name: string, bytes: () => Bytes | undefined }} Stored One part of a picture, before it is decoded */
/**
 * The decoded parts of a frame. Each is null if the frame has no such part, and undefined until it is ready.
 * @typedef {object} Parts
 * @property {Pieces | VideoBackdrop | undefined} backdrop
 * @property {Pieces | Cutout | null | undefined} patch
 * @property {number[]} offset The shift, in steps, of another frame's patch that stands in for this frame's
 * @property {HeroLayer | Cutout | null | undefined} figure
 * @property {Decoded<"light"> | null | undefined} light
 * @property {Depth | null | undefined} depth
 */

/** The quality of a still from the smaller tier. The rungs of the video lie between this and `BEST`. */
export const SMALL = 0;
/** The quality of a still from the best tier, which has only the frames that are in no video. */
export const BEST = Infinity;

export class Pictures {
  #index;
  #ladder;
  #sources;

  /**
   * @param {Index} index
   * @param {Ladder | null} ladder
   * @param {{ downloads: Downloads, decoder: Decoder, video: Video }} sources
   */
  constructor(index, ladder, sources) {
    this.#index = index;
    this.#ladder = ladder;
    this.#sources = sources;
  }

  /**
   * Returns the number of the segment from which a row's picture is to come, or undefined if it is to be a still.
   * @param {Row} row
   */
  segmentOf(row) {
    return row.gop >= 0 && this.#ladder?.isUsable ? this.#ladder.segmentOf(row.gop) : undefined;
  }

  /**
   * Returns the files of a row's still.
   * @param {Row} row
   * @param {number} quality `SMALL` or `BEST`
   */
  stillFiles(row, quality) {
    return Object.values(PARTS).flatMap((part) => this.#itemOf(row, quality, part)?.file ?? []);
  }

  /**
   * Returns the qualities in which a row's picture has arrived, in the order in which they are preferred.
   * @param {Row} row
   */
  qualities(row) {
    const hasArrived = (/** @type {Bundle} */ file) => this.#sources.downloads.items(file);
    const stills = row.gop < 0 ? [BEST, SMALL] : [SMALL];
    const segment = this.segmentOf(row);
    const ladder = this.#ladder;
    const rungs =
      ladder && segment !== undefined
        ? ladder.preferred.filter((quality) => hasArrived(ladder.file(segment, quality)))
        : [];
    return [...rungs, ...stills.filter((it) => this.stillFiles(row, it).every(hasArrived))];
  }

  /**
   * Returns a row's picture once it is decoded. `isEarly` marks one for a later tick, which may be put off.
   * @param {Row} row
   * @param {number} quality
   */
  picture(row, quality, isEarly = false) {
    const isStill = quality === SMALL || quality === BEST;
    const parts = isStill
      ? this.#ofStills(row, quality, isEarly)
      : this.#ofVideo(row, quality, isEarly);
    if (!parts) return undefined;
    const { backdrop, patch, offset, figure, light, depth } = parts;
    const isReady = patch !== undefined && figure !== undefined && light !== undefined;
    if (!backdrop || !isReady || depth === undefined) return undefined;
    const { shiftSteps: steps, files } = this.#index;
    const decoded = [backdrop, patch, figure, light, depth];
    return {
      backdrop,
      scale: files.tiers[0].size[0] / files.tiers[Number(quality === SMALL)].size[0],
      patch,
      shift: row.shift.map((own, axis) => (own + offset[axis]) / steps[axis]),
      paintsOut: row.paintsOut,
      depth,
      hero: figure && heroOf(row, steps, { figure, light, depth }),
      named: row.namedPlace.map((at, axis) => (at < 0 ? null : at / steps[axis])),
      isCorrupt: decoded.some((part) => part && "isCorrupt" in part && part.isCorrupt),
    };
  }

  /**
   * @param {Row} row
   * @param {number} quality
   * @param {boolean} isEarly
   * @returns {Parts}
   */
  #ofStills(row, quality, isEarly) {
    const [frame, plate, depth, figure, light] = Object.values(PARTS).map((part) =>
      this.#itemOf(row, quality, part),
    );
    const stored = (/** @type {typeof frame} */ item, further = 0) =>
      item && {
        name: `${item.file.name} ${item.at + further}`,
        bytes: () => this.#sources.downloads.items(item.file)?.[item.at + further],
      };
    const [further, ...offset] = standInOf(plate && stored(frame)?.bytes());
    return {
      patch: this.#decoded("patch", plate && stored(frame, further), isEarly),
      backdrop: this.#decoded("image", stored(plate ?? frame), isEarly) ?? undefined,
      depth: this.#decoded("depth", stored(depth), isEarly),
      figure: this.#decoded("figure", stored(figure), isEarly),
      light: this.#decoded("light", stored(light), isEarly),
      offset,
    };
  }

  /**
   * @param {Row} row
   * @param {number} quality
   * @param {boolean} isEarly
   * @returns {Parts | undefined}
   */
  #ofVideo(row, quality, isEarly) {
    const { downloads, video } = this.#sources;
    const file = this.#ladder?.file(this.#ladder.segmentOf(row.gop), quality);
    const item = file && downloads.items(file)?.[row.gop - file.first];
    if (!item) return undefined;
    const gop = Gop.of(`${file.name} ${row.gop - file.first}`, item);
    // A GOP with no atlases has only empty slots, for which any picture serves.
    const [backdrop, atlas] = [0, -1].map((at) => {
      const [track] = gop.tracks.slice(at);
      return video.picture(track, row.picture, isEarly);
    });
    const { slot: number, depth, light } = row.inGop;
    const slot = number < 0 ? null : gop.slot(number);
    const cutout = slot && atlas && { ...slot, atlas };
    const layer = (/** @type {number} */ at) =>
      at < 0 ? null : { name: `${gop.name} ${at}`, bytes: () => gop.layers[at] };
    return {
      backdrop: backdrop && { video: backdrop, size: gop.size },
      patch: slot?.depth === null ? cutout : null,
      figure: slot?.depth === null ? null : cutout,
      depth: this.#decoded("depth", layer(depth), isEarly),
      light: this.#decoded("light", layer(light), isEarly),
      offset: row.slotShift,
    };
  }

  /**
   * Returns the file that has one part of a row's still and the part's place in it, or null if there is no such part.
   * @param {Row} row
   * @param {number} quality
   * @param {number} part
   */
  #itemOf(row, quality, part) {
    const tier = Number(quality === SMALL);
    const item = row.item(tier, part);
    if (item < 0) return null;
    const { frames, layers } = this.#index.files.tiers[tier];
    const file = fileOf(part === PARTS.frame ? frames : layers[part - PARTS.plate], item);
    return { file, at: item - file.first };
  }

  /**
   * @template {"image" | "patch" | "depth" | "figure" | "light"} Job
   * @param {Job} job
   * @param {Stored | null} part
   * @param {boolean} isEarly
   */
  #decoded(job, part, isEarly) {
    // The bytes are copied out, or the whole file would be sent to the worker.
    const bytes = () => part?.bytes()?.slice();
    return part && this.#sources.decoder.get(job, `${job} ${part.name}`, bytes, isEarly);
  }
}

/**
 * Returns a row's figure and light in their places.
 * @param {Row} row
 * @param {number[]} steps
 * @param {{ figure: HeroLayer | Cutout, light: Decoded<"light"> | null, depth: Depth | null }} layers
 */
function heroOf(row, steps, { figure, light, depth }) {
  const { anchors, hidingLevels } = row.hero(steps, depth?.farthest ?? []);
  const rendered =
    "atlas" in figure
      ? { figure: [0, 0], depth: figure.depth ?? 0, light: [0, 0] }
      : figure.anchors;
  const region = placeFigure({ anchors: rendered, region: figure.region }, anchors);
  return {
    anchors,
    figure: { image: figure, region, hidingLevels },
    light: light && {
      image: light,
      region: placeLight(light, anchors, row.slip),
      hidingLevels: row.lightHidingLevels,
    },
  };
}

/**
 * Returns how many items further on a patch's stand-in is, and its shift. All are zero if it has none.
 * @param {Bytes | null | undefined} patch
 */
function standInOf(patch) {
  const view = patch?.[2] ? new DataView(patch.buffer, patch.byteOffset) : null;
  return [4, 8, 12].map((at) => view?.getInt32(at, true) ?? 0);
}
