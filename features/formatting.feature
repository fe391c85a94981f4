Feature: What models write

  Scenario: Maths, diagrams and images are drawn while the answer grows, and stay when it ends
    Given the project has the picture "chart.png"
    And I am chatting with Plain
    And I have been told "It costs $5, or $10"
    Then no library or font has been fetched
    When the agent writes a bit of everything, and pauses
    Then all of it is drawn
    When I open the fold "More"
    And the agent goes on
    Then the conversation is idle
    And all of it is drawn
    And the transcript shows "hidden body"
    And the page is accessible
    And copying the formula's paragraph gives "Half is $\frac{1}{2}$ of it."
    When I press "Footnote 1"
    Then the button "Back from footnote 1" has the focus

  Scenario: What cannot be drawn shows its source
    Given I am chatting with Plain
    When I send "@@say $\frac{1$ and $\href{/health}{x}$ and $\eqref{eq:main}$ ![Gone](gone.png)\n\n```mermaid\ngraph TD; A--\n```"
    Then the diagram shows its source and why
    And no formula is drawn, and the first reads "$\frac{1$"

  Scenario: Only the project's images are served, and none can run a script
    Given the project has a link "out.png" to a file outside it
    And I am chatting with Plain
    Then an SVG of the project that is opened as a page runs no script
    And these are refused as images: "out.png, ../out.png, notes.txt, missing.png"

  @slow
  Scenario Outline: A comment on a line that has been undone is outdated, and can be removed
    Given the project is a git repository on the branch "work"
    And I am chatting with the real pi
    And the agent has written "a.txt" as "alpha"
    When I open the <pane> and comment "Too Greek" on "alpha"
    And I press the key "Escape"
    And I undo the turn, and open the <pane> again
    Then my comment "Too Greek" is shown as outdated
    And the page is accessible
    When I press "Remove comment"
    Then there is no "Send 1 comment" button

    Examples:
      | pane         |
      | review       |
      | turn-review  |
      | changes      |
      | turn-changes |
