"""The engine driven from files, with no broker."""
