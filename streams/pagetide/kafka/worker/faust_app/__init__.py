"""The Faust app, and every reach into Faust's internals."""
