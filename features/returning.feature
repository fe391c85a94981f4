Feature: Coming back to a conversation

  Scenario: A restart returns to the one last open, and reading it starts no agent
    Given I am chatting with pi
    And I have been told "Older"
    And I start a new chat
    And I have been told "Newer"
    And I switch to "Older"
    When I restart Tripod and open its address
    Then the agent says "Older"
    And the conversation is asleep
    And 0 agent processes are running
    When I type "h"
    Then the conversation is idle

  Scenario Outline: The next message resumes the session, and nothing shows twice
    Given I am chatting with <agent>
    And I have been told "Before"
    When I restart Tripod and open its address
    And I have been told "After"
    Then the transcript is:
      | user  | @@say Before |
      | agent | Before       |
      | user  | @@say After  |
      | agent | After        |

    Examples:
      | agent       |
      | Claude Code |
      | pi          |
      | Plain       |

    @slow
    Examples:
      | agent       |
      | opencode    |

  Scenario: An agent that cannot resume says that it has forgotten
    Given the agent cannot load sessions
    And I am chatting with Plain
    And I have been told "Before"
    When I restart Tripod and open its address
    And I have been told "After"
    Then a notice entry says "may not remember"

  Scenario: A session that the agent has lost can be replaced
    Given I am chatting with opencode
    And I have been told "Before"
    When I stop Tripod
    And the agent loses its sessions
    And I run tripod and open its address
    And I send "@@say After"
    Then a notice entry says "could not resume its session"
    When I press "Carry over to a fresh session"
    Then the agent says "After"
    And the agent's last prompt mentions "My first request"

  Scenario: A quiet agent sleeps, and the next message wakes it
    Given agents sleep after 1 seconds
    And opencode is installed
    And I run tripod and open its address
    And I send "@@say Before"
    And the agent says "Before"
    Then the conversation is asleep
    And 0 agent processes are running
    When I send "@@say After"
    Then the agent says "After"

  Scenario: An open tab catches up after a restart, and loses nothing typed meanwhile
    Given I am chatting with Plain
    And I have been told "Before"
    When I stop Tripod
    Then the page says "Tripod is not answering"
    When I type "@@say Meanwhile"
    And I press the key "Enter"
    Then the message box holds "@@say Meanwhile"
    When I start Tripod again
    Then the conversation is asleep
    When I press "Send"
    Then the agent says "Meanwhile"

  Scenario: What was on the page is still there after Tripod is killed
    Given I am chatting with Plain
    And the agent has paused after "Half an answer", before " never"
    And I send "Waiting its turn"
    When Tripod is killed
    And I run tripod and open its address
    Then the transcript is:
      | user   | …                            |
      | agent  | Half an answer               |
      | user   | Waiting its turn Not sent.…  |
      | notice | This turn was interrupted…   |
    And 0 agent processes are running
    When I press "Continue"
    Then the agent says "ok"
    And the agent was given "Half an answer" once
    And there is no "Continue" button

  Scenario: A second tripod opens its folder in the first
    Given I am chatting with pi
    When I run tripod again for the folder "other" and open its address
    Then the header says "other"
