// The demo page. Each of these parts looks after its own controls, and they meet in current.js.

import "./asking.js";
import "./suggestions.js";
import "./correcting.js";
import "./teaching.js";
import "./taught.js";
import { openServedBundle } from "./opening.js";

openServedBundle();
