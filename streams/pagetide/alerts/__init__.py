"""From judged edits to alerts: what they hold, how they are worded, and when they are sent."""
