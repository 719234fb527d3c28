"""What every part of a specification's reader needs."""

import re
from typing import Any

from trotline.document.blocks import Block, Paragraph
from trotline.document.text import Text, joined
from trotline.extract.openapi.anchors import Anchors
from trotline.extract.openapi.fields import Fields
from trotline.extract.openapi.labels import Labels
from trotline.extract.openapi.nodes import References
from trotline.extract.openapi.prose import Prose
from trotline.extract.openapi.shapes import Shapes


class Context:
    def __init__(self, specification: dict[str, Any], url: str) -> None:
        self.references, self.prose, self.anchors = References(specification, url), Prose(url), Anchors()
        self.root = root = self.references.root
        self.schemas = [*root.at("components").at("schemas").entries(), *root.at("definitions").entries()]
        self.schema_anchors = {
            node.pointer: self.anchors.claim("schema-" + re.sub(r"[^\w.-]+", "-", name)[-90:])
            for name, node in self.schemas
        }
        self.shapes = Shapes(self.references)
        self.labels = Labels(self.references, self.shapes, self.schema_anchors)
        self.fields = Fields(self.shapes, self.labels, self.prose)


def line(*parts: Text | str) -> Block:
    return Paragraph(joined(parts))
