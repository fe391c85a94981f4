// What the terminal panel does.
import "./terminal/panel.js";
