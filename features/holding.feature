Feature: Holding a message for after this turn

  Scenario: Held messages are edited, reordered and removed, and then go one a turn
    Given I am chatting with Claude Code
    And the agent has paused after "Busy", before " no more"
    And I hold "@@say One"
    And I hold "@@say Two"
    And I hold "@@say Three"
    When I reload the page
    And on the held message "Three" I press "Move up"
    And on the held message "One" I press "Remove"
    Then the held messages are "Three, Two"
    And the page is accessible
    When on the held message "Three" I press "Edit"
    And I rewrite it as "@@say Four"
    And the agent goes on
    Then the conversation is idle
    When I press "Save"
    Then the transcript is:
      | user  | …            |
      | agent | Busy no more |
      | user  | @@say Four   |
      | agent | Four         |
      | user  | @@say Two    |
      | agent | Two          |
    And nothing is held

  Scenario Outline: A second tap on Remove takes no other message, and the removal can be undone
    Given I am chatting with Plain
    And I use a phone
    And the agent has paused after "Busy", before " no more"
    And I hold "@@say One"
    And I hold "@@say Two"
    And I hold "@@say Three"
    And the held messages are "One, Two, Three"
    When on the held message "One" I tap "Remove" twice, <manner>
    And I reload the page
    Then the held messages are "Two, Three"
    And the page is accessible
    When I press "Undo"
    Then the held messages are "One, Two, Three"
    When the agent goes on
    Then the agent says "Three"
    And the agent was given "One" once

    Examples:
      | manner  |
      | quickly |
      | slowly  |

  Scenario: One can be sent now
    Given I am chatting with Claude Code
    And the agent has paused after "Busy", before " no more"
    And I hold "@@say Urgent"
    When on the held message "Urgent" I press "Send now"
    Then the agent says "Urgent"

  Scenario: Resume waits for the turn when the agent is busy
    Given I am chatting with pi
    And the agent has paused after "Busy", before " no more"
    And I hold "@@say Later"
    When I press "Pause"
    And I press "Resume"
    Then the page says "Held for after this turn"
    And the agent was never given "Later"
    When the agent goes on
    Then the agent says "Later"

  Scenario: Stop pauses them, and Resume sends at once when the agent is idle
    Given I am chatting with opencode
    And the agent has paused after "Busy", before " no more"
    And I hold "@@say Later"
    When I press "Stop"
    Then the conversation is idle
    And the page says "Held, and paused"
    And the agent was never given "Later"
    When I press "Resume"
    Then the agent says "Later"

  Scenario: A failed turn pauses them
    Given I am chatting with Plain
    And I send "@@hold pause @@error 400"
    And I hold "@@say Later"
    When the agent goes on
    Then the page says "Held, and paused"
    And the agent was never given "Later"

  Scenario: A restart pauses them, and a wake-up from before a pause sends nothing
    Given I am chatting with pi
    And the agent has paused after "Busy", before " no more"
    And I hold "@@say Later"
    When Tripod is killed
    And the agent is slow to start
    And I run tripod and open its address
    Then the page says "Held, and paused"
    When I press "Resume"
    And the conversation is starting
    And I press "Pause"
    And the page says "Held, and paused"
    And the agent finishes starting
    Then the conversation is idle
    And the held messages are "Later"
    And the agent was never given "Later"

  Scenario: An edit outlasts redraws, says that it holds the rest up, and obeys Enter and Escape
    Given I am chatting with Plain
    And the agent has paused after "Busy", before " no more"
    And I hold "@@say One"
    When on the held message "One" I press "Edit"
    And I go on typing " and a half" in the held text
    And I hold "@@say Two"
    Then the held messages are "One, Two"
    And the held text is "@@say One and a half"
    And the message box has the focus
    And no field in any template hides a property of its form
    When I reload the page
    Then the held text is "@@say One and a half"
    When I press "Escape" in the held text
    Then the message box has the focus
    And the conversation is working
    When on the held message "One" I press "Edit"
    And I go on typing " more" in the held text
    And the agent goes on
    Then the page says "Paused until you save or cancel"
    When I press "Enter" in the held text
    Then an agent entry says "One more"
    And the agent says "Two"

  Scenario: On a phone, held messages and pickers leave room to read a question
    Given I am chatting with the real Claude Code
    And I use a phone
    When the agent asks which colour and which trims
    And the conversation is waiting
    And I hold "Then run the whole test suite and tell me what is still failing"
    Then the open question's beginning is in view
    And there is no tool entry
    And the pickers share one line
    And the held message is not cut short
    And the transcript has 58% of the window's height
