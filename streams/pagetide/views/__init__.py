"""What people look at: the study report, and the dashboard with its query API."""
