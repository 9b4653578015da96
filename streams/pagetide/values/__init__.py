"""Values in text: numbers, dates, times, ages and addresses, and how two of them differ."""
