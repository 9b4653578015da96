"""What users ask for: rules, their conditions, and feedback. They outrank the judge."""
