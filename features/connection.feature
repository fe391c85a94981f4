Feature: Losing the server

  Scenario: Controls freeze while typing goes on, and the page catches up without a reload
    Given I am chatting with opencode
    And I send "@@ask make clean"
    And the conversation is waiting
    When Tripod is killed
    Then the page says "Tripod is not answering"
    And "Allow once, Stop, Send, New chat" are frozen
    When I type "@@say Meanwhile"
    And I press the keys "Enter, Escape, Alt+n"
    Then the message box holds "@@say Meanwhile"
    And nothing has been posted since the question
    When I start Tripod again
    Then a question entry says "Withdrawn"
    And the page does not say "Tripod is not answering"
    And the page was never reloaded
    When I press the key "Enter"
    Then the agent says "Meanwhile"

  Scenario: A server that goes silent counts as lost
    Given the browser's clock can be wound on
    And I am chatting with Plain
    When Tripod is suspended until the page says "Tripod is not answering"
    Then the page does not say "Tripod is not answering"
    And I have been told "Awake"

  Scenario: After an upgrade the old tab loads the new version, with its draft
    Given I am chatting with Plain
    When I type "@@say Kept"
    And Tripod comes back as another version
    Then the page is of the new version
    When I press "Send"
    Then the agent says "Kept"

  Scenario: A rendering fault shows an error, never a blank page or a dead stream
    Given I am chatting with Plain
    And I have been told "First"
    And I have been told "Second"
    When Tripod restarts with the answer "First" damaged
    Then the page says "Tripod could not draw this entry"
    And the agent says "Second"
    When Tripod restarts with the conversation's details damaged
    Then the page says "This page cannot be kept up to date"
    When I follow "Try a reload"
    Then the page says "This page cannot be shown"
    And the page is accessible
    And the log tells of the fault
