Feature: Working by keyboard

  Scenario: Moving between conversations and answering, by keys alone
    Given pi is installed
    And opencode is installed
    And I run tripod and open its address
    And I start a new chat with opencode
    And I send "Asker @@ask make clean @@say Done"
    And the conversation is waiting
    When I go elsewhere with the key "Alt+n"
    And I have been told "Second"
    And I go elsewhere with the key "Alt+j"
    Then the header says "Asker"
    When I go elsewhere with the key "Alt+k"
    Then the header says "Second"
    When I press the key "Alt+c"
    And I press the keys "ArrowDown, Alt+i"
    Then the message box has the focus
    When I go elsewhere with the key "Alt+a"
    And I press the key "Alt+q"
    Then "Allow once" has the focus
    When I press the key "Enter"
    Then the agent says "Done"
    And the message box has the focus

  Scenario: Keys scroll the transcript and reach the pickers
    Given I am chatting with Claude Code
    And I send "@@words 2000"
    And I see the end of the transcript, after "w1999"
    When I press the key "PageUp"
    Then there is a "Jump to the latest" button
    When I press the key "Alt+l"
    Then I see the end of the transcript, after "w1999"
    When I press the key "Alt+m"
    Then the picker "Model" has the focus
    When I press the keys "Escape, Alt+o"
    Then the picker "Mode" has the focus

  Scenario: Escape stops a turn, unless it was meant for something else
    Given I am chatting with Plain
    And the agent has paused after "Half", before " never"
    When I press the keys "Control+k, Escape, Alt+/, Escape, Alt+c, x, Escape, Alt+i"
    And I press "About this agent"
    And I press the key "Escape"
    And I hold Escape down to close the palette
    And I press Escape to end a composition
    And I type "?" and press AltGr with "n"
    Then the message box holds "?"
    And the page has not asked to stop or for a new chat
    When I press the key "Escape"
    Then the conversation is idle

  Scenario: On a Mac, Option is left for typing
    Given I use a Mac
    And I am chatting with Plain
    When I press the keys "Alt+c, Control+k"
    Then the message box has the focus
    When I press the key "Meta+k"
    Then the palette offers "New chat ⌃⌥N"
    When I press the keys "Escape, Control+Alt+c"
    Then the search box has the focus

  Scenario: The palette runs actions and finds conversations, by title or by what was said
    Given I am chatting with Plain
    And I have been told "Apples"
    And I have been told "A rare quince"
    And I start a new chat
    And the conversation is idle
    When I open the palette and type "stop"
    Then the page says "Nothing matches."
    When I press the key "Escape"
    And I open the palette and type "quince"
    And I go elsewhere with the key "Enter"
    Then the header says "Apples"
    When I open the palette and type "key short"
    And I press the key "Enter"
    Then the help sheet gives "Alt+N" for "New chat"
    And the help sheet gives "Alt+Enter" for "Hold for after this turn"
    When I press the key "Escape"
    Then the message box has the focus
    And "New chat, Send" each name one thing on the page
