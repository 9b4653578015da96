"""The limits on input. Each stands well above what real pages need."""

MIB = 1024 * 1024

# The largest real pages we have measured are under 3 MiB.
MAX_BODY_BYTES = 16 * MIB
# JSON escapes can triple a body: two bytes of Cyrillic become the six of "\u0416".
MAX_MESSAGE_BYTES = 64 * MIB
# Common web servers refuse longer request lines.
MAX_URL_LENGTH = 8192
# For visitor ids, categories and content types.
MAX_LABEL_LENGTH = 2048
# A fetch's meta is copied to each of its records.
MAX_META_BYTES = 2048
# For the path of an element: feedback may give no longer one, and records cut it.
MAX_PATH_LENGTH = 16_384
# One message is one step of a batch, so it must stay a short one.
MAX_VISITS_PER_MESSAGE = 10_000
# A reject carries the original bytes up to this size, so that it fits any broker's defaults.
MAX_ORIGINAL_BYTES = 512 * 1024
# The largest real pages we have measured have about 10,000 elements.
MAX_ELEMENTS = 300_000
# Each block repeats the keys above it, or the link around it, so it can outgrow its body.
MAX_READ_CHARACTERS = 64_000_000
# A longer tag or key is cut in paths.
MAX_NAME_LENGTH = 1024
# The parser's time grows with tags times nesting. Browsers flatten all that is deeper than 512.
MAX_NESTING = 2048
# In the units of budget.py. Past the first a comparison is coarser, and past the second, which is
# for work that nothing can stand in for, the page is refused.
MAX_WORK = 4_500_000
MAX_NEEDED_WORK = 3_000_000
# Deeper XML is compared as lines of text.
MAX_XML_DEPTH = 200
# A PDF past one of these is compared as bytes.
MAX_PDF_PAGES = 1000
MAX_PDF_CHARACTERS = 2_000_000
MAX_PDF_CPU_S = 6
MAX_PDF_MEMORY = 1024 * MIB
# That of the sitemap protocol, for the unpacked file.
MAX_SITEMAP_BYTES = 50 * MIB
