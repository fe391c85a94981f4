Feature: Reading what an agent does

  Scenario: Markdown, and copying a block or the whole message
    Given I am chatting with Plain
    When I send "@@say - [x] done\n\n| a |\n|--:|\n| 1 |\n\n```python\nimport os\n```"
    Then the answer has a "li:has(:checked)" that says "done"
    And the answer has a "td" that says "1"
    And the answer has a "pre .k" that says "import"
    And the conversation is idle
    And the page is accessible
    When I press "Copy code"
    Then the clipboard holds "import os\n"
    When I press "Copy as Markdown"
    Then the clipboard holds "- [x] done\n\n| a |\n|--:|\n| 1 |\n\n```python\nimport os\n```"

  Scenario: A growing message is always its text so far, and what is drawn already is left alone
    Given I am chatting with Plain
    Then Markdown that arrives a few letters at a time is drawn right at every step

  Scenario: A thought shows while it grows, and then folds
    Given I am chatting with Plain
    When I send "@@think Let me\nsee @@hold pause @@say Done"
    Then the transcript shows "Thinking Let me see"
    When the agent goes on
    Then the transcript shows "Thought Done"
    When I unfold "Thought"
    Then the transcript shows "Thought Let me see"

  @slow
  Scenario Outline: Tool calls look alike from every real agent
    Given I am chatting with the real <agent>
    And the project has the file "a.txt" with "1\n2\n3\n4\n5\n6\n7\nold\n"
    And the project has the file "b.txt" with "before\n"
    And the project has the picture "c.png"
    When I send "@@read a.txt @@read b.txt @@say Looked"
    Then the agent says "Looked"
    And the transcript shows "2 reads"
    And 0 tool rows are in view
    When I unfold "2 reads"
    Then 2 tool rows are in view
    When I open "a.txt" from its tool row
    Then the page says "old"
    When I send "@@edit a.txt old new @@write b.txt after\n @@say Changed"
    Then the agent says "Changed"
    And the added line "new" is line 8
    And the tool shows a diff from "before" to "after"
    When I send "@@read c.png @@run printf '\033[31mr%s\033[0m\n' ed; seq 1500 @@say Ran"
    Then the agent says "Ran"
    And the tool entry shows a picture
    When I unfold "seq 1500"
    Then the output shows "red" in colour
    And the transcript does not show "700"
    When I unfold "Show all the output"
    Then the transcript shows "700"
    When I send "@@run (sleep 308 >/dev/null 2>&1 &) @@say Started"
    Then "sleep 308" is listed as still running
    When I press "End process"
    Then the command "sleep 308" has ended
    And nothing is listed as still running

    Examples:
      | agent       |
      | Claude Code |
      | pi          |
      | opencode    |

  Scenario Outline: Output is live where the agent streams it
    Given I am chatting with the real <agent>
    When I send "@@run echo $((6 * 7)); sleep 300"
    Then the transcript shows "42"
    And the tool call "sleep 300" is running

    Examples:
      | agent    |
      | pi       |

    @slow
    Examples:
      | agent    |
      | opencode |

  Scenario: A timer ticks through a queued message, stops with the process, and is never revived
    Given I am chatting with pi
    When I send "@@run sleep 300"
    And I send "Meanwhile"
    And an interlude entry says "Queued message"
    Then 1 timers are ticking
    When the agent's process is killed
    Then the tool call "sleep 300" has stopped
    When I send "@@say Again @@hold pause"
    Then the agent says "Again"
    And 0 timers are ticking

  Scenario: A long diff starts shortened
    Given I am chatting with pi
    When I send "@@write a.txt 1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n13\n14\n15\n16\nlast"
    And I unfold "Show 5 more lines"
    Then the added line "last" is line 17

  Scenario: A picture in an answer shows
    Given I am chatting with Plain
    When the agent sends a picture
    Then the agent entry shows a picture

  Scenario Outline: A to-do list is one live checklist
    Given I am chatting with the real <agent>
    When <agent> plans to "Read" and "Write"
    Then a plan entry says "0 of 2 done"
    And the conversation is idle
    When <agent> finishes "Read" but not "Write"
    Then the transcript is:
      | user  | …                          |
      | agent | Planned                    |
      | user  | …                          |
      | plan  | Plan 1 of 2 done Read Write |
      | agent | Ticked                     |

    Examples:
      | agent       |
      | Claude Code |

    @slow
    Examples:
      | agent       |
      | opencode    |

  Scenario: A subagent's calls and questions nest under it, and end with the process
    Given the real Claude Code is installed
    And the real Claude Code asks before it acts
    And I run tripod and open its address
    When the agent starts the subagent "Scout" to "@@hold start @@run touch made @@hold never"
    Then the tool call "Scout" is running
    When the agent goes on from "start"
    Then under "Scout" a question entry says "Subagent “Scout” asks"
    When I press "Yes"
    And I reload the page
    Then under "Scout" a tool entry says "touch made"
    When the agent's process is killed
    Then the tool call "Scout" has stopped
    And 0 timers are ticking

  Scenario: Context use shows once reported, with a warning near the limit
    Given I am chatting with Plain
    Then the page does not say "Context"
    When the agent reports 50000 of 200000 tokens
    Then the page says "50k / 200k"
    And there is no "Compact" button
    When the agent reports 90000 of 100000 tokens
    Then the page says "90k / 100k"
    And the page says "The context is nearly full"

  Scenario: opencode compacts with a command that it does not list, and says what plan mode allows
    Given I am chatting with the real opencode
    And I have been told "Hello"
    Then the page says "$0.00"
    When I press "Compact"
    Then the message "/compact" has no mark
    And the conversation is idle
    When I choose "plan" for "Session Mode"
    Then the page says "still runs commands"

  Scenario: Allowing all edits shows as the mode that it really is
    Given the real Claude Code is installed
    And the real Claude Code asks before it acts
    And the project has the file "a.txt" with "before\n"
    And I run tripod and open its address
    When I send "@@read a.txt @@write a.txt after\n @@say Written"
    Then the question shows a diff from "before" to "after"
    And "Mode" shows "Manual"
    When I press "Yes, allow all edits during this session"
    Then "Mode" shows "Accept edits"

  Scenario: An agent does not sleep while something that it started runs
    Given agents sleep after 1 seconds
    And the real pi is installed
    And I run tripod and open its address
    When I send "@@run (sleep 309 >/dev/null 2>&1 &) @@say Started"
    Then "sleep 309" is listed as still running
    When I start a new chat
    Then the conversation is asleep
    And the command "sleep 309" is running
    When I follow "Started"
    And I press "End process"
    Then the conversation is asleep
