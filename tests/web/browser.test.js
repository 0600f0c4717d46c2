// Runs every suite that needs a browser in one process, so that they share it, the servers and the sites.

import "./choices.suite.js";
import "./chords.suite.js";
import "./devices.suite.js";
import "./layers.suite.js";
import "./network.suite.js";
import "./parity.suite.js";
import "./parts.suite.js";
import "./play.suite.js";
import "./screens.suite.js";
import "./sound.suite.js";
import "./video.suite.js";
