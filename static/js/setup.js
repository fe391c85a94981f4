// What the pages about Tripod itself do.
import "./page.js";
import "./setup/settings.js";
import "./setup/usage.js";
