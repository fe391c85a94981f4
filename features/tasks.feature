Feature: A task goes from a prompt to a pushed branch

  Background:
    Given the project has a bare remote

  @slow
  Scenario: Three real agents work at once, from the first screen to the remote
    Given the three real agents are installed
    And the project's settings copy a secret, set up and check
    And I run tripod and open its address
    When I choose the agent "Claude Code"
    And I press "Trust this folder"
    And I work on a new branch
    And I start "First task\n@@hold all @@run cat ready > first.txt @@say Done" and stay
    And I choose the agent "pi"
    And I start "Second task\n@@hold all @@run cat ready > second.txt @@say Done" and stay
    And I choose the agent "opencode"
    And I start "Third task\n@@hold all @@run cat ready > third.txt @@say Done" and stay
    Then 3 tasks are working
    When the agent goes on from "all"
    And I commit and push each of "First task, Second task, Third task" once its check has passed
    Then the remote has the secret's copy on "first-task, second-task, third-task"
    And my checkout is untouched

  Scenario: The first screen starts tasks, opens the last, and remembers the choices
    Given Claude Code is installed
    And pi is installed
    And I run tripod and open its address
    Then the message box has the focus
    When I type "Add a cart"
    And I work on a new branch named "two words"
    And I choose the agent "pi" and press Enter at once
    Then the page says "Try two-words"
    And the message box holds "Add a cart"
    And the page is accessible
    When I work on a new branch named "cart"
    And I start "Add a cart" and stay
    And I send "Fix the totals @@write c.txt c"
    Then the branch's shelf says "+1"
    And the header says "pi"
    When I group the sidebar by "Needs"
    Then the group "Needs a review" has a row that says "cart"
    And the sidebar has no untitled chat
    When I start a new chat
    Then the agent "pi" and "New branch" are chosen

  Scenario: Review, comment, revert, commit a hunk, and merge
    Given I am working on a branch with pi
    And two far lines of "a.txt" have been changed by hand, and "b.txt" too
    When I press "Changes"
    And I comment "Why?" from the line "line 2" to the line "top"
    And I mark "b.txt" as viewed
    And I reload the page
    And I press "Changes"
    Then "b.txt" is marked as viewed
    When "b.txt" is changed by hand again
    Then "b.txt" is not marked as viewed
    When I press "Side by side"
    Then "line 2" and "top" are side by side
    When I press "Show more of 50 unchanged lines"
    Then the page says "Show more of 10 unchanged lines"
    And the page is accessible
    When I press "Send 1 comment"
    Then a user entry says "a.txt:2 > -line 2 > +top Why?"
    When the conversation is idle
    And I press "Changes"
    And I press "Revert b.txt"
    And I press "Undo the revert"
    And I press "Undo"
    And I commit all but "b.txt" and the second hunk as "The top"
    And I press "Revert b.txt"
    And I revert the only hunk
    And I press "Merge"
    Then the page says "This changes your own checkout"
    When I press "Merge"
    Then the branch's shelf says "Merged"
    And the project's "a.txt" has "top" and not "bottom"
    When I press "Archive this task"
    Then the page says "Archived"

  Scenario: Changes keeps what I have chosen and typed
    Given I am working on a branch with pi
    And the files "a, b, c, d, e, secret" have been made by hand
    When I press "Changes"
    And I comment "Why?" from the line "e" to the line "e"
    And I press the key "Escape"
    And I untick "secret.md", and look at the whole branch
    And I reload the page
    And I press "Changes"
    And I filter the files by "SEC"
    Then the only file listed is "secret.md"
    And my comment "Why?" is among those on files that are not shown
    And the page is accessible
    When I have a draft replace "Mine", take it back, and commit
    Then only "secret.md" is uncommitted

  Scenario: Comments from a new chat stay with the files that they are about
    Given pi is installed
    And I run tripod and open its address
    And I work on a new branch
    And the project's "b.txt" has been changed by hand
    When I press "Changes"
    And I comment "Why?" from the line "changed" to the line "changed"
    And I press "Send 1 comment"
    Then a user entry says "+changed Why?"
    And no branch has been made

  Scenario: A GitHub issue becomes a pull request, and its failure goes to the agent
    Given the project is on GitHub
    And I am chatting with pi
    When I take the issue "7" as the prompt
    And I work on a new branch named "cart"
    And I go on typing " @@write c.txt c"
    And I press "Send"
    And I press "Commit"
    And I have the agent draft the message, and commit
    And I open a pull request titled "Fill the cart"
    And its check "unit" fails
    And I press "Refresh"
    Then the page is accessible
    When I press "Hand to the agent"
    Then a user entry says "The check “unit” failed"
    And the branch's shelf says "#1 checks failed"
