"""Made-up headlines, products and advertisements. The same draws give the same words."""

from random import Random


def _choices(text: str) -> list[str]:
    return text.split(", ")


_TOWN_STARTS = _choices(
    "Ash, Bram, Cold, Dun, Elm, Fen, Glen, Hart, Ivy, Kel, Lark, Marsh, Nor, Oak, Pen, Quar, "
    "Rook, Salt, Thorn, Ul, Wex, Yar, Birch, Crane, Dale, Fox, Gull, Holly, Mill, Reed"
)
_TOWN_ENDS = _choices(
    "bury, by, combe, den, field, ford, gate, ham, haven, holt, ley, mere, minster, mouth, "
    "stead, thorpe, ton, wick, worth, well"
)
_BODIES = _choices(
    "council, library, harbour board, school, museum, hospital, rowing club, university, market, "
    "theatre, water company, rail operator, orchestra, farmers' union, observatory, brewery"
)
_DEEDS = _choices(
    "approves, delays, unveils, cancels, funds, restores, opens, debates, expands, rejects, "
    "tests, plans, reviews, completes, closes, rebuilds, proposes, surveys, wins, sells"
)
_WORKS = _choices(
    "footbridge, night bus, solar farm, flood wall, cycle lane, ferry route, winter festival, "
    "reading room, tram line, sea pool, orchard, clock tower, wind turbine, boat yard, car park, "
    "youth centre, bird reserve, canal lock, bandstand, rain garden, lighthouse, skate park"
)
_QUALITIES = _choices(
    "compact, folding, cordless, insulated, waterproof, cast-iron, bamboo, copper, merino, "
    "titanium, ceramic, solar, vintage, silent, rugged, linen, walnut, magnetic, enamel, canvas"
)
_GOODS = _choices(
    "kettle, backpack, desk lamp, headphones, skillet, tent, keyboard, blanket, coffee grinder, "
    "telescope, bicycle pump, radio, hammock, toolbox, umbrella, teapot, lantern, camp stove, "
    "watering can, chess set, rain jacket, bread knife, thermos, record player"
)
_USES = _choices(
    "commuters, campers, gardeners, students, bakers, travellers, cyclists, readers, anglers, "
    "painters, hikers, sailors, tinkerers, runners, musicians, climbers"
)
_COLOURS = _choices("amber, slate, moss, coral, ivory, indigo, rust, teal, plum, sand, olive, navy")
_PITCHES = _choices(
    "Discover, Try, Meet, Explore, Book, Compare, Upgrade to, Switch to, Join, Visit"
)
_SERVICES = _choices(
    "insurance, broadband, cruises, mattresses, loans, fitness, tutoring, holidays, pensions, "
    "dentistry, removals, glazing, lettings, hosting, catering, roofing"
)
_PROMISES = _choices(
    "and sleep better, before summer ends, with no hidden fees, for the whole family, "
    "while places last, and never look back, from your own sofa, without the paperwork"
)


def town(random: Random) -> str:
    return random.choice(_TOWN_STARTS) + random.choice(_TOWN_ENDS)


def headline(random: Random) -> str:
    body, deed, work = map(random.choice, (_BODIES, _DEEDS, _WORKS))
    return f"{town(random)} {body} {deed} {work} near {town(random)}"


def product(random: Random) -> str:
    return f"{town(random)} {random.choice(_QUALITIES)} {random.choice(_GOODS)}"


def blurb(random: Random) -> str:
    (use, other), (colour, second) = random.sample(_USES, 2), random.sample(_COLOURS, 2)
    return (
        f"Made in {town(random)} for {use} and {other}. Comes in {colour} or {second}, "
        f"with a {random.choice(_QUALITIES)} {random.choice(_GOODS)} from {town(random)}."
    )


def price(random: Random) -> str:
    return f"${random.randrange(9, 400)}.{random.choice(('00', '49', '99'))}"


def advertisement(random: Random) -> str:
    pitch, service, promise = map(random.choice, (_PITCHES, _SERVICES, _PROMISES))
    return f"{pitch} {town(random)} {service} {promise}"
