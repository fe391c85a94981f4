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

  Scenario: Long names, a busy conversation, a permission request, the palette and the help sheet
    Given I am in a project with long names, beside a task on a branch
    When I send "@@think Hmm @@edit packages/checkout/src/components/summary/totals.py old new @@say See:\n\n```python\ndef f(): return 'x'  # why\n```\n\n- Done @@hold pause @@ask make clean"
    Then the agent says "Done"
    And the page is accessible
    When the agent goes on
    Then the conversation is waiting
    And the page is accessible
    And the sidebar shows all of "Needs your answer"
    When I press "Commands"
    Then the page is accessible
    When I press the key "Alt+/"
    Then the page is accessible
    When I press the key "Escape"
    And I tab on from this conversation's row
    And I press the keys "Enter, Escape"
    Then "Actions" has the focus
    When I use a phone
    Then the title has 50% of the window's width
    And the note under the message box fits on one line
    And each row that names "totals.py" shows that name
    When I press "Reject"
    Then the message box has the focus
    And the list of changes does not break "summary/" or "totals.py"
    When I tab out of the approvals to a control under them
    Then the approvals have closed
    When I open the task, and its "Merge" dialog by keyboard
    And I press the key "Escape"
    Then "Merge" has the focus
    When I open a new chat in another project
    Then nothing is wider than the screen

  Scenario: A failure
    Given I am chatting with Plain
    When I send "@@error 429"
    And I press "Retry"
    Then the message box has the focus
    When the conversation is idle
    And I send "@@words 900 @@crash"
    Then the conversation is failed
    And the page is accessible
