// What the choice of agent does.
import "./page.js";
import "./projects.js";
