Feature: pi's banner
  pi's adapter opens each session with a banner, sent as if pi had said it.

  Scenario: The banner is left out, but not the same words from the model
    Given I am chatting with pi
    When I have been told "pi v1.10.0"
    Then the transcript is:
      | user  | …          |
      | agent | pi v1.10.0 |

  Scenario: A banner that comes after my message is still left out, and is not an answer
    Given pi is installed
    And the agent sends its banner late
    And I run tripod and open its address
    When I send "@@silent"
    Then the transcript is:
      | user   | @@silent                                             |
      | notice | pi ended the turn without saying anything.…API key… |

  Scenario: A banner that comes early is shown
    Given pi is installed
    And the agent sends its banner early
    When I run tripod and open its address
    Then the agent says "pi v1.10.0"

  Scenario: The adapter's retries are interludes, and not an answer
    Given I am chatting with pi
    When I send "@@retry @@silent"
    Then an interlude entry says "Gave up retrying."
    And a notice entry says "without saying anything"
    And there is no agent entry
    And the Markdown export downloads, and holds "*(Gave up retrying.)*"
