"""The wording that marks each intent. The first cue that fits wins."""

from typing import NamedTuple

from trotline.search.model import SearchType, TimeRange


class Cue(NamedTuple):
    intent: str
    pattern: str
    """The pattern ignores case. What a named group matches is left out of the search."""
    unless: str = ""
    type: SearchType = "web"
    engine: str = "auto"
    time_range: TimeRange = "any"


_ADVICE = r"^(?:how|why|should|is it|when|who|what is|what are)\b"
_SOFTWARE = (
    r"\b(?:python|javascript|java|rust|golang|css|html|react|linux|docker|api|sql|ffmpeg|algorithm|convert"
    r"|resize|compress|edit|editor|editing|delete|recover|backup|upload|download|generator)\b"
)
_VENUES = (
    r"(?:restaurants?|hotels?|hostels?|caf[eé]s?|coffee shops?|bars|pubs|museums"
    r"|gyms|dentists?|pharmac(?:y|ies)"
    r"|bakeries|supermarkets?|hospitals|parks|plumbers?|pizza|sushi|ramen|tacos|brunch|restaurantes|hoteles)"
)

CUES = (
    Cue(
        "monitor_setup",
        r"^(?:please )?(?P<drop>(?:alert|notify|ping|email) me (?:when|if|about|of)|let me know (?:when|if)"
        r"|keep (?:an eye on|me posted on)|(?:set up|create) an alert (?:for|on|when))\b"
        r"|^(?:monitor|track|watch) (?:mentions of\b|.* for (?:changes|updates|price drops)$)",
        unless=r"\b(?:files?|folder|directory|python|javascript|linux)\b",
    ),
    Cue(
        "code",
        r"\b\w{2,}(?:error|exception):|\btraceback\b|\bcannot read propert|\bundefined reference\b"
        r"|\bsegmentation fault\b|\bcode (?:examples?|samples?|snippets?)\b|(?P<drop>\bstack ?overflow\b) \w",
        engine="stackexchange",
    ),
    Cue(
        "code",
        r"(?P<drop>\bon github$|^github (?=.*\b(?:library|repo|project)s?\b)|\bsource code (?:of|for)\b"
        r"|\b(?:repos?|repositor(?:y|ies))$)|\b(?:npm|pypi|python|rust|go) (?:package|crate|library) for\b"
        r"|\bimplementation in (?:go|rust|python|java|c|javascript|typescript)\b",
        unless=_ADVICE + r"|\b(?:git|clone|delete|rename|reverse|apt|yum)\b",
        engine="github",
    ),
    Cue("papers", r"(?P<drop>\b(?:on )?arxiv\b:?)(?!\.)", unless=_ADVICE, engine="arxiv"),
    # arXiv lacks whole fields, such as medicine, so other requests for papers go to the web.
    Cue(
        "papers",
        r"\b(?:research|scientific|academic|survey|conference) papers?\b|\b(?:papers|studies) (?:on|about)\b"
        r"|\bpeer.reviewed\b|\bmeta.analys[ie]s\b|\b(?:literature"
        r"|systematic) review\b|\bet al\b|\bpreprints?\b"
        r"|\bdoi\b.*\b10\.\d{4}|^(?:\S+ ){3,}paper$",
        unless=_ADVICE
        + r"|\b(?:toilet|wrapping|printer|parchment|tissue|graph|of|on|with|for|from) paper$|\btemplate\b",
    ),
    Cue(
        "places",
        rf"\b(?:near me|nearby|open now|directions to|in (?:der|meiner) nähe|cerca de m[ií]|près de "
        r"(?:chez )?moi)\b"
        rf"|^(?:nearest|closest) |\b{_VENUES} (?:in|near|around) (?!the (?:\d|oven)|an? |\d)|附近|近くの",
        unless=_ADVICE
        + r"|\b(?:neighbou?rs?|integer|star|planet|galaxy|pair|share|recipe|chart)\b|"
        + _SOFTWARE,
        type="places",
    ),
    Cue(
        "shopping",
        r"^(?P<drop>(?:where (?:to|can i) )?(?:buy|purchase)|shop for|comprar"
        r"|acheter) |(?P<drop_end> (?:kaufen"
        r"|for sale|on amazon|on ebay|amazon|ebay))$|^(?:cheap|cheapest) |\bunder [$€£]\d|\bdeals? on\b"
        r"|\b(?:best|lowest) price\b|\w price$|^order .* online$",
        unless=_ADVICE + r"|\b(?:stocks?|shares?|bitcoin|btc|ethereum|gold|oil|gas|house|homes?"
        r"|flights?|tickets?|insurance|way"
        r"|rent|pay later|the amazon|(?:at|of|vs) (?:amazon|ebay)|strike|market|hotels?|api|subscription)\b",
        type="shopping",
    ),
    Cue(
        "images",
        r"^(?:show me |find )?(?P<drop>(?:pictures?|photos?|images?|pics) of"
        r"|bilder von|(?:fotos|imágenes) de) "
        r"|^(?:diagram|map|drawing) of\b|\b(?:wallpapers?|clip ?art)\b|\w (?:png|photos|pictures)$"
        r"|^what does .* look like|(?:画像|图片|写真)$",
        unless=r"^how\b|\b(?:google|icloud|apple|to|remove|change)\b|" + _SOFTWARE,
        type="images",
    ),
    Cue(
        "videos",
        r"^(?:show me |find )?(?P<drop>vid[eé]os? (?:of|about|de|von)) |\w videos$|\bvideo tutorials?\b"
        r"|\b(?:music video|footage|official trailer|movie trailer)\b|\w (?:trailer|highlights)$"
        r"|^watch .*\b(?:goals|episodes?|live|online|movie|match)\b",
        unless=r"^how\b|\b(?:square|boat|utility|travel|horse|tractor|hair|blonde|a trailer)\b|" + _SOFTWARE,
        type="videos",
    ),
    Cue(
        "trending",
        r"\btrending\b|\b(?:going|gone|went) viral\b|\bviral (?:memes?|videos?"
        r"|posts?)\b|\bpopular .*right now\b",
        unless=r"^how\b|\b(?:meaning|means?)\b",
        type="news",
        time_range="week",
    ),
    Cue(
        "news_search",
        r"\b(?:news|headlines|noticias|nachrichten|actualités|notícias|notizie|live updates)\b|^breaking:"
        r"|\blatest (?:developments|updates on)\b|\b(?:happened"
        r"|announce\w*)\b.*\b(?:today|yesterday|this week)\b"
        r"|新闻|ニュース|новости",
        unless=r"^(?:how|why|who)\b|\b(?:fake news|hacker news|news (?:api|app|feed|anchor|aggregator)s?)\b",
        type="news",
    ),
    Cue(
        "research_answer",
        r"^(?:why|explain|compare|should i|how (?:does|do(?! (?:i|you)\b))|warum|pourquoi|por qué)\b"
        r"|\b(?:pros and cons|differences? between|(?:effects?|impacts?) of .* on|analysis of)\b",
    ),
    Cue(
        "factual",
        r"^¿?(?:who|when|where|which|what(?:'s| is| are| was| were| does| year)"
        r"|define|wer|wann|was ist|qu[eé] es"
        r"|quién|how (?:many|much|tall|old|long|far|big|high|deep)|(?:capital"
        r"|population|meaning|definition) of)\b",
    ),
)
