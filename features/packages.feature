Feature: Tripod as a package

  Scenario: The wheel that is built from the sdist does the main job, far from the checkout
    Given Tripod is installed from its wheel, in an environment of its own
    And I am chatting with the real pi
    And the agent has written "a.txt" as "packaged"
    When I restart Tripod and open its address
    And I have been told "Back again"
    Then the model's last request holds "packaged" once
    And the wheel has one package, with the pins inside
