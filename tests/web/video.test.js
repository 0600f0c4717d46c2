// What the page decides about video, with no browser: when a decoder is given up, and when each segment is due.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";

import { SegmentPlanner } from "../../assets/web/segment-planner.js";
import { Video } from "../../assets/web/video.js";

test("a decoder that fails while the page is hidden is tried again once it shows", async () => {
  globalThis.VideoDecoder = class {};
  globalThis.document = { hidden: false };
  let isBroken = false;
  const decoder = {
    call: async () => assert.ok(!isBroken),
    has: () => false,
    result: (_, start) => void start()?.catch(() => {}),
    stopVideo() {},
  };
  const video = new Video(decoder, { now: () => 0 });
  const track = { name: "film", config: {}, chunks: [] };
  const play = async () => {
    for (let picture = 0; picture < 9; picture++) {
      video.picture(track, picture, false);
      await setImmediate();
    }
  };
  video.prepare({ config: {}, bytes: [], colours: [] });
  await play();
  isBroken = document.hidden = true;
  await play();
  isBroken = document.hidden = false;
  await play();
  assert.ok(video.isUsable);
  isBroken = true;
  await play();
  assert.ok(!video.isUsable);
});

test("in a segment of uneven GOPs, each exit and the next segment are due when play reaches them", () => {
  const exits = [10, 130].map((picture) => ({ to: 2, picture }));
  const last = { pictures: 30, starts: [0], next: null, exits: [] };
  const ladder = {
    segments: [{ pictures: 190, starts: [0, 8, 16, 40], next: 1, exits }, last, last],
    segmentOf: () => 0,
    file: () => ({ first: 0, tick: null }),
  };
  const needs = new Map([[0, { first: 0, last: 0 }]]);
  new SegmentPlanner(ladder, null, 10).extend(needs, { gop: 3, picture: 10 });
  assert.deepEqual([needs.get(2).first, needs.get(1).first], [8, 14]);
});
