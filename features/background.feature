Feature: What a turn leaves running

  Scenario: It is listed although a held message follows at once
    Given I am chatting with the real pi
    When I send "@@hold first @@run (sleep 312 >/dev/null 2>&1 &) @@say Started"
    And I hold "@@run sleep 313"
    And the agent goes on from "first"
    And the command "sleep 313" is running
    Then "sleep 312" is listed as still running
    And "sleep 313" is not listed as still running
