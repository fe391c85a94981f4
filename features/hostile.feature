Feature: Hostile text stays text

  Scenario: From an agent, from a file and from me
    Given I am chatting with Plain
    And the project has a file and a branch with hostile names
    When the agent says hostile things in every field that it has
    Then the page shows the hostile text, and nothing has run or been fetched
    When I reload the page
    Then the page shows the hostile text, and nothing has run or been fetched
    And so do the completions, the file, the search, the earlier prompts and the palette
    And so do the pages for handing over and forking
    And the exports and an uploaded web page are only downloaded
