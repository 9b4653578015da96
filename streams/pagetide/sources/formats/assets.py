"""Telling pages from the images, scripts, styles and downloads around them."""

import re

_ASSET_PATH = re.compile(
    r"""(?: \.(?: a?png | jpe?g | jxl | gif | webp | avif | heic | bmp | tiff? | ico | cur | svgz?
                | css | less | scss | [cm]?js | map | wasm | webmanifest | swf | axd | htc
                | woff2? | ttf | otf | eot
                | mp[34] | m4[asv] | m3u8 | mpd | ts | og[agv] | opus | wav | flac | aac | webm
                | avi | mov | mkv | flv | wmv | mpe?g | vtt
                | pdf | docx? | xlsx? | pptx? | od[pst] | epub | ps | eps
                | zip | t?gz | bz2 | xz | zst | 7z | rar | tar | jar | war | gem | whl | deb | rpm
                | exe | msi | dmg | pkg | apk | iso | bin )
          | /robots\.txt | /_next/image ) $""",
    re.IGNORECASE | re.VERBOSE,
)
_HTML = re.compile(r"\s*(?:text/html|application/xhtml)", re.IGNORECASE)
_ASSET_TYPE = re.compile(
    r"\s*(?:(?:image|audio|video|font|model)/|text/(?:css|vtt)|\w+/(?:x-)?(?:java|ecma|j)script"
    r"|application/(?![^;]*(?:json|xml|html|yaml|toml)\b))",
    re.IGNORECASE,
)


def is_asset(url: str, content_type: str | None = None) -> bool:
    """By the media type where that settles it, and else by the path.

    >>> is_asset("/app.js?v=2"), is_asset("/wiki/Node.js", "text/html"), is_asset("/a", "image/png")
    (True, False, True)
    """
    if content_type and _HTML.match(content_type):
        return False
    if content_type and _ASSET_TYPE.match(content_type):
        return True
    path = url.partition("?")[0].partition("#")[0].partition(";")[0]
    is_bare_host = "://" in path and path.count("/") == 2
    return not is_bare_host and _ASSET_PATH.search(path[-16:]) is not None
