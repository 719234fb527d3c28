"""Yandex Cloud's Search API."""

from base64 import b64decode
from xml.etree.ElementTree import Element

from trotline.failures import Failure, HttpError
from trotline.fetch.messages import Request, Response, post_json
from trotline.routes.route import parse_each
from trotline.search.engines.api_route import ApiRoute
from trotline.search.engines.api_values import joined, since
from trotline.search.markup import xml_root
from trotline.search.model import Filter, Hit, Query, Results

_INDEXES = {"ru": "RU", "tr": "TR", "en": "COM"}
_FAMILY_MODES = {"off": "NONE", "moderate": "MODERATE", "strict": "STRICT"}
_NOTHING_FOUND, _QUOTA, _TOO_FAST, _BAD_KEY = "15", "32", "55", ("31", "33", "42", "43")


class YandexApi(ApiRoute):
    name = "yandex-api"
    checked_against = "documentation"
    operator = "Yandex"
    needs = ("YANDEX_API_KEY|YANDEX_SEARCH_API_KEY", "YANDEX_FOLDER_ID")
    auto = ("web",)
    serves = {"yandex": auto}
    rank = 15
    interval = 0.25
    honours = ("time_range", "language", "safe")
    terms = "A paid official API"
    forbids_automation = False
    too_fast = ("per second", "persecond")
    used_up = ("quota",)

    @classmethod
    def ignored(cls, query: Query) -> set[Filter]:
        known = query.language in _INDEXES
        return super().ignored(query) if known else query.filters - {"time_range", "safe"}

    def request(self, query: Query) -> Request:
        sites = " | ".join(f"site:{domain}" for domain in query.include_domains)
        sites = f"({sites})" if len(query.include_domains) > 1 else sites
        body = {
            "query": {
                "searchType": f"SEARCH_TYPE_{_INDEXES.get(query.language, 'COM')}",
                "queryText": joined(query.text, sites, since(query, "date:>=%Y%m%d"), by=" "),
                "familyMode": f"FAMILY_MODE_{_FAMILY_MODES[query.safe or 'moderate']}",
            },
            "groupSpec": {"groupMode": "GROUP_MODE_FLAT", "groupsOnPage": str(query.num), "docsInGroup": "1"},
            "folderId": self.variables["YANDEX_FOLDER_ID"],
            "responseFormat": "FORMAT_XML",
        }
        headers = {"Authorization": f"Api-Key {self.variables['YANDEX_API_KEY']}"}
        return post_json("https://searchapi.api.cloud.yandex.net/v2/web/search", body, headers=headers)

    def parse(self, query: Query, response: Response) -> Results:
        root = xml_root(b64decode(response.json()["rawData"]))
        if (error := root.find("response/error")) is not None:
            if error.get("code") == _NOTHING_FOUND:
                return Results([])
            raise self._failure(error.get("code", "")[:8])
        if hits := parse_each(root.iter("doc"), _hit):
            return Results(hits)
        raise self.not_understood()

    def _failure(self, code: str) -> Failure:
        if code in _BAD_KEY:
            return self.key_rejected(f"error {code}")
        known = {_QUOTA: self.out_of_quota(), _TOO_FAST: self.throttled()}
        return known.get(code) or HttpError(f"Yandex answered with error {code}")


def _hit(doc: Element) -> Hit:
    def text(path: str) -> str:
        return " ".join("".join(each.itertext()) for each in doc.iterfind(path))

    return Hit(title=text("title"), link=text("url"), snippet=text("passages/passage") or text("headline"))
