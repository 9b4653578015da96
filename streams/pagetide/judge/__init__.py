"""Whether an edit matters: its statistics, its evidence, and the decision."""
