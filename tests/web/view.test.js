// The view, which must be the native player's.

import assert from "node:assert/strict";
import { test } from "node:test";

import { viewOf } from "../../assets/web/view.js";
import { readCases } from "./cases.js";

for (const { name, view, screen, corner, pixels, ...subject } of readCases("view").cases) {
  test(name, () => {
    const [width, height] = view.shape?.split(":") ?? [];
    const settings = { ratio: view.shape ? width / height : null, zoom: 1, upright: true, ...view };
    const found = viewOf(settings, subject, screen);
    assert.deepEqual(found.pixels, pixels);
    corner.forEach((at, axis) =>
      assert.ok(Math.abs(found.corner[axis] - at) < 1e-4, `${found.corner}`),
    );
  });
}
