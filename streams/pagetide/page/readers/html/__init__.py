"""The reader of HTML and XHTML: parsing, stripping what is not shown, and cutting into blocks."""
