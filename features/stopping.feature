Feature: Stop
  Stop always ends in a usable conversation, and is honest about each message.

  Scenario Outline: A message that the agent dropped is given back
    Given I am chatting with <agent>
    And I send "@@run sleep 300"
    And the tool call "sleep 300" is running
    And I send "@@say Dropped"
    When I press "Stop"
    Then the conversation is idle
    And a notice entry says "Stopped."
    And the message "Dropped" is marked "Not sent"
    When I press "Send again"
    Then the agent says "Dropped"
    And the message "Dropped" has no mark

    Examples:
      | agent       |
      | Claude Code |
      | pi          |
      | Plain       |

  Scenario: opencode keeps a message in its history, so it is not given back
    Given I am chatting with opencode
    And the agent has paused after "Busy", before " no more"
    And I send "Kept"
    When I press "Stop"
    Then the conversation is idle
    And the message "Kept" has no mark

  Scenario: Stop before the agent has started
    Given pi is installed
    And the agent is slow to start
    And I run tripod and open its address
    And I send "Too early"
    When I press "Stop"
    Then the conversation is asleep
    And the message "Too early" is marked "Not sent"
    And 0 agent processes are running

  Scenario: An agent that ignores Stop is ended
    Given I am chatting with pi
    And I send "@@say Deaf @@ignore-cancel @@hold never"
    And the agent says "Deaf"
    When I press "Stop"
    Then the conversation is stopping
    And the page says "pi has not answered Stop"
    When I send "@@say Back again"
    Then a notice entry says "its process was ended"
    And the agent says "Back again"
    And 1 agent processes are running
