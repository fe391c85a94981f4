Feature: Choosing an agent
  An agent is offered only when it can start.

  Scenario: With no agent, the page says what to do
    When I run tripod and open its address
    Then the page says "No agent is ready"
    And the page says "claude was not found."
    And the page says "tripod demo"
    And there is no message box
    When I follow "Set up an agent"
    Then the page names the folder that it looked in

  Scenario: An agent without its adapter is not offered
    Given pi is installed
    And pi has its adapter switched off
    When I run tripod and open its address
    Then the page says "but its adapter is not ready"
    And there is no "pi" button

  Scenario: An adapter without its agent is not offered
    Given pi is installed
    And pi is uninstalled
    When I run tripod and open its address
    Then the page says "pi was not found."
    And there is no "pi" button

  Scenario: An agent installed while Tripod runs appears
    Given I run tripod and open its address
    And the page says "No agent is ready"
    When opencode is installed
    Then I can choose from "opencode"

  Scenario: With one agent there is nothing to choose
    Given pi is installed
    When I run tripod and open its address
    Then the header says "pi"
    And the address holds no secret
    When I have been told "Hello"
    And I start a new chat
    Then the transcript is empty
    When I start a new chat
    And the conversation is idle
    Then 2 agent processes are running

  Scenario: With several, each new chat asks, and each has its own mark
    Given Claude Code is installed
    And pi is installed
    And opencode is installed
    And Plain is installed
    When I run tripod and open its address
    Then I can choose from "Claude Code, pi, opencode, Plain"
    When I start a new chat with Plain
    And I have been told "From config.toml"
    And I start a new chat
    Then I can choose from "Claude Code, pi, opencode, Plain"
    When I follow "Cancel"
    Then the agent says "From config.toml"

  @slow
  Scenario: "New chat" while the choice is open keeps nothing from being chosen or resumed
    Given opencode is installed
    And pi is installed
    And I run tripod and open its address
    When I start a new chat
    And I start a new chat with pi
    And I have been told "Before"
    And I restart Tripod and open its address
    And I start a new chat
    And I start a new chat
    And I follow "Cancel"
    And I have been told "After"
    Then an agent entry says "Before"
    And the agent has opened only one new session

  Scenario: Choosing shows at once that the agent is starting
    Given pi is installed
    And opencode is installed
    And the agent is slow to start
    When I run tripod and open its address
    And I start a new chat with opencode
    Then the conversation is starting

  @slow
  Scenario: The remembered agent has been uninstalled
    Given Claude Code is installed
    And pi is installed
    And I run tripod and open its address
    And I start a new chat with pi
    And I have been told "Before"
    When pi is uninstalled
    And I restart Tripod and open its address
    Then the agent says "Before"
    When I send "Anyone there?"
    Then a notice entry says "pi could not start"
    When I follow "Check pi"
    Then the page says "Not installed."
    When I start a new chat
    Then the header says "Claude Code"
