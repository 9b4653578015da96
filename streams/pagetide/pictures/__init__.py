"""Screenshots of rendered pages: keeping them, finding elements on them, and marking a change."""
