Feature: Sending a message during a turn
  Each agent does something different with it, and the message box says which.

  Scenario: Claude Code is steered
    Given I am chatting with Claude Code
    And the agent has paused after "Going left", before " for ever"
    Then the message box says "steers this turn"
    When I send "@@say Going right"
    Then the transcript is:
      | user  | …                    |
      | agent | Going left           |
      | user  | …Steered the turn    |
      | agent | Going right          |
    And the conversation is idle

  Scenario: pi queues, and its note sits beside an unbroken answer
    Given I am chatting with pi
    And the agent has paused after "```\none", before " two\n```"
    Then the message box says "queued"
    When I send "@@say Next"
    Then the message "Next" is marked "Queued"
    When the agent goes on
    Then the transcript is:
      | user      | …                                      |
      | agent     | one two                                |
      | user      | @@say Next                             |
      | interlude | Queued message (position 1).           |
      | interlude | Starting queued message. (0 remaining) |
      | agent     | Next                                   |
    And the conversation is idle

  Scenario: The conversation is idle only after the last queued turn
    Given I am chatting with pi
    And the agent has paused after "One", before " done"
    When I send "@@say Two @@hold second"
    And the agent goes on
    Then the agent says "Two"
    And the conversation is working
    When the agent goes on from "second"
    Then the conversation is idle

  Scenario: A queued turn in which pi says nothing is noticed
    Given I am chatting with pi
    And the agent has paused after "One", before " done"
    When I send "@@silent"
    And an interlude entry says "Queued message"
    And the agent goes on
    Then a notice entry says "without saying anything"

  Scenario: opencode takes it into its next step
    Given I am chatting with opencode
    And the agent has paused after "Step", before " one"
    Then the message box says "joins the next step"
    When I send "@@say Step two"
    And the agent was given "Step two" once
    And the agent goes on
    Then the transcript is:
      | user  | …              |
      | agent | Step one       |
      | user  | @@say Step two |
      | agent | Step two       |

  Scenario: Any other agent is given it after the turn
    Given I am chatting with Plain
    And the agent has paused after "Busy", before " no more"
    Then the message box says "waits until this turn ends"
    When I send "@@say Later"
    Then the message "Later" is marked "Waiting"
    And the agent was never given "Later"
    When the agent goes on
    Then the agent says "Later"
    And the message "Later" has no mark
