"""Reads a tree with MCMCtree's calibration labels, to set the other programs up from it."""

import dataclasses
import pathlib
import re
from collections.abc import Iterator


@dataclasses.dataclass
class Node:
    name: str = ""
    children: list["Node"] = dataclasses.field(default_factory=list)
    bounds: tuple[float, float] | None = None
    age: float = 0

    def internal(self) -> Iterator["Node"]:
        """Children first."""
        for child in self.children:
            yield from child.internal()
        if self.children:
            yield self

    def tips(self) -> list[str]:
        return [tip for child in self.children for tip in child.tips()] or [self.name]

    def newick(self, above: float | None = None) -> str:
        below = ",".join(child.newick(self.age) for child in self.children)
        text = f"({below})" if below else self.name
        return text + (";" if above is None else f":{above - self.age:.12f}")


def read_tree(path: pathlib.Path) -> Node:
    """The first tree of the file. Soft bounds are read as hard ones."""
    text = path.read_text()
    open_nodes = [Node()]
    for token in re.findall(r"'[^']*'|[()]|[^\s(),']+", text[text.index("(") : text.index(";")]):
        if token == "(":
            open_nodes.append(Node())
        elif token == ")":
            closed = open_nodes.pop()
            open_nodes[-1].children.append(closed)
        elif token.startswith("'"):
            low, high = map(float, re.findall(r"[\d.]+", token)[:2])
            open_nodes[-1].children[-1].bounds = low, high
        else:
            open_nodes[-1].children.append(Node(token))
    return open_nodes[0].children[0]


def set_feasible_ages(root: Node) -> None:
    """The other programs need a starting state inside the bounds."""
    for node in root.internal():
        floor = max(*(child.age for child in node.children), node.bounds[0] if node.bounds else 0)
        node.age = floor + 1e-4

    def spread(node: Node, above: float) -> None:
        top = min(above, node.bounds[1]) if node.bounds else above
        node.age += 0.7 * (top - node.age)
        for child in node.children:
            if child.children:
                spread(child, node.age)

    spread(root, float("inf"))
