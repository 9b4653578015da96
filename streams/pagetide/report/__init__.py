"""The three studies, repeated on the records of one deployment or folder."""
