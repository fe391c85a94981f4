Feature: The agents' own stores
  Work begun or continued in a terminal is found, and never shows twice.

  @slow
  Scenario Outline: A session goes from the terminal to Tripod, and back, and back
    Given the real <agent> is installed
    And I have said "Begun outside @@say First" to <agent> in a terminal
    When I run tripod through a link to the project and open its address
    And I open the conversation stored by <agent>
    Then the agent says "First"
    When I have been told "Second"
    And I use the offered command to say "Outside again @@say Third" to <agent> in a terminal
    And I reload the page
    Then the agent says "Third"
    When I have been told "Fourth"
    Then the transcript is:
      | user  | …Begun outside… |
      | agent | First           |
      | user  | @@say Second    |
      | agent | Second          |
      | user  | …Outside again… |
      | agent | Third           |
      | user  | @@say Fourth    |
      | agent | Fourth          |
    And the model's last request holds "Outside again" once
    And the sidebar comes to hold 1 conversations stored by <agent>

    Examples:
      | agent       |
      | Claude Code |
      | pi          |
      | opencode    |

  Scenario: All of pi's 120 sessions show
    Given the real pi is installed
    And I have said "Hello" to pi in a terminal
    And pi has 120 such sessions
    When I run tripod and open its address
    Then the list of stored sessions says "pi: 120 in this project"
    And the sidebar comes to hold 120 conversations stored by pi

  Scenario: An agent that fails is named, differs from an empty one, and hides nothing of the others
    Given Claude Code is installed
    And pi is installed
    And pi has a stored session in which I said "Old work"
    And opencode is installed
    And the agent crashes as it starts
    When I run tripod and open its address
    Then the page says "opencode could not list its sessions. It exited with status 1. fake agent: cannot start"
    And the list of stored sessions says "Claude Code: none in this project"
    And the sidebar comes to hold 1 conversations stored by pi

  Scenario: Turns taken elsewhere are added when the agent wakes, and Tripod's richer record stays
    Given I am chatting with pi
    And I send "@@think Private thought @@say Mine"
    And the agent says "Mine"
    And the conversation is idle
    When I stop Tripod
    And the session is continued elsewhere with "Elsewhere"
    And I run tripod and open its address
    And I have been told "Back"
    Then the transcript is:
      | user    | …                   |
      | thought | …Private thought    |
      | agent   | Mine                |
      | user    | Elsewhere           |
      | agent   | Answer to Elsewhere |
      | user    | @@say Back          |
      | agent   | Back                |

  Scenario: Importing everything can be cancelled, and makes it searchable
    Given Claude Code is installed
    And Claude Code has a stored session in which I said "walnuts"
    And pi is installed
    And pi has a stored session in which I said "almonds"
    And the agent is slow to start
    And I run tripod and open its address
    When I import all stored sessions
    And the list of stored sessions says "Importing: 1 of 2"
    And I press "Cancel import"
    Then the list of stored sessions says "Import cancelled: 1 of 2 loaded."
    And 0 agent processes are running
    When the agent finishes starting
    And I import all stored sessions
    Then the list of stored sessions says "Import finished: 1 of 1 loaded."
    When I search for "Answer to almonds"
    Then the page says "Answer to almonds"

  Scenario: A turn taken elsewhere is picked up before an awake agent gets the next message
    Given I am chatting with pi
    And I have been told "First"
    When the session is continued elsewhere with "walnuts"
    And the agent has been quiet for a while
    And I have been told "Last"
    Then the transcript is:
      | user  | @@say First       |
      | agent | First             |
      | user  | walnuts           |
      | agent | Answer to walnuts |
      | user  | @@say Last        |
      | agent | Last              |

  @slow
  Scenario: A rewind in the terminal and a compaction each have a row
    Given I am chatting with the real Claude Code
    And I have been told "First"
    And I have been told "Second"
    When I rewind Claude Code by a turn in a terminal and say "@@say Instead"
    And I send "/compact"
    Then the transcript is:
      | user       | @@say First                                                 |
      | agent      | First                                                       |
      | user       | @@say Second Abandoned. The model does not have this turn.  |
      | agent      | Second                                                      |
      | rewind     | Rewound outside Tripod. The model no longer has 1 turn…     |
      | user       | @@say Instead                                               |
      | agent      | Instead                                                     |
      | user       | /compact                                                    |
      | compaction | Compacted. The model now has a summary in place of earlier… |
    And the page is accessible
