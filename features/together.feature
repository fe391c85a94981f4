Feature: Agents that work together

  @slow
  Scenario: Compare the three real agents, follow up with one, and keep it
    Given the three real agents are installed
    And config.toml says 'check = "grep -q right answer.txt"'
    And the project is a git repository on the branch "work"
    And the project has the file "draft.txt" with "uncommitted"
    And I run tripod and open its address
    When I compare them on "@@run cp draft.txt answer.txt @@say Copied it"
    Then each of "Claude Code, pi, opencode" shows "Copied it", "uncommitted" and "Failed, exit 1"
    And the page is accessible
    When I follow up to "pi" with "@@run echo right > answer.txt @@say Mended"
    Then each of "pi" shows "Mended", "right" and "Passed"
    And each of "Claude Code, opencode" shows "Copied it", "Cost" and "Failed, exit 1"
    When I keep "pi"
    Then the page says "You kept pi's work: 1 file"
    And the project's file "answer.txt" says "right"
    And 2 worktrees are left
    When I have been told "Carrying on"
    Then the model's last request mentions "Mended"
    When I follow "Look, or discard"
    And I agree to "Discard all"
    Then 0 worktrees are left

  Scenario: Two models of one agent
    Given I am chatting with pi
    When I compare its models "scripted/large" and "scripted/small" on "@@say Hello"
    Then each of "scripted/large, scripted/small" shows "Hello", "It changed no file" and "None set"

  Scenario: A second opinion is a conversation under the first
    Given I am chatting with the real pi
    And the agent has written "a.txt" as "doubtful"
    When I press "Second opinion"
    And I press "Ask pi"
    Then a notice entry says "Working for"
    And the model's last request mentions "+doubtful"
    And the sidebar has this conversation nested under the other

  Scenario: Rounds work through a real agent's checklist
    Given I am chatting with the real pi
    And the model ticks off one item of three in each turn
    When I send "Do three things"
    Then a plan entry says "0 of 3 done"
    When I send "/rounds 2"
    Then a notice entry says "The rounds have stopped: they have run out."
    And a plan entry says "2 of 3 done"
    And a user entry says "Round 2 of 2, sent by Tripod"

  Scenario: The project's check runs between rounds
    Given the project has a bare remote
    And I am chatting with the real pi
    And the project's check changes a file and fails
    And the model ticks off one item of three in each turn
    When I send "Do three things"
    Then a plan entry says "0 of 3 done"
    When I send "/rounds 2"
    Then a notice entry says "The rounds have stopped: they have run out."
    And the last round's message took a failed check along

  Scenario: Notes are added without a turn, edited in the page, and shown as they were given
    Given I am chatting with pi
    When I send "/btw We use tabs"
    Then a notice entry says "Noted, as a decision: We use tabs"
    When I rewrite the first note as "We use spaces", and add "Ship on Friday"
    Then the page is accessible
    When I start a new chat
    And I have been told "Hello"
    Then what went with my message holds "We use spaces" and "Ship on Friday"

  @slow
  Scenario: A failed turn shows in its column, and Keep brings a commit that was made in a worktree
    Given the project is a repository with my identity, a hook and a staged file
    And I am chatting with the real pi
    When I compare them on "@@write a.txt one @@write b.txt two @@error 401"
    Then the column of "pi" is marked "Failed"
    When I reload the page
    Then the column of "pi" is marked "Failed"
    When I open the conversation of "pi"
    And I press "Review"
    And I commit only "b.txt" as "Made in the worktree"
    Then a tool entry says "exit 0"
    When I go back to the comparison
    And I keep "pi"
    Then the page says "You kept pi's work: 2 files"
    And the project's last commit says "Made in the worktree"
