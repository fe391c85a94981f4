Feature: Knowing which conversations want attention

  Scenario: The title, the icon and the menu button count conversations beyond the listed ones
    Given there are 60 more recent conversations
    And I am chatting with opencode
    And I send "Asker @@hold one @@ask make clean @@say Done"
    And I start a new chat
    Then the tab's title is "opencode · 1 working · Tripod" and its icon shows working
    When I switch to another window
    And the agent goes on from "one"
    Then the tab's title is "(1) opencode · 1 waiting for an answer · Tripod" and its icon shows waiting
    When I use a phone
    And I reload the page
    Then the menu button says "1 waiting for an answer"
    When I press "Show conversations"
    And I follow "Asker"
    Then the menu button has no mark
    And nothing is wider than the screen
    When I switch to another window
    And I press "Allow once"
    Then the tab's title is "(1) Asker… · 1 unread · Tripod" and its icon shows unread
    When I come back to the tab
    Then the tab's title is "Asker… · Tripod" and its icon shows nothing

  Scenario: One notification for each event, none for what I am looking at
    Given I am chatting with opencode
    And I send "Asker @@hold one @@ask make clean @@say Done"
    And I start a new chat
    And I turn desktop notifications on
    And I open this page in 2 more tabs
    When I have been told "In plain sight"
    And the agent goes on from "one"
    Then the only notification is "opencode needs your answer." about "Asker"
    When I click the notification
    Then a question entry says "make clean"

  Scenario: Notifications come only on request, and a refusal is explained
    Given I am chatting with Plain
    And the browser refuses notifications
    When I press "Desktop notifications"
    Then the page says "The browser does not allow notifications here."

  @slow
  Scenario: Twelve tabs all work, and all agree
    Given I am chatting with opencode
    And I open this page in 11 more tabs
    When I send "@@say Before @@ask make clean @@say After"
    Then every tab shows the same waiting conversation, with "make clean"
    When I turn to tab 7
    And I press "Allow once"
    Then every tab shows the same idle conversation, with "You answered"
    When I stop Tripod
    And I start Tripod again
    Then every tab shows the same asleep conversation, with "After"

  Scenario: A turn that fails elsewhere says so everywhere, through a restart, until I have seen it
    Given I am chatting with Claude Code
    And I send "Doomed @@hold one @@error 429"
    And I start a new chat
    And I turn desktop notifications on
    When the agent goes on from "one"
    Then the tab's title is "(1) Claude Code · 1 failed · Tripod" and its icon shows failed
    And the only notification is "Claude Code has failed." about "Doomed"
    And the row of "Doomed" says "Failed"
    And the page is accessible
    When I restart Tripod and open its address
    Then the row of "Doomed" says "Failed"
    When I follow "Doomed"
    Then a notice entry says "A rate or usage limit was reached (429)."
    And there is no agent entry
    And the row of "Doomed" says "Asleep"

  Scenario Outline: A turn that Tripod's end cuts short is interrupted until I have seen it
    Given I am chatting with Plain
    And the agent has paused after "Cut", before " short"
    And I start a new chat
    When <ending>
    And I start Tripod again
    Then the row of "Cut" says "Interrupted"
    And the tab's title is "(1) Plain · 1 interrupted · Tripod" and its icon shows failed
    When I follow "Cut"
    Then the row of "Cut" says "Asleep"

    Examples:
      | ending           |
      | I stop Tripod    |
      | Tripod is killed |

  Scenario: An archived conversation whose turn ends is listed until I have read it
    Given I am chatting with Plain
    And the agent has paused after "Filed", before " away"
    And I start a new chat
    And "Filed" has been archived
    Then there is no row of "Filed"
    When the agent goes on
    Then the row of "Filed" says "Archived, unread"
    And the tab's title is "(1) Plain · 1 unread · Tripod" and its icon shows unread
    When I follow "Filed"
    And I start a new chat
    Then there is no row of "Filed"
