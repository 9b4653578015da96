"""Word lists. They are weak evidence, which lets a page be learned sooner: none mutes an edit to
text that has stood still, and what they mute is told after all if it stays."""

import re

# What sites count about themselves, as stems.
COUNTED = re.compile(
    r"\b(?:(?:page ?)?view(?:s|ed|ers|ing)|view\b|likes?\b|comment|replies|shares\b|follower"
    r"|subscribers|visitors?\b|visits\b|guests? (?:and|online)|hits\b|reads\b|readers|watching"
    r"|online\b|stars\b|forks\b|(?:up)?votes?\b|downloads|reviews\b|ratings?\b|counter\b"
    r"|found this|queries|took\b|elapsed"
    r"|kommentar|aufrufe|besucher|stimmen|bewertung|gelesen|vues\b|visiteurs|avis\b"
    r"|visitas|vistas|comentari|votos\b|visualiza|visualizzazioni|voti\b|weergaven|bekeken"
    r"|reacties|wyświetle|komentar|odsłon|zhlédnutí|visningar|görüntülen|lượt xem|dilihat"
    r"|просмотр|коммент|перегляд|مشاهد|조회"
    r"|katsottu|katseluker|luettu|visninger|besökare|megtekint|vizualiz|zobrazen|návštěv|προβολ"
    r"|צפיות|بازدید|व्यूज|голос|посетител|ulasan|yorum|bình luận|댓글)"
    r"|[浏瀏][览覽]|[阅閱][读讀]|[访訪][问問]|[评評][论論]|点赞|人[气氣]|閲覧|いいね|コメント|เข้าชม",
    re.IGNORECASE,
)
PRICE = re.compile(
    r"[$€£¥₹₩₽￥] ?\d|\d ?(?:[$€£¥₹₩₽元円원]|(?:USD|EUR|GBP|CHF|kr|zł)\b)"
    r"|\b(?:USD|EUR|GBP|CHF) ?\d",
    re.IGNORECASE,
)
RANKED = re.compile("score|rank|relevan|weight|popular", re.IGNORECASE)

# What a page calls its own date.
REVISED = re.compile(
    r"updat|modif|revis|generat|publish|built|\bas of\b|timestamp|aktuali|\bstand\b|à jour"
    r"|ac?tualiz|aggiorn|bijgewerkt|uppdater|oppdater|opdater|päivit|güncel"
    r"|обновл|оновл|更新|업데이트",
    re.IGNORECASE,
)
COOKIES = re.compile("cookie|çerez|куки|クッキー|쿠키|eväste|kakor", re.IGNORECASE)
CHALLENGE = re.compile("captcha|turnstile|challenge")

# A page that says one of these in place of its content will be back, however long that takes.
MAINTENANCE = re.compile(
    r"(?:down for|under|undergoing|performing|planned|scheduled|routine) (?:\w+ )?maintenance"
    r"|maintenance(?: mode| in progress| work)"
    r"|(?:be|check|come) (?:right )?back (?:soon|shortly|online)"
    r"|we(?:.ll| will) be (?:right )?back|(?:site )?en (?:cours de )?maintenance"
    r"|wartungs(?:arbeiten|modus)|(?:en|em|in) (?:mantenimiento|manutenção|manutenzione)"
    r"|(?:wegens|in) onderhoud|przerwa techniczna|технические работы|[系网網][统統站][维維][护護]"
    r"|メンテナンス中|점검 ?중",
    re.IGNORECASE,
)
# A page whose heading says one of these is no version of the page that was asked for.
REFUSAL = re.compile(
    r"just a moment|attention required|access (?:to this page (?:has been |is )?)?denied"
    r"|are you (?:a )?(?:robot|human)|verify(?:ing)? (?:that )?you are (?:a )?human|robot check"
    r"|checking (?:your browser|if the site)|security check(?:point)?|captcha"
    r"|pardon our interruption"
    r"|(?:request|you have been|you've been) (?:was )?(?:blocked|rejected)|request unsuccessful"
    r"|unusual (?:traffic|activity)|too many requests|rate limit(?:ed| exceeded)"
    r"|\b(?:40[0-9]|429|50[0-4])\b ?[-:|]? ?(?:error|forbidden|not found|unauthorized|bad|service"
    r"|internal|gateway)|error:? (?:4|5)\d\d\b|internal server error|bad gateway|gateway time-?out"
    r"|service (?:is )?(?:temporarily )?unavailable|(?:site|page) (?:is )?temporarily unavailable"
    r"|something went wrong|(?:application|database|server) error|error establishing a database"
    r"|page not found|page (?:isn.t|is not) available|before you continue"
    r"|zugriff verweigert|seite nicht gefunden|accès refusé|page introuvable|acceso denegado"
    r"|página no encontrada|доступ запрещ|访问被拒绝|拒絕存取|安全验证|アクセスが拒否"
    rf"|(?:site )?(?:{MAINTENANCE.pattern})",
    re.IGNORECASE,
)
# These say so only where they have taken the place of the page's own text.
INTERRUPTION = re.compile(
    REFUSAL.pattern + r"|(?:enable|turn on|requires?) (?:javascript|cookies)|we use cookies"
    r"|we value your privacy|accept (?:all|cookies)|your privacy choices|alle akzeptieren"
    r"|tout accepter|aceptar todo|(?:sign|log) in to continue"
    r"|an? (?:unexpected )?error (?:has )?occurred"
    r"|try again later|you (?:should be|will be|are being) redirected"
    r"|^(?:loading|redirecting|please wait|chargement(?: en cours)?|cargando|wird geladen)\W*$",
    re.IGNORECASE,
)
