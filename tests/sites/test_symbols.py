"""Names that source files define, and where a search of a folder leads for them."""

import pytest

from tests.local.test_search import places
from tests.sites.test_names import results, serve
from tests.sites.test_search_site import page
from tests.support.app import app
from tests.support.folders import call, make
from trotline.document.blocks import code_block
from trotline.sites.sources import stretches_of
from trotline.sites.symbols import symbols_in

PYTHON = '''
import os
MAX_CARS: int = 40
log = make(1)
class Ferry(Boat):
    """Use it so:

def example(): pass
    """
    # def retired(self):
    @property
    async def load(
        self,
    ) -> int:
        def inner(): pass
        LOCAL = 1
    class Deck:
        def wash(self): ...
if os.name:
    def moor(boat): return sail(boat)
moor(1)
'''
SCRIPT = """
const fs = require("fs");
export const MAX_CARS = 40;
export default async function moor(boat) {
  const rope = `
function quoted() {}`;
}
export interface Berth { id: number }
export type Side = "port";
export class Ferry extends Boat {
  static async load<T>(cars: T[]): Promise<void> {
    if (cars) { sail(cars); }
  }
  onDock = (event) => {};
  #tie() {
    const knot = 1
  }
  depart() {}
}
describe("a", () => {
  sail(1);
});
"""
RUST = """
pub const MAX_CARS: usize = 40;
/* fn retired() {} */
pub(crate) struct Ferry<'a> { name: &'a str }
impl<'a> Boat for Ferry<'a>
where T: Send,
{
    pub const fn load(&'a self) -> u8 { 0 }
}
macro_rules! moor {}
"""
GO = """
const MaxCars = 40
const (
	Port = iota
	Starboard
)
type Ferry struct {
	Name string
}
func (f *Ferry) Load(cars int) error {
	var rope = 1
}
func Moor[T any](boat T) {}
"""
C = """
#define MAX_CARS 40
typedef struct {
    int cars;
} ferry_t;
struct berth {
    struct berth *next;
};
int sail(void);
static struct berth *
moor(ferry_t *ferry,
     int side)
{
#ifdef ROPE
    return sail();
#endif
}
class PORT_API Tug : public Boat {
 public:
  int pull() const;
};
void Ferry::load(int cars) const {
}
"""
JAVA = """
public final class Ferry implements Boat {
    private static final int MAX_CARS = 40;
    public Ferry(int cars) { }
    @Override
    public List<Car> load(int cars) throws IOException {
        return sail(cars);
    }
}
"""


@pytest.mark.parametrize(
    ("language", "code", "names"),
    [
        ("python", PYTHON, "MAX_CARS Ferry Ferry.load Ferry.Deck Ferry.Deck.wash moor"),
        (
            "typescript",
            SCRIPT,
            "MAX_CARS moor Berth Side Ferry Ferry.load Ferry.onDock Ferry.tie Ferry.depart",
        ),
        ("rust", RUST, "MAX_CARS Ferry Ferry.load moor"),
        ("go", GO, "MaxCars Port Starboard Ferry Ferry.Load Moor"),
        ("cpp", C, "MAX_CARS ferry_t berth sail moor Tug Tug.pull Ferry.load"),
        ("java", JAVA, "Ferry Ferry.MAX_CARS Ferry.Ferry Ferry.load"),
        ("ruby", "module Port\n  def self.open?\n  end\nend", "Port Port.open"),
        ("bash", "rm /tmp/*\nmoor() {\n  sail\n}", "moor"),
        ("yaml", "class Ferry:", ""),
    ],
)
def test_definitions_are_told_from_uses_and_no_line_is_lost(language, code, names):
    block = code_block(code, language)
    symbols, lines = symbols_in(block), block.text.words.split("\n")
    assert [".".join(each.name) for each in symbols] == names.split()
    assert all(each.name[-1] in lines[each.line] for each in symbols)
    kept = "\n".join(each.code for each in stretches_of(block.text.words, symbols))
    assert [*filter(None, kept.split("\n"))] == [*filter(None, lines)]


async def test_a_name_leads_to_the_line_that_defines_it(tmp_path):
    filler = "".join(f"def berth_{n}():\n    return open_gate({n})\n\n\n" for n in range(80))
    files = {
        "gate.py": f"\n{filler}\f\n@cached\ndef open_gate(side):\n    pass\n\ndef shut_gate():\n    pass\n",
        "boats.py": "class Tug:\n    def load(self): ...\n\nclass Ferry:\n\n    def load(self): ...",
        "moor.h": "int moor_boat(int side);",
        "moor.c": "int tie(void) { return moor_boat(1); }\n/// Makes it fast.\nint moor_boat(int side) {\n}",
        "notes.md": "# Gates\n\nCall open_gate to open the gate. Ferry.load loads the ferry.",
    }
    expected = {
        "open_gate": ("gate.py#L324", "", "def open_gate"),
        "where is gate.shut_gate defined?": ("gate.py#L327", "", "def shut_gate"),
        "how do shut_gate and open_gate differ?": ("gate.py#L324", "", "def open_gate"),
        "berth_41": ("gate.py#L166", "", "def berth_41"),
        "Ferry": ("boats.py#L4", "Ferry", "class Ferry"),
        "Ferry.load": ("boats.py#L6", "Ferry", "    def load"),
        "Tug.load": ("boats.py#L2", "Tug", "    def load"),
        "moor_boat": ("moor.c#L3", "", "int moor_boat"),
    }
    folder = make(tmp_path / "work", files)
    async with app(allow_folder=[str(folder)]) as services:
        for query, (place, section, start) in expected.items():
            answer = await call(services, "search_site", url=str(folder), query=query)
            first = answer["results"][0]
            assert (places(answer, folder)[0], first["section"]) == (place, section)
            assert first["text"].split("\n")[1].startswith(start) and not answer.get("notes")
        assert "Makes it fast" in answer["results"][places(answer, folder).index("moor.c#L2")]["text"]


async def test_a_sites_source_file_stays_below_its_prose(web):
    serve(web, {"guide": page("Guide", "<p>Call moor_boat to tie up.</p>", links=["boat.py"])})
    web.serve("/boat.py", "def moor_boat():\n    pass\n", content_type="text/x-python")
    async with app(allow_private=True) as services:
        assert [each["url"] for each in await results(services, web, "moor_boat")] == [
            "guide#guide",
            "boat.py",
        ]
