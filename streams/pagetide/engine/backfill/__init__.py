"""Teaching a page its past from an archive, with no record, alert or notice.

Fetches can only be compared in order. So archived ones go to a second set of the page's records,
its *past*, while live ones go on as ever. At the end of the archive the past is joined to the page.
"""
