"""Compares a reported time with two that the program has measured itself."""

# The program's clock and unitrace's may differ in their rates, and both sides round.
SLACK = 0.005


class Between:
    """Equal to any time from `least` to `most`. A stall of the machine widens it."""

    def __init__(self, least, most):
        self.least, self.most = least, most

    def __eq__(self, seconds):
        return (1 - SLACK) * self.least <= seconds <= (1 + SLACK) * self.most

    def __repr__(self):
        return f"between {self.least} and {self.most}"
