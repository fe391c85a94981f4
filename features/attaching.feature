Feature: Attaching files

  Scenario: Picker, paste and drop behave alike, keep their order, and never overwrite
    Given I am chatting with Plain
    When I pick "my notes.txt, a.png"
    And I paste "a.png"
    And I drop "../b.txt" on the sidebar
    Then the attachments are "my-notes.txt, a.png, a-2.png, b.txt"
    When I press "Remove a.png"
    And I reload the page
    Then the attachments are "my-notes.txt, a-2.png, b.txt"
    When I have been told "Got them"
    Then there are no attachments
    And the user entry shows a picture
    And a user entry says "19 B"
    And the agent could read "a-2.png"

  Scenario: A mixed drop keeps the good files and names the rest
    Given I am chatting with Plain
    When I drop "logo.svg, good.txt, huge.log" on the sidebar
    Then the page says "logo.svg was not attached. SVG can hold scripts."
    And the page says "huge.log was not attached. It is larger than 50 MB."
    And the attachments are "good.txt"
    And the page is accessible

  Scenario: Enter during an upload sends what was there at that moment
    Given I am chatting with Plain
    And uploads are slow
    When I paste "a.txt"
    And I type "First"
    And I press the key "Enter"
    And I type "Second"
    And I paste "b.txt"
    And the uploads go through
    Then the transcript is:
      | user  | a.txt 12 B First |
      | agent | ok               |
    And the message box holds "Second"
    And the attachments are "b.txt"

  Scenario: A message that the network lost keeps its files, and still arrives only once
    Given I am chatting with Plain
    When I paste "a.txt"
    And the attachments are "a.txt"
    And attachments cannot be fetched
    And I send "@@say Only once" and the receipt is lost
    Then the message box holds "@@say Only once"
    And the attachment "a.txt" is back
    When I press "Send"
    And I have been told "Next"
    Then a user entry says "Only once"

  Scenario: Tabs share a draft and its files, until one of them sends it
    Given I am chatting with Plain
    When I type "Look"
    And I paste "a.txt"
    And the attachments are "a.txt"
    And I open this page in 1 more tabs
    And I press "Send"
    And I turn to tab 1
    Then the message box holds ""
    And there are no attachments

  Scenario: The drop highlight is steady, clears, and ignores text
    Given I am chatting with Plain
    When I drag a file over the sidebar and on to the message box
    Then the page says "Drop to attach"
    When I abandon the drag
    And I drag some text over the message box
    Then the page does not say "Drop to attach"

  @slow
  Scenario Outline: A real agent's model sees a picture, and can read the other files
    Given I am chatting with the real <agent>
    When I paste "shot.png, notes.txt, data.zip"
    And I send "Look at these"
    Then the agent says "ok"
    And the model's last request mentions "image/png"
    And the model's last request mentions "notes.txt"
    And the model's last request mentions "data.zip"
    And <readable>

    Examples:
      | agent       | readable                                             |
      | Claude Code | the agent can read "notes.txt" without asking        |
      | pi          | the agent can read "notes.txt" without asking        |
      | opencode    | the model's last request mentions "inside notes.txt" |
