Feature: Projects and their branches

  Scenario: The header follows the branch and its changes
    Given the project is a git repository on the branch "main"
    And I am chatting with pi
    Then the branch reads "Branch main, no changes"
    When I send "@@write new.txt hello @@hold pause"
    Then the branch reads "Branch main, 1 uncommitted change"
    When I switch to the branch "feature" elsewhere
    And the agent goes on
    Then the branch reads "Branch feature, 1 uncommitted change"
    When the page has stopped asking about the branch
    And I switch to the branch "other" elsewhere
    And I come back to the window
    Then the branch reads "Branch other, 1 uncommitted change"

  Scenario: With several agents, the chooser offers a folder picker and recent projects
    Given pi is installed
    And opencode is installed
    And there is a folder "work/shop" beside the project
    And I run tripod and open its address
    When I browse through "work, shop" and work there
    Then the page says "It will work in shop"
    And I can choose from "pi, opencode"
    When I start a new chat with pi
    Then the header says "shop"
    When I start a new chat
    And I pick the recent project "project"
    Then the page says "It will work in project"
    When I pick the recent project "shop"
    Then the page says "It will work in shop"

  Scenario: With one agent, an empty conversation offers them
    Given there is a folder "shop" beside the project
    And I am chatting with pi
    When I type the path of "nowhere" as the folder to work in
    Then the page says "There is no folder at"
    When I type the path of "shop" as the folder to work in
    Then the page says "What should pi do in shop?"
    When I pick the recent project "project"
    Then the page says "What should pi do in project?"
