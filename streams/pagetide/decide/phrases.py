"""How pages spell times, counts, prices and refusals, in the web's most used languages."""

import re

MONTHS = [
    "jan january januar janvier janv enero ene gennaio gen janeiro januari jänner",
    "feb february februar février févr febrero febbraio fevereiro fev februari",
    "mar march märz mär mars marzo março maart mrt",
    "apr april avril avr abril abr aprile",
    "may mai mayo maggio mag maio mei",
    "jun june juni juin junio giugno giu junho",
    "jul july juli juillet juil julio luglio lug julho",
    "aug august août agosto augustus",
    "sep sept september septembre septiembre settembre setembro",
    "oct october oktober okt octobre octubre ottobre ott outubro",
    "nov november novembre noviembre novembro",
    "dec december dezember dez décembre déc diciembre dic dicembre dezembro",
]
MONTH_NUMBERS = {name: n for n, names in enumerate(MONTHS, 1) for name in names.split()}
_MONTH = rf"(?:{'|'.join(sorted(MONTH_NUMBERS, key=len, reverse=True))})\b\.?"
_WEEKDAY = (
    r"(?:\b(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?"
    r"|(?:mon|diens|donners|frei|sams|sonn)tag|mittwoch|(?:lun|mar|mercre|jeu|vendre|same)di"
    r"|dimanche|lunes|martes|miércoles|jueves|viernes|s[áa]ba[dt]o|domingo|domenica"
    r"|(?:lune|marte|mercole|giove|vener)dì|\w{5,7}-feira|\w{2,6}dag)\b\.?,? )?"
)
_DAY = r"\d{1,2}(?:st|nd|rd|th|er|\.)?"
_DATE = (
    rf"{_WEEKDAY}(?:\b\d{{4}}[-/.]\d\d?[-/.]\d\d?|\b\d\d?[-/.]\d\d?[-/.]\d\d(?:\d\d)?\b"
    rf"|\b{_DAY}[ -](?:de |of )?{_MONTH}(?:,?[ -](?:de )?\d{{4}})?"
    rf"|\b{_MONTH} {_DAY}\b(?:,? \d{{4}})?)"
    r"|(?:\d{4} ?[年년] ?)?\d\d? ?[月월] ?\d\d? ?[日일]"
    r"(?: ?[(（]?(?:星期|周|週)?[一二三四五六日月火水木金土天][)）]?)?"
)
_TIME = r"(?<![\d:])\d\d?[:时時]\d\d(?:[:分](?:\d\d)?)?(?:\.\d+)?(?: ?[ap]\.?m\b\.?)?(?!\d)"

# The seconds in each unit, longest spellings first.
UNITS = {
    r"ms\b|millis\w+": 0.001,
    r"se[ckg]\w*|s\b|秒": 1,
    r"months?\b|mo\b|monat\w*|mois|mes\w*|[个個ヶか]月": 2_592_000,
    r"min\w*|m\b|分[钟鐘]?|분": 60,
    r"hours?\b|hrs?\b|h\b|stunden?|std|heures?|horas?|or[ae]\b|uur|小[时時]|時間|시간": 3600,
    r"days?\b|d\b|tag\w*|jours?|d[ií]as?|giorn[oi]|dag(?:en)?|天|日|일": 86_400,
    r"weeks?\b|w\b|wochen?|semaines?|semanas?|settiman[ae]|[周週]間?": 604_800,
    r"years?\b|y\b|jahr\w*|ans?\b|añ?os?|anos?|ann[oi]|年": 31_536_000,
}
_UNIT = f"(?:{'|'.join(UNITS)})"
_DURATION = rf"(?:\d+(?:\.\d+)? ?{_UNIT}\.?(?:,? (?:and )?(?=\d))?)+"
_SOME = r"\b(?:an?|one|a few|eine[mr]|une?|una|uma?) \w+"
_NAMED_DAY = (
    r"\b(?:just now|yesterday|today|gerade eben|gestern|heute|hier|aujourd.hui|ayer|hoy)\b"
    r"|刚刚|剛剛|昨[天日]|今[天日]"
)
_RELATIVE = (
    rf"(?:(?:about|over|almost|less than) )?(?:{_DURATION}|{_SOME}|moments)"
    r" ?(?:ago\b|fa\b|geleden|前|전)"
    rf"|\b(?:vor|il y a|hace|há) (?:{_DURATION}|{_SOME})|\d+ \w+ (?:назад|temu|sedan|siden|önce)"
    rf"|{_NAMED_DAY}"
)
AGO = re.compile(r"\b(?:ago|fa|geleden|il y a|hace|há|назад|temu|sedan|siden|önce)\b")
TODAY = re.compile("today|heute|aujourd|hoy|今")
RELATIVE_WITHOUT_DIGITS = rf"\b(?:ago|fa|geleden|vor|il y a|hace|há)\b|{_NAMED_DAY}"
_COUNTED = (
    r"(?:(?:page ?)?views?|likes?|comments?|replies|shares?|followers?|subscribers?"
    r"|visitors?|visits|guests?|members(?= and)"
    r"|hits|reads|readers|viewers|watching|online|stars|forks|(?:up)?votes?|downloads|reviews?"
    r"|ratings?|viewed|times|out of \d+ found"
    r"|(?:people|users|others) (?:are |have )?(?:view\w+|look\w+|online|found)"
    r"|kommentare?|aufrufe|besucher|vues|commentaires?|visitas|comentarios)\b"
    r"|[浏瀏][览覽]|[阅閱][读讀]|[访訪][问問]|[评評][论論]|点赞|人[气氣]|閲覧|いいね"
)
_COUNT = r"\d[\d,.]*[km万]?\+?"
_COUNTER = rf"{_COUNT} ?[次人条條]?(?:{_COUNTED})"
_COUNTER += rf"|(?:{_COUNTED})[量数數次]*[:：]? ?(?:number |no\. )?[(#]?{_COUNT}"
_TOKEN = (
    r"\b\d{1,3}(?:\.\d{1,3}){3}\b"
    r"|(?<![\w-])(?=[\w-]*\d)(?=[\w-]*[a-f])[0-9a-f]{6,}(?:[-.][0-9a-f]+)*(?![\w-])"
    r"|(?<![a-z0-9])(?=(?:[a-z_-]*\d+[a-z_-]){2})[a-z0-9_-]{10,}|\b1\d{9}(?:\d{3})?\b"
)
_COPYRIGHT = r"(?:©|\(c\)|copyright)[^\d]{0,40}\d{4}(?: ?[-–—] ?\d{4})?"

# One pass over lower-cased text finds them all. Where two begin at one place, the earlier wins.
_KINDS = {
    "copyright": _COPYRIGHT,
    "relative": _RELATIVE,
    "date": _DATE,
    "time": _TIME,
    "counter": _COUNTER,
    "token": _TOKEN,
    "duration": rf"(?<![\w.]){_DURATION}",
}
# Nothing begins inside a word or a number, and saying so first spares most of the search.
_AT_A_START = r"(?! )(?!(?<=[a-z])[a-z])(?!(?<=\d)\d)"
SHAPES = re.compile(
    f"{_AT_A_START}(?:{'|'.join(f'(?P<{kind}>{pattern})' for kind, pattern in _KINDS.items())})"
)
TOKEN_LABEL = re.compile(
    r"\b(?:request|ray|trace|session|correlation|token|nonce|csrf|build|served by"
    r"|your ip|ref|reference|id)\b",
    re.IGNORECASE,
)
PRESENT_AUDIENCE = re.compile(
    "online|watching|viewing|looking|viewers|guest|members", re.IGNORECASE
)
PRICE = re.compile(
    r"[$€£¥₹₩₽￥] ?\d|\d ?(?:[$€£¥₹₩₽元円원]|(?:USD|EUR|GBP|CHF|kr|zł)\b)"
    r"|\b(?:USD|EUR|GBP|CHF) ?\d",
    re.IGNORECASE,
)

CONSENT_BUTTON = re.compile(
    r"(?:accept|allow|reject|decline)(?: all)?(?: cookies)?|i (?:accept|agree)|got it"
    r"|(?:manage )?cookies?(?: settings| preferences)|manage cookies|(?:alle )?akzeptieren"
    r"|(?:tout )?(?:accepter|refuser)|aceptar(?: todo)?|accetta(?: tutto)?|aceitar",
    re.IGNORECASE,
)

STOCK = re.compile(r"\b(?:in stock|out of stock|sold out|(?:un)?available)\b", re.IGNORECASE)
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
    r"|(?:down for|under|undergoing) (?:scheduled )?maintenance|we.ll be (?:right )?back"
    r"|something went wrong|(?:application|database|server) error|error establishing a database"
    r"|page not found|page (?:isn.t|is not) available|before you continue"
    r"|zugriff verweigert|seite nicht gefunden|accès refusé|page introuvable|acceso denegado"
    r"|página no encontrada|доступ запрещ|访问被拒绝|拒絕存取|安全验证|アクセスが拒否",
    re.IGNORECASE,
)
# These say so only where they have taken the place of the page's own text.
INTERRUPTION = re.compile(
    REFUSAL.pattern + r"|(?:enable|turn on|requires?) (?:javascript|cookies)|we use cookies"
    r"|we value your privacy|accept (?:all|cookies)|your privacy choices|alle akzeptieren"
    r"|tout accepter|aceptar todo|(?:sign|log) in to continue"
    r"|an? (?:unexpected )?error (?:has )?occurred"
    r"|try again later|you (?:should be|will be|are being) redirected"
    r"|^(?:loading|redirecting|please wait)\W*$",
    re.IGNORECASE,
)
