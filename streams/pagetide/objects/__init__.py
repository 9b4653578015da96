"""Objects in a folder, or in a bucket of S3's or of its like."""
