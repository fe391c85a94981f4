Feature: An agent on another machine

  Scenario: It works in its own folder through OpenSSH, and what needs local files says that it is off
    Given an agent is reached through ssh, and works in "far-away"
    And I run tripod and open its address
    Then the conversation is idle
    And the header says "far-away, on another machine"
    And the page says "checkpoints, undo, worktrees"
    When I send "@@write made.txt there @@say See made.txt:1"
    Then the agent says "See made.txt:1"
    And "made.txt" is in "far-away", and the project is untouched
    When I open "made.txt:1"
    Then the page says "Far works on another machine, so the file viewer is off."
    When I send "!ls"
    Then the page says "running a !command is off"
    When I restart Tripod and open its address
    And I have been told "Back again"
    Then the agent has opened only one new session
