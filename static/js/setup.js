// What the pages about Tripod itself do.
import "./page.js";
import "./login/dialog.js";
import "./setup/agents.js";
import "./setup/settings.js";
import "./setup/usage.js";
