"""Nominatim, OpenStreetMap's own search."""

from typing import Any

from msgspec.structs import replace

from trotline.fetch.messages import Fields, Request, Response, get
from trotline.routes.route import parse_each
from trotline.search.engines.api_route import ApiRoute
from trotline.search.engines.api_values import joined
from trotline.search.engines.openstreetmap import DESCRIPTION, country_limit, map_link, place_notes
from trotline.search.model import Hit, Query, Results


class Nominatim(ApiRoute):
    name = "nominatim"
    operator = "The OpenStreetMap Foundation"
    auto = ("places",)
    serves = {"nominatim": auto}
    rank = 31
    interval = 1.1
    burst = 1
    honours = ("language", "location")
    sites = ("openstreetmap.org",)
    terms = "An open API: at most one request a second; OpenStreetMap must be credited"
    forbids_automation = False
    description = DESCRIPTION
    checked_against = "capture"

    def request(self, query: Query) -> Request:
        fields: Fields = {
            "q": query.text,
            "format": "jsonv2",
            "limit": min(query.num, 40),
            "extratags": 1,
            "addressdetails": 1,
            "accept-language": query.language or None,
            "countrycodes": country_limit(query) or None,
        }
        return replace(get("https://nominatim.openstreetmap.org/search", fields), spacing=self.interval)

    def parse(self, query: Query, response: Response) -> Results:
        if not isinstance(places := response.json(), list):
            raise self.not_understood()
        return Results(parse_each(places, _hit), notes=place_notes(query))


def _address(parts: dict[str, str]) -> str:
    """Writes the address as on an envelope. The full name lists every district, often in two languages."""
    street = joined(parts.get("house_number"), parts.get("road"), by=" ")
    town = parts.get("city") or parts.get("town") or parts.get("village") or parts.get("county")
    return joined(
        street, joined(parts.get("postcode"), town, by=" "), parts.get("state"), parts.get("country")
    )


def _hit(place: dict[str, Any]) -> Hit:
    tags, full_name = place.get("extratags") or {}, place["display_name"]
    latitude, longitude = round(float(place["lat"]), 6), round(float(place["lon"]), 6)
    kind = joined(place.get("category"), place.get("type"), by=": ").replace("_", " ")
    point = f"https://www.openstreetmap.org/?mlat={latitude}&mlon={longitude}"  # a postcode is no map object
    first_part = full_name.partition(", ")[0]
    return Hit(
        title=place.get("name") or (full_name if first_part[:1].isdigit() else first_part),
        link=map_link(place["osm_type"], place["osm_id"]) if "osm_id" in place else point,
        snippet=joined(kind, tags.get("cuisine"), tags.get("opening_hours"), tags.get("website"), by="; "),
        address=_address(place.get("address") or {}) or full_name,
        phone=tags.get("phone") or tags.get("contact:phone") or "",
        latitude=latitude,
        longitude=longitude,
    )
