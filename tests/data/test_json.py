"""JSON and YAML as values, as tables and as matches of a query."""

import pytest

from tests.support.asking import ask
from trotline.data.json_search import matching
from trotline.data.pointer import Node, resolve
from trotline.extract.values import dump, load
from trotline.failures import NotFound, TooLarge, UnsupportedType


@pytest.mark.parametrize(
    "text",
    [
        '[{"k":"a","n":1},{"n":2,"k":"b"}]',
        '{"k":"a","n":1}\n{"k":"b","n":2}',
        '{"ok":true,"data":{"items":[{"k":"a","n":"1"},{"k":"b","n":"2"}]}}',
        '[["k","n"],["a",1],["b",2]]',
        '{"columns":["k","n"],"rows":[["a",1],["b",2]]}',
        '{"fields":[{"name":"k"},{"name":"n"}],"data":[["a",1],["b",2]]}',
        '{"daily":{"k":["a","b"],"n":[1,2]}}',
        '[{"page":1},[{"k":"a","n":1},{"k":"b","n":2}]]',
    ],
)
def test_each_shape_of_rows_is_a_table(text):
    found = ask(text, "SELECT k, n FROM t1", "json")
    assert (found.rows, found.notes) == ([("a", 1), ("b", 2)], [])


def test_objects_by_key_and_a_lone_object_are_tables():
    assert ask('{"a":{"n":1},"b":{"n":2}}', "SELECT * FROM t1", "json").rows == [("a", 1), ("b", 2)]
    assert ask('{"k":"a","n":1}', "SELECT * FROM t1", "json").rows == [("a", 1)]


@pytest.mark.parametrize(
    ("text", "path", "count"),
    [
        ('{"total_count":0,"slow":false,"items":[],"facets":[{"n":1}]}', "", 0),
        ('{"errors":[],"items":[{"n":1},{"n":2}]}', "", 2),
        ('{"ids":[1,2,3,4]}', "", 4),
        ('{"prices":[[1,2.5],[2,3.5],[3,4.5]]}', "", 3),
        ('{"prices":[[1,2.5],[2,3.5],[3,4.5]]}', "$.prices[*]", 3),
        ('[{"lines":[{"n":1},{"n":2}]},{"lines":[{"n":3}]}]', "$[*].lines", 3),
        ('[{"n":1}]', "$[?@.n > 5]", 0),
        ('[{"id":100,"k":"a"},{"id":200,"k":"b"},{"id":300,"k":null}]', "", 3),
    ],
)
def test_rows_are_counted_as_they_are(text, path, count):
    assert ask(text, "SELECT count(*) FROM t1", "json", path=path).rows == [(count,)]


def test_values_keep_their_meaning():
    text = """{"orders":[
        {"id":"17","version":1.10,"big":123456789012345678901,"note":"","paid":true,"by":{"name":"-"},"tags":["x","y"]},
        {"id":"18","version":1.1,"big":1,"note":null,"paid":false,"by":null,"tags":[]}]}"""
    found = ask(text, "SELECT * FROM orders", "json")
    assert found.columns[-2:] == ["by.name", "tags"]
    assert found.rows == [
        ("17", "1.10", "123456789012345678901", "", 1, "-", '["x","y"]'),
        ("18", "1.1", "1", None, 0, None, "[]"),
    ]
    assert ask(text, "SELECT value FROM t1, json_each(tags)", "json").rows == [("x",), ("y",)]


@pytest.mark.parametrize(
    "more",
    [
        '"total_count":90',
        '"has_more":true',
        '"meta":{"paging":{"total":"90"}}',
        '"meta":{"next_cursor":"abc"}',
    ],
)
def test_one_page_of_rows_says_that_it_is_one(more):
    assert "may be only a part" in ask(f'{{"items":[{{"n":1}}],{more}}}', "SELECT n FROM t1", "json").notes[0]
    assert (
        "only a part"
        in ask(f'{{"items":[{{"n":1}}],{more}}}', "SELECT n FROM t1", "json", path="$.items").notes[0]
    )
    assert not ask('{"items":[{"n":1}],"total":1,"next":null}', "SELECT n FROM t1", "json").notes


def test_yaml_changes_no_value():
    text = (
        "base: &b {land: NO, zip: 010, v: 1.10, at: 1:30, day: 2026-01-02}\nown:\n  <<: *b\n  200: !Ref x\n"
    )
    assert dump(load(text, "yaml")["own"]) == (
        '{"land":"NO","zip":"010","v":1.10,"at":"1:30","day":"2026-01-02","200":"!Ref x"}'
    )
    assert load("a: 1\n---\nb: [true, ~, '2']\n", "yaml") == [{"a": 1}, {"b": [True, None, "2"]}]


def test_data_that_cannot_be_loaded_names_the_cause():
    with pytest.raises(UnsupportedType, match="line 2 column 1"):
        load('{"a": 1,\n}', "json")
    with pytest.raises(UnsupportedType, match=r"not valid YAML.*line"):
        load("a: [1\nb: 2", "yaml")
    bomb = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
    with pytest.raises(TooLarge, match="aliases"):
        load(bomb, "yaml")
    with pytest.raises(TooLarge, match="nested"):
        load("[" * 100_000, "json")


def test_a_pointer_names_one_value():
    root = {"a/b": [{"~ x": 5}], "": 6}
    assert resolve(root, "/a~1b/0/~0%20x") == ('$["a/b"][0]["~ x"]', 5)
    with pytest.raises(NotFound, match=r"""no '1' in \$\["a/b"\], which has 1 rows"""):
        resolve(root, "/a~1b/1")


def test_a_query_gives_whole_values_with_their_paths():
    root = {
        "ships": [{"name": f"Ship {n}", "port": "Kiel" if n == 7 else "Dover"} for n in range(9)],
        "owner": "Ada",
    }
    assert matching([Node("$", root)], "kiel") == (['$.ships[7]: {"name":"Ship 7","port":"Kiel"}'], False)
    assert matching([Node("$", root)], "owner") == (['$.owner: "Ada"'], False)
