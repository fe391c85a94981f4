// What a conversation's page does with the project's files. The first to hear Escape is the first listed.
import "./completion.js";
import "./viewer.js";
import "./branch.js";
import "./projects.js";
import "./safety.js";
import "./notes.js";
