Feature: Writing a message

  Scenario: The keys, and drafts
    Given I am chatting with Plain
    And I have been told "First chat"
    When I press the key "ArrowUp"
    Then the message box holds "@@say First chat"
    When I press the key "Shift+Enter"
    And I confirm a composed word with Enter
    And I reload the page
    Then the message box holds "@@say First chat\n日本"
    When I start a new chat
    Then the message box holds ""
    When I follow "First chat"
    Then the message box holds "@@say First chat\n日本"
    And the agent was never given "日本"

  Scenario Outline: A /word that the agent would swallow or hang on is caught first
    Given I am chatting with <agent>
    And I have been told "Hello"
    When I send "/mcp please"
    Then the page says "/mcp works only in <agent>'s own terminal."
    And the message box holds "/mcp please"
    And the agent was never given "/mcp"

    Examples:
      | agent    |
      | pi       |
      | opencode |

  Scenario: It is caught too when it is sent before the agent has listed its commands
    Given opencode is installed
    And the agent is slow to start
    And I run tripod and open its address
    When I send "/nope"
    And the agent finishes starting
    Then the message "/nope" is marked "lists no command /nope"
    And the agent was never given "/nope"

  Scenario: A !command runs in the project, and goes to the agent once, with the next message
    Given I am chatting with pi
    And the project has the file "a.txt" with "from the project"
    When I send "!cat a.txt >&2; exit 4"
    And my last message is posted a second time
    Then the transcript is:
      | tool | You ran cat a.txt…exit 4…from the project |
    When I restart Tripod and open its address
    And I have been told "Seen"
    Then the agent's last prompt mentions "from the project"
    And the agent's last prompt mentions "status 4"
    When I have been told "Again"
    Then the agent's last prompt does not mention "from the project"

  Scenario: A !command streams and can be stopped, and what it leaves running is listed
    Given I am chatting with Plain
    When I send "!echo $((6 * 7)); sleep 310"
    Then the transcript shows "42"
    When I press "Stop"
    Then the tool call "sleep 310" has stopped
    And the command "sleep 310" has ended
    When I send "!sleep 311 &"
    Then "sleep 311" is listed as still running

  Scenario: Stop spares a !command while there is a turn to stop, and a Markdown image is no command
    Given I am chatting with Plain
    And I send "!until [ -e go ]; do sleep 0.05; done"
    And I send "![a chart](chart.png) @@say Busy @@hold never"
    And the agent says "Busy"
    When I press "Stop"
    And the conversation is idle
    And the project has the file "go" with "now"
    Then the tool call "until" has completed

  Scenario: A running command's output is followed from the first chunk, and all of it can be read
    Given I am chatting with Plain
    When I send "!seq 3000; until [ -e go ]; do sleep 0.05; done; seq 5001 8000"
    Then the live output is scrolled to "3000"
    And the transcript does not show "1500"
    When I unfold "Show all the output so far"
    Then the transcript shows "1500"
    When the project has the file "go" with "now"
    Then the transcript shows "6500"
