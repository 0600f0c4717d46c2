// However long a game is, what has been fetched and decoded stays within its bounds.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";

import { Decoder } from "../../assets/web/decoder.js";
import { Downloads } from "../../assets/web/downloads.js";

test("of a gigabyte of files and pictures, only the latest are kept", async (context) => {
  let now = 0;
  let open = 0;
  const results = {
    bundle: (bytes) => [bytes],
    image: () => ({ bytes: 4e6, pieces: [{ bitmap: { close: () => open--, number: open++ } }] }),
  };
  const clock = { now: () => now };
  context.mock.method(globalThis, "fetch", async () => new Response(new Uint8Array(4e6)));
  globalThis.addEventListener = () => {};
  globalThis.Worker = class {
    postMessage({ id, job, input }) {
      queueMicrotask(() => this.onmessage({ data: { id, value: results[job](input) } }));
    }
  };
  const decoder = new Decoder(clock, () => {});
  const downloads = new Downloads(decoder, clock, () => {});
  const files = Array.from({ length: 250 }, (_, at) => ({ name: `${at}.bin`, bytes: 4e6 }));
  for (const file of files) {
    now += 500;
    downloads.want(file);
    while (!decoder.get("image", file.name, () => downloads.items(file)?.[0])) await setImmediate();
  }
  assert.deepEqual(
    files.filter((file) => downloads.items(file)),
    files.slice(-48e6 / 4e6),
  );
  assert.equal(open, 96e6 / 4e6);
});
