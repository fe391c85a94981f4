Feature: The agent's questions are forms

  Scenario: Claude Code asks, is answered, is declined and is stopped
    Given I am chatting with the real Claude Code
    When the agent asks which colour and which trims
    Then the message box says "waiting for your answer"
    And the page is accessible
    When I reload the page
    And I tick "Red" for "Colour"
    And I answer "Other" with "Green"
    And I tick "Blue" for "Trims"
    And I press "Submit"
    Then the agent says ""Which colour?"="Green", "Which trims?"="Blue""
    When I reload the page
    Then a question entry says "Green"
    And there is no "Submit" button
    When the agent asks which colour and which trims
    And I press "Decline"
    Then the agent says "did not answer"
    When the agent asks which colour and which trims
    And the conversation is waiting
    And I press "Stop"
    Then a question entry says "Withdrawn"
    And the conversation is idle

  Scenario: An invalid answer keeps the draft and the question
    Given I am chatting with Plain
    When the agent asks for a port from 1 to 65535
    And I answer "Port" with "70000"
    And I press "Submit"
    Then the page says "Port must be at most 65535."
    And the field "Port" still holds "70000"
    When I answer "Port" with "8080"
    And I press "Submit"
    Then the agent says ""port": 8080"

  Scenario: Leaving plan mode needs a person, who reads the plan
    Given I am chatting with the real Claude Code
    When I choose "Plan" for "Mode"
    And I have been told "Planning"
    And the agent writes the plan "# Paint the shed" and asks to leave plan mode
    Then a question entry says "Paint the shed"
    When I press "Yes, manually approve edits"
    Then the agent says "Building"
    And "Mode" shows "Manual"
