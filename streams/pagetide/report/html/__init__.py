"""The figures as one HTML file."""
