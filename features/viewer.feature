Feature: Opening a file that is mentioned

  Scenario: A path and line opens beside the transcript, by keyboard, and keeps my place
    Given the project has 3000 lines of Python in "src/long.py"
    And my editor is "zed"
    And I am chatting with pi
    And the agent has mentioned "src/long.py:1500:3" in the middle of a long answer
    When I open "src/long.py:1500:3" by keyboard
    Then the file shows "number = 1500" as the line, in colour
    And the link "src/long.py:1500:3" has not moved
    And "Open in Zed" leads to "zed://file…/project/src/long.py:1500:3"
    When I open "Show later lines"
    Then the file shows "number = 2501" as the line, in colour
    When I press the key "Escape"
    Then no file is open
    And the link "src/long.py:1500:3" has not moved
    And the link "src/long.py:1500:3" has the focus

  Scenario: On a phone the file covers the transcript, and a bare name is looked up
    Given the project has 9 lines of Python in "src/basket.py"
    And the project has 9 lines of Python in "src/util.py"
    And the project has 9 lines of Python in "tests/util.py"
    And I am chatting with pi
    And my screen is a phone's
    When I send "@@say See `basket.py:2` and [the helper](util.py#L4)."
    And I open "basket.py:2"
    Then the file shows "number = 2" as the line, in colour
    And there is no message box
    When I press "Close the pane"
    And I open "the helper"
    And I open "tests/util.py:4"
    Then the file shows "number = 4" as the line, in colour

  Scenario: A file that cannot be shown says why
    Given the project has a link "notes.txt" to a file outside it
    And I am chatting with pi
    When I send "@@say See notes.txt:1 and gone.py:3."
    And I open "notes.txt:1"
    Then the page says "This file is outside the project"
    When I open "gone.py:3"
    Then the page says "There is no such file in the project."
