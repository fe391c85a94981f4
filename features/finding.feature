Feature: Finding conversations, and keeping them in order

  @slow
  Scenario: A search leads to an old, folded entry, and the page carries on from there
    Given the project has the file "a.txt" with "plain"
    And the project has the file "b.txt" with "<b>crème</b> brûlée"
    And pi has a conversation "Desserts" in "kitchen", where I asked "Whip the creme\nuntil it is stiff"
    And I am chatting with opencode
    And I send "@@read a.txt @@read b.txt @@say Done"
    And the agent has then said 55 things, thinking before each
    When I search for "CREME"
    Then the results mark "crème, creme"
    And the page says "<b>crème</b>"
    And the page is accessible
    When I narrow the search to the project "kitchen"
    Then the results mark "creme"
    When I narrow the search to the project "All projects"
    And I narrow the search to the agent "opencode"
    Then the results mark "crème"
    When I follow "brûlée"
    Then I am shown "<b>crème</b> brûlée" in the marked entry
    And the results mark "crème"
    When I scroll up from the end into what was left out, which keeps my place
    And I scroll down through the rest, and nothing is missing
    And I send "@@say Still here"
    Then I see the end of the transcript, after "Still here"
    When I type "My draft"
    And I press the keys "Control+r"
    And I look for the prompt "whip"
    Then the page is accessible
    When I press the key "Enter"
    Then the message box has the lines "My draft||Whip the creme|until it is stiff"
    And the message box has the focus

  Scenario: The sidebar groups what the agents have stored, and all of it can be reached
    Given pi stored 130 conversations in "attic" at one moment in March 2021
    And pi has a conversation "Desserts" in "kitchen", where I asked "Whip"
    And I am chatting with Plain
    Then the sidebar's groups are "Today, March 2021"
    And the page says "Stored by pi"
    And scrolling the sidebar reaches 132 conversations
    When I group by "Project"
    And I reload the page
    Then the sidebar's groups are "project, attic, kitchen"
    And scrolling the sidebar reaches 132 conversations
    When I choose "Pin" for the row "Desserts"
    And I group by "Agent"
    Then the sidebar's groups are "Pinned, Plain, pi"
    When I reload the page
    And I start a new chat
    And I have been told "Fresh"
    Then the group "Pinned" begins with "Desserts"
    And the group "Plain" begins with "Fresh"

  Scenario: Renaming, archiving and deleting can each be undone
    Given I am chatting with Plain
    And I have been told "Apples"
    And I start a new chat
    And I have been told "Pears"
    When I press "Conversation menu"
    Then the page is accessible
    When I press "Rename"
    And I give it the title "<i>Fruit</i>"
    Then the header says "<i>Fruit</i>"
    When I press "Undo"
    Then the header says "Pears"
    When I open the palette and type "archive this"
    And I press the key "Enter"
    Then the sidebar lists:
      | Apples |
    When I press "Show archived"
    Then the sidebar lists:
      | Pears | Archived |
    When I press "Undo"
    Then the page says "Nothing is archived."
    Given another tab shows this conversation
    When I press "Conversation menu"
    And I press "Delete"
    Then the header says "Apples"
    And the page says "Plain's own copy stays."
    And the other tab offers only to restore it, and it takes no messages
    And an upload to the other tab's conversation fails, and leaves no file
    When I search for "Pears"
    Then the page says "Nothing matches."
    When I press "Undo"
    Then the header says "Pears"
    When I press "Conversation menu"
    And I press "Delete"
    Then the header says "Apples"
    When I restore it in the other tab
    Then the group "Today" begins with "Pears"
