Feature: The real agents
  Claude Code, pi and opencode at their tested versions, talking to the scripted model.

  Scenario Outline: A turn, tool calls, and remembering after a restart
    Given Tripod's virtualenv is active
    And I am chatting with the real <agent>
    And the project has the file "a.txt" with "one\ntwo\n"
    When I send "The password is tangerine. @@think Pondering @@say Noted, **thanks**."
    Then the conversation is idle
    And the transcript is:
      | user    | The password… |
      | thought | …Pondering    |
      | agent   | Noted, thanks. |
    And the header says "<agent>"
    And the header says "<model>"
    When I send "@@run env > seen; echo $((6 * 7)); exit $((1 + 2)) @@read a.txt @@edit a.txt two TWO @@say Edited."
    Then the agent says "Edited."
    And the tool call "env > seen" has failed
    And a tool entry says "exit 3"
    And the tool call "env > seen" unfolds to show "42"
    And the tool shows a diff from "two" to "TWO"
    And the project's file "seen" holds nothing of Tripod's
    And the conversation is idle
    When I restart Tripod and open its address
    And I have been told "Welcome back."
    Then the model's last request holds "tangerine" once
    And the model's last request holds its own "Noted"
    And an agent entry says "Noted"
    And a tool entry says "env > seen"
    And there is no notice entry

    Examples:
      | agent       | model          |
      | Claude Code | claude-opus    |
      | pi          | scripted/large |

    @slow
    Examples:
      | agent       | model          |
      | opencode    | Scripted/Large |

  Scenario Outline: A message during a turn, then Stop
    Given I am chatting with the real <agent>
    And the agent has paused after "First ", before "answer."
    When I send "Meanwhile @@say Second answer."
    Then the message "Meanwhile" is marked "<mark>"
    When the agent goes on
    Then the agent says "Second answer."
    And an agent entry says "<first>"
    And the model's last request holds "Meanwhile" once
    And the conversation is idle
    When I send "@@run sleep 307"
    And the command "sleep 307" is running
    And I send "Outstanding"
    And I press "Stop"
    Then a notice entry says "Stopped."
    And the command "sleep 307" has ended
    And I have been told "Still here."
    And <outstanding>

    Examples:
      | agent       | mark    | first         | outstanding                                       |
      | Claude Code | Steered | First         | the message "Outstanding" was given back          |
      | pi          | Queued  | First answer. | the message "Outstanding" was given back          |

    @slow
    Examples:
      | agent       | mark    | first         | outstanding                                       |
      | opencode    | Joins   | First answer. | the model's last request holds "Outstanding" once |

  Scenario Outline: A permission request
    Given the real <agent> is installed
    And the real <agent> asks before it acts
    And the project has the file "a.txt" with "one\ntwo\n"
    And I run tripod and open its address
    When I send "@@run echo made > b.txt @@read a.txt @@edit a.txt two TWO @@say Done."
    Then a question entry says "echo made > b.txt"
    When I press "<allow>"
    Then the question shows a diff from "two" to "TWO"
    When I reload the page
    And I press "<allow>"
    Then the agent says "Done."
    And the project's file "b.txt" says "made"
    And the project's file "a.txt" says "TWO"

    Examples:
      | agent       | allow      |
      | Claude Code | Yes        |

    @slow
    Examples:
      | agent       | allow      |
      | opencode    | Allow once |

  @slow
  Scenario Outline: A chosen model survives a restart, even before a turn has used it
    Given I am chatting with the real <agent>
    And I have been told "Before"
    When I choose "<choice>" for "Model"
    And I restart Tripod and open its address
    And I have been told "After"
    Then the model was last asked as "<model>"

    Examples:
      | agent       | choice         | model  |
      | Claude Code | Sonnet 5.6     | sonnet |
      | pi          | scripted/small | small  |
      | opencode    | Scripted/Small | small  |

  Scenario: opencode's own port is locked
    Given I am chatting with the real opencode
    Then the agent's own HTTP port wants a password

  Scenario: The demo needs no agent and no account
    When I run tripod demo and open its address
    Then the page says "the model is scripted"
    When I press "1 Streaming"
    Then the answer has a "table code" that says "prices.py"
    And the conversation is idle
    When I press "2 A tool call"
    Then the tool call "unittest" unfolds to show "40 != 45"
    And the conversation is idle
    When I press "3 A diff"
    Then the agent says "Both tests pass now."
    And the tool shows a diff from "return round(subtotal - discount_percent, 2)" to "return round(subtotal * (1 - discount_percent / 100), 2)"
    When I press "4 A queued message"
    Then an interlude entry says "Queued message (position 1)."
    And the agent says "Last, try a task on a branch."
    When I press "5 A task on a branch"
    Then the agent says "Both tests pass on this branch"
    And the tool call "unittest" unfolds to show "OK"
    When I press "Commit"
    And I have the agent draft the message, and commit
    Then the agent says "Take the discount off as a percentage"
    When I press "Push"
    Then the branch's shelf says "Pushed"
    And the demo left the project and my home alone

  Scenario Outline: The agent dies under its adapter
    Given I am chatting with the real <agent>
    And I have been told "Before"
    When the adapter's child is killed
    Then a notice entry says "<agent> has died"
    When I press "Retry"
    And I have been told "After"
    Then the model's last request holds "Before" once

    Examples:
      | agent       |
      | Claude Code |
      | pi          |
