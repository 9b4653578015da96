"""The study report, the dashboard and the query API."""
