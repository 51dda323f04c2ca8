"""What the tests share: toy data, toy encoders, and ways to run the command."""
