"""What an operator does to a deployment: replay, resend, repartition, and watch its lag."""
