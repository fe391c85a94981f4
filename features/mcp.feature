Feature: MCP servers
  Each conversation shows which servers its agent has, and why it lacks the others.

  Scenario Outline: Servers attach or say why not, and a project's own wait for trust
    Given the real <agent> is installed
    And config.toml lists the stdio server "local" with the word "!true $HOME"
    And config.toml lists the HTTP server "remote" behind a token
    And config.toml lists the server "dies", which exits at once
    And <agent> has the server "own" in its own settings, with a missing program
    And the project's .mcp.json lists "theirs", which leaves a mark
    When I run tripod and open its address
    Then the servers are:
      | tripod | Attached                |
      | local  | Attached                |
      | remote | Attached                |
      | dies   | Did not attach … closed |
      | own    | Did not attach … ENOENT |
    When I call the tool "<tool>"
    Then the agent says "The word is !true $HOME."
    And the conversation is idle
    And 1 notice says "“own” did not attach"
    And 1 notice says "dies"
    And nothing is listed as still running
    And the project's server has not run
    When I trust the project's servers
    Then the project's server has run
    And the conversation is idle
    And 1 notice says "“own” did not attach"

    Examples:
      | agent       | tool             |
      | Claude Code | mcp__local__word |
      | pi          | mcp__local__word |

    @slow
    Examples:
      | agent       | tool             |
      | opencode    | local_word       |

  Scenario: Trust ends when the file changes
    Given Plain is installed
    And the project's .mcp.json lists "theirs", which leaves a mark
    When I run tripod and open its address
    Then a notice entry says "works without these until you trust this folder"
    When I trust the project's servers
    Then the servers are:
      | tripod | Not confirmed |
      | theirs | Not confirmed |
    When the project's .mcp.json lists "<b>other</b>", which leaves a mark
    And I press "MCP servers"
    And I press "Check again"
    Then a notice entry says "has changed, so it is no longer trusted"
    And the page says "MCP server <b>other</b>"
    And the agent's sessions were opened with the servers "none, theirs, none"
    And the page is accessible
    When I press "Not now"
    Then there is no "Trust this folder" button
    When I press "Folder trust"
    Then the page is accessible
    When I trust the project's servers
    Then the agent's sessions were opened with the servers "none, theirs, none, <b>other</b>"
    When I stop trusting the project's servers
    Then the agent's sessions were opened with the servers "none, theirs, none, <b>other</b>, none"

  Scenario: With the extension off, pi is not given a server's secrets
    Given pi is installed
    And Tripod's extensions are switched off
    And config.toml lists the stdio server "local" with the word "hush-hush"
    When I run tripod and open its address
    Then the servers are:
      | tripod | Did not attach … switched off in config.toml |
      | local  | Did not attach … switched off in config.toml |
    And a notice entry says "“local” did not attach"
    And the agent is said to have "No error reports."
    And I have been told "Running"
    And nothing that the agent was given holds "hush-hush"

  Scenario: pi reports a model's error, keeps the user's extension, and survives a line separator
    Given the real pi is installed
    And I have a pi extension of my own
    When I run tripod and open its address
    And I send "@@run echo $((6 * 7))"
    Then a notice entry says "Mine has started"
    And a question entry says "Let this command run?"
    When I press "Yes"
    Then a notice entry says "Mine heard true"
    And the agent says "42"
    When I send "@@error 400"
    Then a notice entry says "scripted failure"
    And the transcript does not show "without saying anything"
    When I am told "left" and "right" with a line separator between them
    And I restart Tripod and open its address
    And I have been told "Resumed"
    Then the model's last request holds its own "right"
    And my pi settings are as I left them
