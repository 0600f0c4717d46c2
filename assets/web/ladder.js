// The sizes in which a level's video comes, and which of them suit this screen and this device. Each size is a
// *rung*. A rung's quality is its number, counted from 1 for the smallest.

import { lastUpTo } from "./columns.js";
import { viewOf } from "./view.js";

/** @import { Bundle } from "./downloads.js" */
/** @import { Config } from "./gop.js" */
/** @import { Index } from "./level.js" */
/** @import { Chart, Video } from "./video.js" */

/**
 * @typedef {object} Segment
 * @property {number} pictures
 * @property {number[]} starts The number of each GOP's first picture
 * @property {number | null} next The segment that play is likeliest to enter after this one
 * @property {{ to: number, picture: number }[]} exits The others that it leads to, each from that picture on
 */
/**
 * As `SiteVideo` in src/make/publish/video/segments.rs writes it. Each rung has one file for each segment.
 * @typedef {object} Listing
 * @property {Chart} chart
 * @property {{ size: number[], largest: Config, files: Bundle[] }[]} rungs The largest first
 * @property {Segment[]} segments
 */

/** A rung that has this share of the screen's pixels along a side is as good as a larger one. */
const ENOUGH = 0.9;
/** A rung is too much for the decoder if play waits for it on this many of so many ticks. */
const TOO_SLOW = { waits: 15, ticks: 45 };

export class Ladder {
  /** The highest quality that the browser supports. It is null until the browser has said. */
  #supported = /** @type {number | null} */ (null);
  /** The highest quality that the decoder has not fallen behind on. */
  #keptUp = Infinity;
  /** @type {boolean[]} For each of the last ticks on one rung, whether play waited for the decoder. */
  #waits = [];
  #waitsQuality = 0;
  #index;
  #video;

  /**
   * @param {Index} index
   * @param {Listing} listing
   * @param {Video} video
   */
  constructor(index, listing, video) {
    /** The rungs by their quality, less one. */
    this.rungs = [...listing.rungs].reverse();
    this.segments = listing.segments;
    this.#index = index;
    this.#video = video;
    video.prepare(listing.chart);
    void video.supports(this.rungs.map((rung) => rung.largest)).then((supported) => {
      this.#supported = [...supported, false].indexOf(false);
    });
  }

  get isUsable() {
    return this.#video.isUsable && this.#supported !== 0;
  }

  /** The highest quality that this device decodes in time. */
  get decodable() {
    return Math.min(this.#supported ?? this.rungs.length, this.#keptUp);
  }

  /** The highest quality that is worth fetching. */
  get wanted() {
    const { view, drawsFinely, files } = this.#index;
    const picture = files.tiers[0].size;
    const named = drawsFinely ? [0.5, 0.5] : [null, null];
    const { pixels } = viewOf(view, { picture, anchors: null, named }, [innerWidth, innerHeight]);
    const scale = devicePixelRatio * Math.min(innerWidth / pixels[0], innerHeight / pixels[1]);
    const tooSmall = this.rungs.filter(({ size }) => size[0] < ENOUGH * scale * picture[0]);
    return Math.min(tooSmall.length + 1, this.decodable);
  }

  /** The qualities that can be shown, in the order in which they are preferred. */
  get preferred() {
    const all = Array.from({ length: this.#supported ?? 0 }, (_, at) => at + 1);
    return [...all.slice(0, this.decodable).reverse(), ...all.slice(this.decodable)];
  }

  /** @param {number} gop */
  segmentOf(gop) {
    const [{ files }] = this.rungs;
    return lastUpTo((at) => files[at].first, gop, 0, files.length);
  }

  /**
   * @param {number} segment
   * @param {number} quality
   */
  file(segment, quality) {
    return this.rungs[quality - 1].files[segment];
  }

  /**
   * Takes note of a tick that has been shown, and leaves its rung if the decoder cannot keep up with that.
   * @param {number} quality
   * @param {boolean} hasWaited True if the tick's file had arrived, but its picture was not yet decoded
   */
  noteShown(quality, hasWaited) {
    if (quality !== this.#waitsQuality) this.#waits = [];
    this.#waitsQuality = quality;
    if (this.#waits.push(hasWaited) > TOO_SLOW.ticks) this.#waits.shift();
    const isTooSlow = this.#waits.filter(Boolean).length >= TOO_SLOW.waits;
    if (isTooSlow) this.#keptUp = Math.max(1, Math.min(this.#keptUp, quality - 1));
  }
}
