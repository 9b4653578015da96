"""The dashboard and its query API, served from a copy of the output records."""
