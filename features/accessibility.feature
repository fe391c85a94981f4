Feature: Accessibility
  "Accessible" means that axe-core finds nothing serious and that nothing overflows the screen:
  in both themes, wide and at 375 px.

  Scenario: Before a conversation
    Given pi is installed
    And pi is uninstalled
    When I run tripod and open its address
    Then the page says "No agent is ready"
    And the page is accessible
    When pi is installed
    And opencode is installed
    Then I can choose from "pi, opencode"
    And the page is accessible

  Scenario: A busy conversation, a permission request, the palette and the help sheet
    Given I am chatting with opencode
    And the project has the file "a.py" with "old = 1  # one\n"
    When I send "@@think Hmm @@edit a.py old new @@say See:\n\n```python\ndef f(): return 'x'  # why\n```\n\n- Done @@hold pause @@ask make clean"
    Then the agent says "Done"
    And the page is accessible
    When the agent goes on
    Then the conversation is waiting
    And the page is accessible
    When I press "Commands"
    Then the page is accessible
    When I press the key "Alt+/"
    Then the page is accessible

  Scenario: A failure
    Given I am chatting with Plain
    When I send "@@words 900 @@crash"
    Then the conversation is failed
    And the page is accessible
