Feature: Correcting in place

  Scenario: A message is edited, its files are undone, and its turns are returned to
    Given I am chatting with the real pi
    And I have been told "The shed is green"
    And I send "@@write fence.txt red @@say Painted"
    And the agent says "Painted"
    And the conversation is idle
    When I edit the message "@@write fence.txt" to "@@say The fence is blue"
    Then there is a "Undo the files first" button
    And the page is accessible
    When I reload the page
    Then the edited message is "@@say The fence is blue"
    When I press "Send from here"
    Then the agent says "The fence is blue"
    And the model's last request mentions "The shed is green"
    And the model's last request does not mention "fence.txt"
    And the transcript shows "Painted"
    And the conversation is idle
    When I press "Undo its files"
    And I press "Undo"
    Then the project has no "fence.txt"
    And there is no "Undo its files" button
    When I press "Return to that turn"
    Then the message "@@say The fence is blue" is marked "Abandoned"
    When I have been told "Back again"
    Then the model's last request mentions "Painted"
    And the model's last request does not mention "The fence is blue"

  Scenario: An edit outlasts a change to its message, and Escape only cancels it
    Given I am chatting with Plain
    And I send "@@hold first @@say Begun @@hold second"
    When I edit the message "@@hold first" to "Half typed"
    And the agent goes on from "first"
    Then the agent says "Begun"
    And the edited message is "Half typed"
    When I press the key "Escape"
    Then there is no "Send from here" button
    And the page has not asked to stop or for a new chat

  Scenario: Half-made edits outlast other forms, and the palette corrects the last turn
    Given I am chatting with Plain
    And I have been told "Apples"
    And I have been told "Pears"
    When I edit the message "@@say Apples" to "Half typed"
    And I open the palette and type "retry the last"
    And I press the key "Enter"
    And I press "Cancel"
    And I open the palette and type "edit your last"
    And I press the key "Enter"
    Then the edited message is "@@say Pears"
    When I change the edited message to "@@say Plums"
    And I press "Send from here"
    Then the agent says "Plums"
    And the answers that can be retried are "Apples, Plums"
    When I reload the page
    Then the edited message is "Half typed"
    And the answers that can be retried are "Apples, Plums"
    When I open the palette and type "return to the turns"
    And I press the key "Enter"
    Then the answers that can be retried are "Apples, Pears"

  Scenario: A typed reason goes with the agent's own button for refusing
    Given I am chatting with opencode
    And I send "@@ask make clean"
    When I press "Reject"
    Then the conversation is idle
    When I send "@@ask make install"
    And the conversation is waiting
    And I give the reason "@@say Keeping it"
    And I press "Reject"
    Then the agent says "Keeping it"

  Scenario: An answer is retried with another agent
    Given Claude Code is installed
    And pi is installed
    And I run tripod and open its address
    And I start a new chat with Claude Code
    And I have been told "Green"
    When I press "Retry this answer"
    Then the page is accessible
    When I press "pi"
    Then the header says "Retry with pi"
    And the agent says "Green"

  Scenario: A request is refused with a reason, from its card or from the box
    Given I am chatting with opencode
    And I send "@@ask make clean"
    And the conversation is waiting
    When I refuse because "@@say Keeping it"
    Then the agent says "Keeping it"
    And the conversation is idle
    When I send "@@ask make install"
    And the conversation is waiting
    And I send "@@say Dropping it"
    Then the page is accessible
    When I press "Refuse with this reason"
    Then the agent says "Dropping it"
    And there is no notice entry

  Scenario: An allowed edit leaves one row, and its diff shows once
    Given I am chatting with Claude Code
    And the project has the file "a.txt" with "old\n"
    And I send "@@ask-edit a.txt old new"
    When I press "Yes"
    Then the conversation is idle
    And the request is one row that says "You answered: Yes", and there is one diff
    And the page is accessible

  Scenario: Selected text is quoted into the box
    Given I am chatting with Plain
    And I have been told "The shed is green"
    When I type "About this:"
    And I select the answer
    And I press "Quote"
    Then the box holds "About this:" and then the quote "The shed is green"
    And the message box has the focus

  Scenario: On a phone's keyboard, Enter breaks the line
    Given I am chatting with Plain
    And I have only a touch screen
    When I type the lines "one" and "two"
    And I press "Send"
    Then the agent was given "one" and "two" as lines of one message
