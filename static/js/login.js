// What the terminal in the login dialog does.
import "./login/terminal.js";
