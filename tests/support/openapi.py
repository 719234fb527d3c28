"""An invented OpenAPI specification of any size, with one operation that a question can be asked about."""

import json
import random

import yaml

TARGET = "GET /harbours/{harbour}/berths/{berth}/bookings"
TARGET_ID = "listBerthBookings"
TARGET_PARAMETERS = ("harbour", "berth", "state", "vessel", "since", "sort", "per_page", "page")

_NOUNS = """anchor ballast beacon buoy cargo chart crane crew dock ferry fleet fuel hatch hull jetty keel lock
manifest mast mooring permit pilot quay route rudder signal tariff tide tug voyage wharf winch""".split()  # noqa: SIM905
_VERBS = {"get": "Get", "put": "Replace", "patch": "Update", "delete": "Delete"}


def specification(size=0, syntax="json"):
    """Gives text of at least `size` bytes, and little more. `TARGET` stands in the middle of its paths."""
    value, chance = _frame(), random.Random(1)
    base = len(_written(value, syntax))
    parts, total = [], base
    while total < size:
        parts.append(part := _resource(len(parts), chance))
        if len(parts) <= 20:  # YAML is slow to write, so the first few stand for the rest.
            total += len(_written(part, syntax))
            mean = (total - base) / len(parts)
        else:
            total += mean * 0.98
    paths = [each for part in parts for each in part["paths"].items()]
    paths[len(paths) // 2 : len(paths) // 2] = value["paths"].items()
    value["paths"] = dict(paths)
    for part in parts:
        value["components"]["schemas"] |= part["components"]["schemas"]
    return _written(value, syntax)


def _written(value, syntax):
    text = json.dumps(value, indent=2)
    if syntax == "json":
        return text
    return yaml.dump(json.loads(text), Dumper=getattr(yaml, "CSafeDumper", yaml.SafeDumper), sort_keys=False)


def ref(kind, name):
    return {"$ref": f"#/components/{kind}/{name}"}


def as_json(schema):
    return {"content": {"application/json": {"schema": schema}}}


def _parameter(name, place, description, **schema):
    schema = {"type": "string"} | schema
    return {
        "name": name,
        "in": place,
        "required": place == "path",
        "description": description,
        "schema": schema,
    }


def _frame():
    parameters = [
        _parameter("harbour", "path", "The harbour's code."),
        _parameter("berth", "path", "The berth's number.", type="integer", minimum=1),
        _parameter("state", "query", "Which bookings to give.", enum=["held", "paid", "all"], default="paid"),
        _parameter("vessel", "query", "Only this vessel's."),
        _parameter("since", "query", "Only those changed after this.", format="date-time"),
        _parameter("sort", "query", "What to order them by.", enum=["arrival", "made"], default="arrival"),
        _parameter("per_page", "query", "How many to give.", type="integer", default=30, maximum=100),
        _parameter("page", "query", "Which page to give.", type="integer", default=1),
    ]
    booking = {"id": {"type": "integer"}, "vessel": {"type": "string"}, "made_by": ref("schemas", "Person")}
    operation = {
        "tags": ["bookings"],
        "summary": "List the bookings of a berth",
        "operationId": TARGET_ID,
        "parameters": [ref("parameters", name) for name in TARGET_PARAMETERS[2:]],
        "responses": {
            "200": {"description": "The bookings"}
            | as_json({"type": "array", "items": ref("schemas", "Booking")}),
            "404": ref("responses", "NotFound"),
        },
    }
    of_path = [ref("parameters", name) for name in TARGET_PARAMETERS[:2]]
    return {
        "openapi": "3.1.0",
        "info": {"title": "Harbour API", "version": "1.0"},
        "servers": [{"url": "https://api.harbour.example/v1"}],
        "paths": {TARGET.split()[1]: {"parameters": of_path, "get": operation}},
        "components": {
            "parameters": {each["name"]: each for each in parameters},
            "responses": {"NotFound": {"description": "There is none"} | as_json(ref("schemas", "Problem"))},
            "schemas": {
                "Booking": {"type": "object", "required": ["id"], "properties": booking},
                "Person": {"type": "object", "properties": {"name": {"type": "string"}}},
                "Problem": {"type": "object", "properties": {"message": {"type": "string"}}},
            },
        },
    }


def _resource(number, chance):
    """Each has a schema that refers to earlier ones, and five operations."""

    def sentence():
        one, two, three = chance.sample(_NOUNS, 3)
        return f"The {one} of this {noun}, as the {two} office last recorded it for the `{three}` report."

    noun = _NOUNS[number % len(_NOUNS)]
    name, plural = f"{noun.title()}{number}", f"{noun}s{number}"
    fields = {
        f"{each}_code": {"type": "string", "description": sentence()} for each in chance.sample(_NOUNS, 14)
    }
    for other in chance.sample(range(number), min(number, 3)):
        fields[f"related_{other}"] = ref("schemas", f"{_NOUNS[other % len(_NOUNS)].title()}{other}")
    example = {field: f"{field}-{chance.randrange(10**9)}" for field in fields}
    content = {"content": {"application/json": {"schema": ref("schemas", name), "example": example}}}

    def operation(verb, parameters, has_body):
        return {
            "tags": [noun],
            "summary": f"{verb} {noun} records of kind {number}",
            "description": " ".join(sentence() for _ in range(4)),
            "operationId": f"{verb.lower()}{name}",
            "parameters": [ref("parameters", each) for each in parameters],
            **({"requestBody": as_json(ref("schemas", name))} if has_body else {}),
            "responses": {"200": {"description": "Done"} | content, "404": ref("responses", "NotFound")},
        }

    one = {method: operation(verb, ["harbour", "berth"], method[0] == "p") for method, verb in _VERBS.items()}
    paths = {
        f"/harbours/{{harbour}}/{plural}": {"get": operation("List", ["harbour", "per_page", "page"], False)},
        f"/harbours/{{harbour}}/berths/{{berth}}/{plural}": one,
    }
    return {"paths": paths, "components": {"schemas": {name: {"type": "object", "properties": fields}}}}
