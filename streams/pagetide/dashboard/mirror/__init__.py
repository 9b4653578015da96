"""The dashboard's copy of the output records, and keeping it up to date."""
