Feature: Talking to an agent
  Words that start with @@ script the reply: "@@say Hi" makes the agent say "Hi".

  Scenario Outline: Thoughts and text stream as Markdown
    Given I am chatting with <agent>
    When I send "@@think Let me see @@say It is **bold** @@hold pause @@say  and whole."
    Then the answer has a "strong" that says "bold"
    And the conversation is working
    When the agent goes on
    Then the conversation is idle
    And the transcript is:
      | user    | @@think…              |
      | thought | Thought Let me see    |
      | agent   | It is bold and whole. |
    And the message box has the focus

    Examples:
      | agent       |
      | Claude Code |
      | pi          |
      | opencode    |
      | Plain       |

  Scenario: What an agent writes stays text
    Given I am chatting with Plain
    When I send "@@say <b hx-get=/health>Vec<T></b> ![chart](http://example.com/a.png) [x](javascript:alert(1))"
    Then the agent says "<b hx-get=/health>Vec<T></b> Image: chart [x](javascript:alert(1))"

  Scenario: Text sent while the agent starts arrives once, in order
    Given pi is installed
    And the agent is slow to start
    And I run tripod and open its address
    When I send "@@say One"
    And I send "@@say Two"
    And I reload the page
    Then the message "One" is marked "Waiting for pi"
    When the agent finishes starting
    Then the agent says "Two"
    And an agent entry says "One"
    And the agent was given "One" once
    And the agent was given "Two" once

  Scenario: A repeated POST sends nothing twice
    Given I am chatting with opencode
    And I have been told "Only once"
    When my last message is posted a second time
    And I have been told "Next"
    Then the agent was given "Only once" once
    And a user entry says "Only once"

  Scenario: A message whose receipt was lost comes back, and still arrives only once
    Given I am chatting with Plain
    When I send "@@say Only once" and the receipt is lost
    Then the message box holds "@@say Only once"
    When I press "Send"
    And I have been told "Next"
    Then the agent was given "Only once" once

  Scenario Outline: A tool call is one row with a live status
    Given I am chatting with <agent>
    When I send "@@run echo hello @@run sleep 300"
    Then the tool call "echo hello" has completed
    And the tool call "echo hello" unfolds to show "hello"
    And the tool call "sleep 300" is running

    Examples:
      | agent       |
      | Claude Code |
      | pi          |
      | opencode    |
      | Plain       |

  Scenario: Conversations run side by side, and go on when the tab closes
    Given I am chatting with pi
    And the agent has paused after "First", before " chat"
    When I start a new chat
    And I have been told "Second chat"
    Then 2 agent processes are running
    And the sidebar lists:
      | pi | Second chat | Idle    |
      | pi | First       | Working |
    When I close the tab
    And the agent goes on
    And I open the printed address
    Then the sidebar lists:
      | pi | Second chat | Idle         |
      | pi | First       | unread       |
    When I follow "First"
    Then the agent says "First chat"

  Scenario: Searching finds a conversation by what was said in it
    Given I am chatting with Plain
    And I have been told "Apples"
    And I have been told "a foo-bar "baz""
    And I start a new chat
    And I have been told "Pears"
    When I search for "foo-bar "b"
    Then the sidebar lists:
      | Plain | Apples |
