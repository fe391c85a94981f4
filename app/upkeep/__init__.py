"""What a Tripod that runs all day does for the computer: keeping it awake, and its disk tidy."""
