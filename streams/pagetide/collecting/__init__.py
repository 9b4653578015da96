"""What a script on the pages themselves talks to: it sends visits, and asks what is new."""
