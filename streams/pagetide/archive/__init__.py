"""The WARC files of `--archive`: each changed response, in a folder for its page."""
