Feature: When an agent fails

  Scenario: pi is not logged in
    Given pi is installed
    And the agent is not logged in
    When I run tripod and open its address
    And I send "@@say Hello"
    Then the page says "pi is not logged in"
    And the page says "Then type /login."
    And the conversation is failed
    When I log the agent in
    And I press "Retry"
    Then the agent says "Hello"
    And the agent was given "Hello" once

  Scenario: Claude Code is not logged in
    Given Claude Code is installed
    And the agent is not logged in
    When I run tripod and open its address
    And I send "@@say Hello"
    Then a notice entry says "claude auth login"
    And the message "Hello" is marked "Not sent"
    When I log the agent in
    And I press "Send again"
    Then the agent says "Hello"

  @slow
  Scenario: After a login from a failed turn, one click sends its message again
    Given Claude Code is installed
    And the agent is not logged in
    When I run tripod and open its address
    And I send "@@say Hello"
    Then a notice entry says "claude auth login"
    When I log the agent in
    And I press "Log in"
    And I press "Send the message again"
    Then the agent says "Hello"

  Scenario: The agent crashes as it starts
    Given opencode is installed
    And the agent crashes as it starts
    When I run tripod and open its address
    Then a notice entry says "opencode exited with status 1."
    And a notice entry says "bin/opencode acp"
    When the agent is repaired
    And I double-click "Retry"
    Then the page says "opencode has been started already."
    And the conversation is idle
    And the agent has opened only one new session
    And there is no "Retry" button

  Scenario: The agent dies after it has begun to answer
    Given I am chatting with Plain
    When I send "@@say Last words @@crash"
    Then the transcript is:
      | user   | @@say Last words @@crash                              |
      | agent  | Last words                                            |
      | notice | Plain exited with status 3.…plain-agent…crash…Retry… |
    And the conversation is failed
    And I have been told "Alive again"

  Scenario: The agent dies without a word
    Given I am chatting with Plain
    When I send "@@crash"
    Then the message "@@crash" is marked "May or may not have arrived"
    And there is no "Send again" button
    When I press "Retry"
    And I have been told "Alive again"
    Then the agent was given "@@crash" once

  Scenario Outline: A model error fails only that turn
    Given I am chatting with <agent>
    When I send "@@error 400"
    Then a notice entry says "scripted failure"
    And a notice entry says "Hand over"
    And I have been told "Recovered"
    And one process got every prompt

    Examples:
      | agent       |
      | Claude Code |
      | opencode    |

  Scenario: Retry sends a failed turn's message again, once
    Given I am chatting with opencode
    When I send "@@error 400"
    And I double-click "Retry"
    Then the transcript is:
      | user   | @@error 400        |
      | notice | …scripted failure… |
      | user   | @@error 400        |
      | notice | …scripted failure… |

  @slow
  Scenario: A slow start says so, and can be given up
    Given opencode is installed
    And the agent is slow to start
    When I run tripod and open its address
    And I send "@@say Hello"
    Then the page says "opencode has been starting for"
    When I press "Stop"
    Then the message "Hello" is marked "Not sent"
    When the agent finishes starting
    And I press "Send again"
    Then the agent says "Hello"

  Scenario: The project has been deleted
    Given I am chatting with pi
    And I have been told "Before"
    When I restart Tripod and open its address
    And the project folder is deleted
    And I send "Hello?"
    Then a notice entry says "no longer exists"
