"""SerpApi's items as hits. Its engines give the same fields in slightly different shapes."""

from typing import Any
from urllib.parse import quote

from trotline.search.engines.api_values import day_of, dimensions, joined, number, web_address, whole_number
from trotline.search.model import Hit


def page(item: dict[str, Any]) -> Hit:
    return Hit(
        title=item.get("title") or "",
        link=item["link"],
        snippet=item.get("snippet") or item.get("description") or "",
        date=day_of(item.get("date") or item.get("published_date")),
        source=_text(item.get("source"), "name"),
    )


def image(item: dict[str, Any]) -> Hit:
    hit = page(item)
    hit.image, hit.thumbnail = web_address(item["original"]), web_address(item.get("thumbnail"))
    hit.dimensions = dimensions(item.get("original_width"), item.get("original_height"))
    return hit


def video(item: dict[str, Any]) -> Hit:
    hit = page(item)
    hit.duration = item.get("duration") or item.get("length") or ""
    hit.channel, hit.views = _text(item.get("channel"), "name"), whole_number(item.get("views"))
    return hit


def product(item: dict[str, Any]) -> Hit:
    price = item.get("price")
    if isinstance(price, dict) and "from" in price:
        price = joined(_text(price["from"], "raw"), _text(price.get("to"), "raw"), by=" to ")
    return Hit(
        title=item["title"],
        link=item.get("link_clean") or item.get("link") or item["product_link"],
        price=_text(price, "raw"),
        merchant=_text(item.get("source"), "name"),
        seller=_text(item.get("seller"), "username"),
        condition=item.get("condition") or "",
        shipping=_text(item.get("shipping") or item.get("delivery"), "raw"),
        asin=item.get("asin") or "",
        prime=True if item.get("prime") else None,
        rating=number(item.get("rating")),
        reviews=whole_number(item.get("reviews")),
    )


def place(item: dict[str, Any]) -> Hit:
    position = item.get("gps_coordinates") or {}
    return Hit(
        title=item["title"],
        link=f"https://www.google.com/maps/place/?q=place_id:{quote(item['place_id'])}",
        snippet=joined(_text(item.get("type"), "name"), item.get("website"), by=" "),
        address=item.get("address") or "",
        phone=item.get("phone") or "",
        rating=number(item.get("rating")),
        reviews=whole_number(item.get("reviews")),
        latitude=number(position.get("latitude")),
        longitude=number(position.get("longitude")),
    )


def _text(value: Any, field: str) -> str:
    """Reads text from a string, a list of strings, or an object that has the field."""
    if isinstance(value, dict):
        value = value.get(field)
    return joined(*value) if isinstance(value, list) else str(value or "")
