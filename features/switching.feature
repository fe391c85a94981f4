Feature: Going from one conversation to another, without loading a page

  Scenario: The result is the page that a load gives
    Given pi is installed
    And opencode is installed
    And there is a folder "shop" beside the project
    And the project has 30 lines of Python in "cart.py"
    And I run tripod and open its address
    And I start a new chat with pi
    And I have been told "See cart.py:3"
    And I start a new chat
    When I browse through "shop" and work there
    And I start a new chat with opencode
    And I send "Asker @@ask make clean"
    Then the conversation is waiting
    When I pick "notes.txt"
    And I type "Half a thought"
    And I switch to "See"
    Then the page is as a load would leave it
    When I open "cart.py:3"
    And I switch to "Asker"
    Then the page is as a load would leave it
    And the message box has the focus

  Scenario: Each keeps its own draft and files, and a message goes to the one that is shown
    Given I am chatting with Plain
    And I have been told "Apples"
    And I pick "apples.txt"
    And the attachments are "apples.txt"
    And I start a new chat
    And I have been told "Pears"
    When I type "About pears"
    And I switch to "Apples"
    And I press the key "Control+z"
    Then the message box holds ""
    And the attachments are "apples.txt"
    When I have been told "Cider"
    And I switch to "Pears"
    Then the message box holds "About pears"
    And there are no attachments
    And the transcript is:
      | user  | …Pears… |
      | agent | Pears…  |

  Scenario: An answer goes on in its own conversation, and Back and Forward find it
    Given I am chatting with Plain
    And I have been told "Apples"
    And I start a new chat
    And the agent has paused after "First", before " chat"
    When I switch to "Apples"
    And the agent goes on
    Then the sidebar lists:
      | Plain | First  | unread |
      | Plain | Apples | Idle   |
    And the transcript is:
      | user  | …Apples… |
      | agent | Apples…  |
    When I go back to "First"
    Then the agent says "First chat"
    And the tab's title is "@@say First @@hold pause @@say chat · Tripod" and its icon shows nothing
    When I go forward to "Apples"
    Then the agent says "Apples"

  Scenario: The menu acts on the conversation that is shown, and Back tells of a deleted one
    Given I am chatting with Plain
    And I have been told "Apples"
    And I start a new chat
    And I have been told "Pears"
    When I switch to "Apples"
    And I press "Conversation menu"
    And I press "Rename"
    And I give it the title "Orchard"
    Then the header says "Orchard"
    When I press "Conversation menu"
    And I press "Project notes"
    Then there is a "Add note" button
    When I choose "Delete" for the row "Pears"
    And I go back
    Then the page says "This conversation was deleted"
    When I go forward
    Then the agent says "Apples"

  Scenario: Back and Forward lead on from a conversation that is gone for good
    Given I am chatting with Plain
    And I have been told "Apples"
    And I start a new chat
    When I switch to "Apples"
    And the last step in the history leads to no conversation
    Then the page says "There is no such conversation."
    When I go back
    Then the message box holds ""

  Scenario: One that the sidebar has not listed yet becomes its only current row
    Given pi stored 60 conversations in "kitchen" at one moment in March 2021
    And pi has a conversation "Desserts" in "kitchen", where I asked "Whip the creme"
    And I am chatting with Plain
    When I search for "whip"
    And I open the first result
    And I search for ""
    Then the sidebar's only current row is "Desserts"

  Scenario: While the next one is slow to come, keys are for it
    Given I am chatting with Plain
    And I have been told "Apples"
    And I start a new chat
    And I have been told "Pears"
    And I start a new chat
    And I have been told "Plums"
    And conversations are slow to come
    When I type "About plums"
    And I press the keys "Alt+j, Alt+j, h, o, Backspace, i, Enter"
    And they come, ending on "Apples"
    Then the message box holds "hi"
    When I switch to "Plums"
    Then the message box holds "About plums"
    And the agent was never given "About plums"

  Scenario: A message that waits for its file never reaches another conversation
    Given I am chatting with Plain
    And I have been told "Apples"
    And I start a new chat
    And I have been told "Pears"
    And uploads are slow
    When I pick "pears.txt"
    And I type "About pears"
    And I press the key "Enter"
    And I follow "Apples"
    Then the page does not say "Your message goes as soon as"
    When I switch to "Pears"
    Then the message box holds "About pears"

  Scenario: Earlier messages that are on their way never land in another conversation
    Given I am chatting with Plain
    And I have been told "Apples"
    And I start a new chat
    And the agent has said 50 things, thinking before each
    When I ask for earlier messages, and follow "Apples" before they come
    Then there is no thought entry

  Scenario: A search outlasts a jump to its result, and no other move
    Given I am chatting with Plain
    And I have been told "Apples"
    And I start a new chat
    And I have been told "Pears"
    When I search for "apples"
    And I open the first result
    Then the search box holds "apples"
    And I am shown "Apples" in the marked entry
    When I go back to "Pears"
    Then the search box holds ""

  Scenario: A notification is for the conversation that I have left
    Given I am chatting with opencode
    And I have been told "Apples"
    And I start a new chat
    And I send "Asker @@hold one @@ask make clean"
    And I turn desktop notifications on
    When I switch to "Apples"
    And the agent goes on from "one"
    Then the only notification is "opencode needs your answer." about "Asker"
