Feature: From the shell

  Scenario: Asking needs no server, and leaves conversations to list, search, export and continue
    Given pi is installed
    And agents sleep after 2 seconds
    When I pipe "@@say Looking @@run echo hi @@say Walnuts" to "tripod ask About nuts"
    Then it prints just "Looking\n\nWalnuts\n", and remarks "* echo hi"
    When I move to a new folder "other"
    And I enter "tripod ask -- -hello"
    Then the agent works in that folder
    When the folder is deleted and made again
    And I enter "tripod ask --continue again"
    Then the agent works in that folder
    When I start "tripod ask --resume 'about nuts' @@say Almonds @@hold never"
    And it has printed "Almonds"
    Then entering "tripod ask --resume 'about nuts' more" fails with "in the middle of a turn"
    When I press Ctrl-C in the shell
    Then it ends with status 130, and remarks "Stopped."
    And Tripod exits by itself
    When I enter "tripod search walnuts"
    Then it prints "agent: Walnuts"
    When I enter "tripod export 'About nuts'"
    Then it prints "Almonds\n\n*(Unfinished. The model does not have this answer.)*\n\n**Notice:** Stopped."

  Scenario: Whatever goes wrong is said, and the command fails
    Given Claude Code is installed
    And opencode is installed
    And I have started Tripod
    Then entering "tripod ask hello" fails with "--agent: claude, opencode"
    And entering "tripod ask --agent nobody hello" fails with "no agent called"
    And entering "tripod ask --agent pi hello" fails with "pi cannot start"
    And entering "tripod ask --agent open @@silent" fails with "without saying anything"
    And entering "tripod ask --continue @@error 500" fails with "could not finish the turn"
    And entering "tripod ask --continue @@crash" fails with "ended before the turn did"
    When the agent crashes as it starts
    Then entering "tripod ask --continue --json lost" fails with "The message was not sent"
    And its JSON has the outcome "unsent"
    When the agent is repaired
    And I enter "tripod ask --continue @@say Back"
    Then it prints just "Back\n", and remarks ""
    And the agent was never given "lost"
    When I start "tripod ask --continue @@say One @@hold pause @@say Two @@hold never"
    And it has printed "One"
    And its reader goes away
    And the agent goes on
    Then it ends with status 141, and remarks ""

  Scenario: A permission request is answered on the terminal or on the page
    Given opencode is installed
    And agents sleep after 2 seconds
    When I start "tripod ask @@ask make clean @@say Cleaned" on a terminal, having typed "1"
    And the terminal has shown "type a number from 1 to 3"
    And I type "3" on the terminal
    Then the terminal has shown "Answered: Reject"
    When I start "tripod ask @@ask make all @@say Built"
    And I open the address that it gives for "make all"
    And I press "Allow once"
    Then it ends with status 0, and remarks "Answered: Allow once"
    And the Markdown export downloads, and holds "Built"
    When I enter "tripod --no-open"
    Then it ends with status 0, and remarks "it now stays"
    And the command that it gives stops Tripod
