"""Specifications as sections with tables."""

import json
from copy import deepcopy

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from tests.support.openapi import as_json, ref, specification
from trotline.document.blocks import Heading
from trotline.document.leaves import leaves_of
from trotline.document.writers.markdown import MARKDOWN
from trotline.extract.content import extract
from trotline.extract.document import Options
from trotline.reader.sections import find_section, section_end

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}


def read(value, media_type="application/json", name="api"):
    text = value if isinstance(value, str) else json.dumps(value)
    return extract(text.encode(), media_type, f"https://quay.example/v1/{name}", Options())


def api(operation=None, schemas=None, version="3.1.0", **more):
    paths = {"/boats": {"post": operation or {}}}
    return {
        "openapi": version,
        "info": {"title": "Boats"},
        "paths": paths,
        "components": {"schemas": schemas or {}},
    } | more


def section(value, fragment="post-boats"):
    leaves = leaves_of(read(value).blocks)
    start = find_section(leaves, fragment).leaf
    return MARKDOWN.write(leaves[start : section_end(leaves, start)])


def body(schema, schemas=None, version="3.1.0"):
    return section(api({"requestBody": as_json(schema)}, schemas, version))


def of(**properties):
    return {"type": "object", "properties": properties}


@pytest.mark.parametrize(
    "media_type", ["", "text/plain", "text/html", "application/yaml", "application/vnd.oai.openapi"]
)
@pytest.mark.parametrize("write", [json.dumps, yaml.safe_dump])
def test_a_specification_is_known_by_its_content(media_type, write):
    value = {
        "definitions": {"Long": {"description": "x " * 5000}},
        "paths": {"/a": {"get": {}}},
        "swagger": 2.0,
    }
    document = read(write(value), media_type)
    assert "### GET /a" in document.markdown and json.loads(document.data) == value


@pytest.mark.parametrize(
    ("text", "name", "start"),
    [
        ('{"tool": {"openapi": "3.0.0", "paths": {}}}', "a.json", "```json"),
        ('{"swagger": "2.0"}', "a.json", "```json"),
        ('{"openapi": "3.0.0", "paths": {', "a.json", "```json"),
        ("openapi: 3.0.0\npaths: {{ paths }\n", "a.yaml", "```yaml"),
        ("Begin the file with\n\nopenapi: 3.0.0\npaths: {}\n", "a.txt", "Begin"),
    ],
)
def test_other_files_stay_as_they_are(text, name, start):
    document = read(text, "text/plain", name)
    assert document.markdown.startswith(start) and not document.is_api


@pytest.mark.parametrize(
    ("schema", "label"),
    [
        ({"type": ["string", "null"], "maxLength": 9}, "string or null; maxLength 9"),
        ({"type": "string", "nullable": True, "format": "uuid"}, "string (uuid) or null"),
        ({"anyOf": [TEXT, {"type": "null"}], "default": None}, "string or null; default null"),
        ({"enum": ["a", "1", 1, "true", "", "b, c"]}, 'enum a, "1", 1, "true", "", "b, c"'),
        ({"type": "boolean", "default": False, "readOnly": True}, "boolean; default false; read-only"),
        ({"writeOnly": True, "deprecated": True, "readOnly": False} | TEXT, "string; write-only; deprecated"),
        (
            {"type": "array", "items": NUMBER | {"minimum": 0}, "maxItems": 3},
            "array of integer (minimum 0); maxItems 3",
        ),
        ({"type": "array", "items": {"type": ["string", "null"]}}, "array of (string or null)"),
        ({"oneOf": [TEXT, NUMBER], "nullable": True}, "null or one of: string, integer"),
        ({"allOf": [{"type": "number", "enum": [1, 2]}, NUMBER | {"enum": [2, 3]}]}, "integer; enum 2"),
        ({"allOf": [TEXT | {"nullable": True}, TEXT]}, "string"),
        ({"not": {"const": 0}, "pattern": "^a|b$"} | TEXT, r'string; not {"const":0}; pattern `^a\|b$`'),
        ({"oneOf": [{"required": ["a"]}, {"required": ["b"]}]}, "one of: requires a, requires b"),
        ({"$ref": "#/nothing"}, "unresolved reference `#/nothing`"),
        ({"$ref": "common.yaml#/Id"}, "in another file: <https://quay.example/v1/common.yaml#/Id>"),
        (False, "no value is valid"),
        ({}, "any"),
    ],
)
def test_a_field_has_its_type_and_limits(schema, label):
    assert f"| field | {label} |" in body(of(field=schema))


def test_numbers_keep_their_digits():
    text = json.dumps(api({"requestBody": as_json(of(fare={"maximum": "N"}))})).replace('"N"', "1.10")
    assert "maximum 1.10" in read(text).markdown


def test_all_of_is_merged_and_a_cycle_becomes_a_link():
    schemas = {
        "Boat": of(name=TEXT, tender=ref("schemas", "Boat")) | {"required": ["name"]},
        "Loop": ref("schemas", "Loop"),
    }
    own = of(name={"maxLength": 5}, masts=NUMBER, loop=ref("schemas", "Loop")) | {"required": ["masts"]}
    text = body({"allOf": [ref("schemas", "Boat"), own]}, schemas)
    assert "| name | string; required; maxLength 5 |" in text and "| masts | integer; required |" in text
    assert "| tender.tender | [Boat](#schema-Boat) |" in text and "| loop | any |" in text


def test_options_keep_their_fields_apart():
    schemas = {"Yawl": of(masts=NUMBER) | {"required": ["masts"]}, "Tug": of(power=NUMBER)}
    discriminator = {"propertyName": "kind", "mapping": {"sail": "Yawl", "motor": "#/components/schemas/Tug"}}
    text = body(
        {"oneOf": [ref("schemas", name) for name in schemas], "discriminator": discriminator}, schemas
    )
    assert (
        "one of 2 options; discriminator kind (sail is [Yawl](#schema-Yawl), motor is [Tug](#schema-Tug))"
        in text
    )
    assert "| (option 1).masts | integer; required |\n| (option 2) | Tug object |\n| (option 2).power" in text


def test_what_stands_beside_a_reference_counts_from_3_1():
    schema, schemas = of(id=ref("schemas", "Id") | {"maxLength": 3, "description": "Own"}), {"Id": TEXT}
    assert "| id | string; maxLength 3 | Own |" in body(schema, schemas)
    assert "| id | string; no effect beside $ref: maxLength 3 | Own |" in body(schema, schemas, "3.0.3")


def test_shared_schemas_cannot_explode():
    schemas = {
        f"S{n}": of(**{f"f{m}": ref("schemas", f"S{(n + m) % 40}") for m in range(1, 20)}) for n in range(40)
    }
    text = body(ref("schemas", "S0"), schemas)
    assert text.count("\n|") < 65 and "| f19 | [S19](#schema-S19) |" in text
    wide = body(ref("schemas", "Wide"), {"Wide": of(**{f"f{n}": TEXT for n in range(400)})})
    assert "more fields in [Wide](#schema-Wide)" in wide and "f399" not in wide


def test_an_operation_overrides_its_path():
    def parameter(name, place, schema):
        return {"name": name, "in": place, "schema": schema}

    operation = {
        "parameters": [parameter("n", "query", NUMBER), {"$ref": "p.json"}],
        "security": [],
        "deprecated": True,
    }
    value = api(operation, security=[{"key": [], "oauth": ["read"]}, {}])
    shared = [parameter("n", "query", TEXT), parameter("n", "header", TEXT) | {"explode": False}]
    value["paths"]["/boats"] |= {"parameters": shared, "servers": [{"url": "/old"}], "query": {}}
    text = section(value)
    assert "| n | query | integer |\n| n | header | string; explode false |\n| ? |  | in another file" in text
    assert "Deprecated. Security: none." in text and "Server: `https://quay.example/old`" in text
    assert "Security: key and oauth (read), or none." in section(value, "query-boats")
    assert "another file" in read(value).warnings[0]


def test_swagger_2():
    parameters = [
        {"name": "ids", "in": "query", "type": "array", "items": NUMBER, "collectionFormat": "pipes"},
        {"name": "boat", "in": "body", "required": True, "schema": {"$ref": "#/definitions/Boat"}},
    ]
    responses = {"201": {"description": "Made", "schema": TEXT, "headers": {"Location": TEXT}}}
    value = {
        "swagger": "2.0",
        "host": "api.example",
        "basePath": "/v2",
        "schemes": ["https"],
        "consumes": ["text/xml"],
        "paths": {
            "/boats": {"post": {"parameters": parameters, "responses": responses, "produces": ["text/csv"]}}
        },
        "definitions": {"Boat": of(name=TEXT)},
    }
    for expected in (
        "Server: `https://api.example/v2`",
        "| ids | query | array of integer; collectionFormat pipes |",
        "Request body (required), text/xml: Boat object:",
        "| 201 | Made | text/csv: string |",
        "| Location | 201 | string |",
    ):
        assert expected in read(value).markdown


def test_webhooks_callbacks_and_other_methods():
    event = {"post": {"requestBody": as_json(of(tide=NUMBER))}}
    value = api({"callbacks": {"moored": {"{$request.body#/to}": event}}}, webhooks={"tide": event})
    stream = {"200": {"content": {"application/jsonl": {"itemSchema": of(n=NUMBER)}}}}
    value["paths"] |= {
        "/a": {"additionalOperations": {"PURGE": {"responses": stream}}},
        "/b": {"$ref": "b.yaml"},
    }
    assert "#### POST {$request.body#/to} (callback moored)" in section(value)
    assert "| tide | integer |" in section(value, "post-tide-webhook")
    assert "application/jsonl: each item is object" in section(value, "purge-a")
    assert "Not read: in another file: <https://quay.example/v1/b.yaml>" in section(value, "b")


def test_descriptions_do_not_break_the_sections():
    field = TEXT | {"description": "One of:\n\n- `a|b`\n- *c*\n\n# Note"}
    operation = {"description": "# Limits\n\n[Page 2]", "requestBody": as_json(of(kind=field))}
    value = api(operation | {"responses": {"200": {"description": "<p>It is <b>made</b>.</p>"}}})
    value["info"]["description"] = "# POST /boats\n\nA heading like an operation."
    text = section(value)
    assert text.startswith("### POST /boats\n\n**Limits**") and "| 200 | It is **made**. |" in text
    assert r"One of:<br>- `a\|b`<br>- *c*<br>**Note**" in text


@pytest.mark.parametrize(
    "fragment", ["add", "operation/add", "tag/Small-craft/operation/add", "/Small craft/add"]
)
def test_viewers_fragments_lead_to_the_operation(fragment):
    assert section(api({"operationId": "add", "tags": ["Small craft"]}), fragment).startswith(
        "### POST /boats"
    )


def test_alike_paths_have_their_own_fragments():
    value = api(paths={path: {"get": {}} for path in ("/a/{id}", "/a/id", "/a/id/")})
    titles = [section(value, name) for name in ("get-a-id", "get-a-id-2", "get-a-id-3")]
    assert titles == ["### GET /a/{id}", "### GET /a/id", "### GET /a/id/"]


def places_in(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places_in(value[key])


SOUND = json.loads(specification(6000))
KEYS = ["$ref", "allOf", "oneOf", "enum", "type", "items", "required", "properties", "schema", "callbacks"]
JUNK = st.recursive(
    st.sampled_from(
        [None, True, False, 0, 1.5, "", "#", "#/paths", "#/components/schemas/Booking", "//[", "\0"]
    ),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3),
)


@given(st.lists(st.tuples(st.integers(0, 10**4), JUNK), min_size=1, max_size=12))
def test_a_value_of_the_wrong_type_loses_only_itself(changes):
    value = deepcopy(SOUND)
    for number, junk in changes:
        places = [*places_in(value["paths"]), *places_in(value["components"])]
        holder, key = places[number % len(places)]
        holder[key] = junk
    value["paths"]["/sound"] = {"get": {}}
    document = read(value)
    assert any(isinstance(each, Heading) and each.text.words == "GET /sound" for each in document.blocks)
    assert "\0" not in document.markdown
