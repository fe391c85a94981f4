Feature: Permission requests

  Scenario Outline: A request shows the real command, and survives a reload
    Given I am chatting with <agent>
    When I send "@@ask rm -rf build @@say Gone"
    Then the conversation is waiting
    And the message box says "waiting for your answer"
    When I reload the page
    Then a question entry says "rm -rf build"
    When I press "<allow>"
    Then the agent says "Gone"
    When I reload the page
    Then a question entry says "You answered: <allow>"
    And there is no "<allow>" button

    Examples:
      | agent       | allow      |
      | Claude Code | Yes        |
      | opencode    | Allow once |

  Scenario Outline: A request to edit shows the diff
    Given I am chatting with <agent>
    And the project has the file "a.txt" with "old\n"
    When I send "@@ask-edit a.txt old new"
    Then the question shows a diff from "old" to "new"

    Examples:
      | agent       |
      | Claude Code |
      | opencode    |

  Scenario: A second answer changes nothing
    Given I am chatting with opencode
    And I send "@@ask make clean"
    When another tab answers "Reject" just before I press "Allow once"
    Then the page says "That question is no longer open."
    And a question entry says "You answered: Reject"
    And the agent got 1 answer to its question

  Scenario Outline: Stop withdraws an open request
    Given I am chatting with <agent>
    And I send "@@ask make clean"
    And the conversation is waiting
    When I press "Stop"
    Then a question entry says "Withdrawn"
    And the conversation is idle
    And the agent got 1 answer to its question
    And I have been told "Still here"

    Examples:
      | agent       |
      | Claude Code |
      | opencode    |
      | Plain       |
