"""Words which say that something is available, open or working, or is not."""

import re

# They are evidence of news, and mute nothing.
_STATES = re.compile(
    r"\b(?:(?:in|out of|low) stock|sold(?: out)?|(?:un|not )?available|back-?order|pre-?order"
    r"|(?:fully )?booked|full|wait(?:ing )?list|add to (?:cart|basket|bag)|open|closed|shut|live"
    r"|o(?:n|ff)-?line|o(?:n|ff) air|up|down|operational|outage|degraded|disrupt\w*|maintenance"
    r"|(?:cancell?|delay|suspend)ed|on time|running|passing|failing|true|false"
    r"|auf lager|ausverkauft|(?:nicht )?(?:verfügbar|lieferbar)|geöffnet|geschlossen|störung"
    r"|en stock|épuisé|rupture|(?:in|no |non )?dispon[ií]\w+|ouvert|fermé|complet|en direct"
    r"|agotado|abierto|cerrado|esgotado|aberto|fechado|esaurito|aperto|chiuso|op voorraad"
    r"|uitverkocht|gesloten|(?:nie)?dostępny|i lager|(?:нет )?в наличии|открыто|закрыто)\b"
    r"|在庫|売り切れ|完売|[有缺无無現现][货貨]|售[罄完]|품절"
)


def state_words(text: str) -> list[str]:
    """
    >>> state_words("Sold out"), state_words("Book now")
    (['sold out'], [])
    """
    return _STATES.findall(text.lower())
