Feature: Carrying a conversation on

  Scenario: A failed turn is handed over to another agent, and the two link to each other
    Given Claude Code is installed
    And pi is installed
    And I run tripod and open its address
    And I start a new chat with Claude Code
    And I send "Paint the shed"
    And the agent says "ok"
    And I send "@@silent"
    When I follow "Hand over"
    Then the page is accessible
    When I add "@@say Taken over" to a brief that holds "Paint the shed"
    And I press "pi"
    Then the agent says "Taken over"
    And the header says "pi"
    And the agent was given a transcript that holds "Paint the shed"
    When I follow "(Claude Code)"
    Then a notice entry says "Handed over to pi"
    When I follow "a new conversation"
    Then the agent says "Taken over"

  @slow
  Scenario Outline: A fork knows what came before its message, and nothing after
    Given I am chatting with the real <agent>
    And I send "The shed is green"
    And the agent says "ok"
    And the conversation is idle
    And I have been told "The fence is red"
    When I fork from "The fence is red" and say "@@say The fence is blue"
    Then the agent says "The fence is blue"
    And a notice entry says "<how>"
    And the model's last request mentions "The shed is green"
    And the model's last request does not mention "The fence is red"

    Examples:
      | agent       | how                    |
      | Claude Code | forked its own session |
      | pi          | forked its own session |
      | opencode    | forked its own session |
