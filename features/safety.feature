Feature: Approvals, review and undo

  Scenario: Ask first, with an Always that I can see and revoke
    Given I am chatting with the real pi
    Then the header says "Edits and runs without asking"
    When I set the approvals to "Ask first"
    And I send "@@run touch made @@run touch made @@say Made"
    And I press "Always allow this command in this project"
    Then the agent says "Made"
    And the conversation is idle
    When I press "Approvals: Ask first"
    Then the page says "Always allowed in project"
    And the page says "can still write anywhere"
    When I press "Revoke"
    Then the page does not say "Always allowed in project"
    When I choose "Guarded" for "New chats in project"
    And I press the key "Escape"
    And I send "@@run touch made"
    Then the conversation is waiting
    When I start a new chat
    Then the header says "Guarded"
    When I send "@@write ../outside.txt x"
    Then a notice entry says "outside.txt is outside the project"

  Scenario: A setting that cannot be enforced is not offered
    Given config.toml says 'approvals = "ask"'
    And I am chatting with Plain
    Then a notice entry says "Ask first is not in force"
    When I press "Approvals: Ask first, not in force"
    Then the page says "Ask first and Guarded are not offered"

  Scenario: Undo a turn, keep my later change, and undo the undo
    Given the project has the file "a.txt" with "old\n"
    And the project has the file "b.txt" with "old\n"
    And I am chatting with the real pi
    When I send "@@edit a.txt old new @@run echo new | tee b.txt made.txt @@say Done"
    Then the page says "3 files changed"
    When the project has the file "b.txt" with "mine\n"
    And I press "Undo turn"
    Then the undo lists:
      | a.txt    | will be restored | chosen |
      | b.txt    | changed since    |        |
      | made.txt | will be deleted  | chosen |
    When I press "Undo"
    Then the page says "You undid changes: 2 files"
    And the project holds "a.txt: old, b.txt: mine"
    When I have been told "Noted"
    Then the model's last request mentions "made.txt (deleted)"
    When I press "Undo this"
    And I press "Undo"
    Then the project holds "a.txt: new, b.txt: mine, made.txt: new"

  Scenario: Undo one file, and then everything back to a message
    Given I am chatting with the real pi
    And the agent has written "a.txt" as "one"
    And the agent has written "b.txt" as "two"
    And the agent has written "a.txt" as "three"
    And the agent has written "c.txt" as "four"
    When I press "Undo c.txt"
    And I press "Undo"
    Then the project holds "a.txt: three, b.txt: two"
    When I put the files back to the message "b.txt"
    And I press "Undo"
    Then the project holds "a.txt: one"

  Scenario: Comment on lines, and commit chosen files with my own identity and hooks
    Given the project is a repository with my identity, a hook and a staged file
    And I am chatting with the real pi
    And the agent has written "a.txt" as "alpha"
    And the agent has written "b*.txt" as "beta"
    When I press the key "Alt+r"
    And I comment "Too Greek" on the line "alpha"
    And I reload the page
    And I press the key "Alt+r"
    And I comment "This too" on the first line of "b*.txt" by keyboard
    And I press "Send 2 comments"
    Then the agent was given both comments with their lines, as one message
    When I press the key "Alt+r"
    And I commit only "b*.txt" as "It's $HOME"
    Then a tool entry says "exit 0"
    And the last commit is mine, passed my hook, says "It's $HOME" and holds only "b*.txt"

  Scenario: What I save during a command survives Undo, until I tick it
    Given the project is a git repository on the branch "work"
    And I am chatting with the real pi
    When I send "@@write own.txt x @@hold pause" and a command that waits
    And I save "early.txt" while no command runs
    And I save "one.txt" and "two.txt" while the command runs
    Then the page says "3 files changed"
    And the page says "Not this turn's: early.txt"
    When I press "Review"
    Then the commit has "own.txt, one.txt, two.txt" ticked, and "early.txt" not
    When I press "Close the pane"
    And I press "Undo turn"
    Then the undo lists:
      | own.txt   | will be deleted     | chosen |
      | one.txt   | will be deleted     |        |
      | two.txt   | will be deleted     |        |
      | early.txt | no tool of the turn |        |
    And the page is accessible
    When I press "Undo"
    Then the project holds "early.txt: mine, one.txt: mine, two.txt: mine"
    When I press "Undo turn"
    And I tick all that "Changed while a command ran"
    And I press "Undo"
    Then the project holds "early.txt: mine"

  Scenario: A task is sandboxed from the first screen, and its server is opened with no way into Tripod
    Given a plain agent that really runs commands, in a repository
    And I run tripod and open its address
    When I work on a new branch
    And I press "Use Sandboxed"
    Then the header says "Sandboxed"
    And there is no "Use Sandboxed" button
    When the agent starts a server that redirects to Tripod's own host, and calls another
    Then the page says "asks to reach another host"
    And the page is accessible
    When I press "Always allow in this project"
    Then the conversation is idle
    And that server's link gets none of Tripod's cookies, even by the redirect
    When I open the sandbox's list
    Then the page says "Always in this project"
    And the page is accessible
    When I press "Revoke"
    Then the page does not say "Always in this project"
