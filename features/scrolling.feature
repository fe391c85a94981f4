Feature: Reading while the page changes

  Scenario: The page follows new text only from the bottom, and offers a jump there
    Given I am chatting with Plain
    When I send "@@words 900 @@hold one @@say \n\nSecond @@words 3000 @@hold two @@say \n\nThird @@words 600 @@hold three @@say \n\nFourth @@words 900"
    Then I see the end of the transcript, after "w899"
    When the agent goes on from "one"
    Then I see the end of the transcript, after "w2999"
    And there is no "Jump to the latest" button
    When I scroll up
    And the agent goes on from "two"
    Then the agent says "Third"
    And what I was reading has not moved
    When I press "Jump to the latest"
    And the agent goes on from "three"
    Then the conversation is idle
    And I see the end of the transcript, after "Fourth"

  Scenario: A large arrival just after the text has shrunk is not taken for scrolling up
    Given I am chatting with Plain
    And I send "@@words 900 @@hold pause @@say \n\nMore @@words 3000"
    And I see the end of the transcript, after "w899"
    When the transcript shrinks and grows again within one frame
    And the agent goes on
    Then I see the end of the transcript, after "w2999"

  Scenario: The reader's line stays put when a long message is finished, and on following a link to it
    Given I am chatting with Plain
    And I send "@@words 5000 @@hold pause"
    And I see the end of the transcript, after "w4999"
    When I scroll up
    And the agent goes on
    Then the conversation is idle
    And what I was reading has not moved
    When I click this conversation in the sidebar
    And I type "Still here"
    Then what I was reading has not moved

  Scenario: A selection survives more text, closing Markdown and the end of the message
    Given I am chatting with Plain
    And I send "@@words 1200 @@say \n\nSome **bold and chosen words @@hold one @@say  here** and more @@hold two @@say  to end."
    And the agent says "chosen words"
    When I drag the mouse over "chosen words"
    And the agent goes on from "one"
    Then the agent says "and more"
    And the selection is "chosen words"
    When the agent goes on from "two"
    Then the conversation is idle
    And the selection is "chosen words"

  Scenario: A drag that is under way goes on through an update
    Given I am chatting with Plain
    And the agent has paused after "alpha beta gamma", before " delta epsilon"
    When I press the mouse before "beta" and drag past "gamma"
    And the agent goes on
    And the conversation is idle
    And I drag on past "delta" and let go
    Then the selection is "beta gamma delta"

  Scenario: Folds and the focus survive updates and the end of the message
    Given I am chatting with Plain
    And I send "@@think Hmm @@run until [ -e go ]; do sleep 0.1; done; echo ready @@say ```\nprint(1)\n```\n\nSo @@hold pause @@say  done."
    When I unfold the tool call "until"
    And the project has the file "go" with ""
    Then the agent says "So"
    And the tool call "until" is still unfolded and has the focus
    When I move the focus to "Copy code"
    And the agent goes on
    Then the conversation is idle
    And "Copy code" has the focus

  Scenario: A chat opens at its end, and earlier entries load without moving the reader
    Given I am chatting with Plain
    And the agent has said 45 things, thinking before each
    When I reload the page
    Then I see the end of the transcript, after "Thing 45"
    When the last entry grows late
    Then I see the end of the transcript, after "Thing 45"
    When I scroll to the top and earlier entries arrive
    Then what I was reading has not moved
    When I scroll to the top and earlier entries arrive
    Then what I was reading has not moved
    And the transcript has 91 entries, in order
