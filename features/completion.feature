Feature: Completing commands and files

  Scenario: Commands come from the agent, even one that starts after I begin to type
    Given pi is installed
    And the agent is slow to start
    And I run tripod and open its address
    When I type "/cmp"
    Then the page says "No command matches."
    When the agent finishes starting
    Then I am offered "/compact, /autocompact"
    When I press the key "ArrowDown"
    And I press the key "Enter"
    Then the message box holds "/autocompact "
    And the transcript is empty
    When I replace my message with "/export"
    Then I am offered "/export"
    When I press the key "Enter"
    Then the agent was given "/export" once

  Scenario: Files are found fuzzily, new ones too, but not ignored ones
    Given the project has the file "src/basket.py" with ""
    And the project has the file "build/basket.py" with ""
    And the project has the file ".gitignore" with "build/"
    And I am chatting with pi
    When I type "Compare @bskt"
    Then I am offered "src/basket.py"
    When I press the key "Enter"
    And the project has the file "my notes/basket.md" with ""
    And I type "with @my"
    Then I am offered "my notes/, my notes/basket.md"
    When I press the key "Tab"
    Then I am offered "my notes/basket.md"
    When I pick the offer "my notes/basket.md"
    Then the message box holds "Compare @src/basket.py with @"my notes/basket.md" "
    And the message box has the focus
    And the transcript is empty

  Scenario: Accepting keeps my place, and Escape dismisses one word only
    Given the project has the file "basket.py" with ""
    And I am chatting with pi
    When I type "Read please"
    And I move the caret back over " please"
    And I go on typing " @bas"
    Then I am offered "basket.py"
    When I press the key "Enter"
    And I go on typing "now, "
    Then the message box holds "Read @basket.py now, please"
    When I replace my message with "@b"
    Then I am offered "basket.py"
    When I press the key "Escape"
    And I go on typing "as"
    Then nothing is offered
    When I go on typing " @bas"
    Then I am offered "basket.py"

  Scenario: An email address and a shell command are left alone
    Given the project has the file "basket.py" with ""
    And I am chatting with pi
    When I type "Write to me@bas"
    Then nothing is offered
    When I replace my message with "!npm install @bas"
    Then nothing is offered
    When I replace my message with "See /ex"
    Then nothing is offered

  Scenario: The list takes only the keys that are aimed at the message box
    Given the project has the file "basket.py" with ""
    And I am chatting with pi
    When I type "@bas"
    Then I am offered "basket.py"
    When I confirm a composed character with Enter
    And I search for "nothing"
    And I press the key "Enter"
    Then the message box holds "@bas"
    And the transcript is empty

  Scenario: Enter on outdated results inserts nothing and sends nothing
    Given the project has the file "basket.py" with ""
    And the project has the file "bank.py" with ""
    And I am chatting with pi
    When I type "@ba"
    Then I am offered "bank.py, basket.py"
    When completions are slow to come
    And I go on typing "s"
    And I press the key "Enter"
    Then the message box holds "@bas"
    When the completions come
    Then I am offered "basket.py"
    And the transcript is empty
