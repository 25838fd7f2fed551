"""The confusion matrix: a map of the whole, and blocks of intents that are small enough to read."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from edge_cll.evaluation.markup import Content, Markup, tag
from edge_cll.wording import NO_INTENT

# Up to `WHOLE` intents make one block. More are cut into blocks of at most `BLOCK`.
WHOLE, BLOCK = 30, 12
Cells = Counter[tuple[str, str]]


def matrix(cells: Cells) -> list[Content]:
    """`cells` counts by expected and answered intent, where "" is no intent."""
    rows: dict[str, Counter[str]] = defaultdict(Counter)
    for (expected, answered), count in cells.items():
        rows[expected][answered] = count
    names = sorted({name for pair in cells for name in pair if name})
    key = "Rows are expected intents, and columns the answers."
    if len(names) <= WHOLE:
        return [tag("p", key), _block(names, rows, whole=True)]
    groups = blocks(names, cells)
    key += (
        " Intents that are taken for each other are put side by side, and no intent comes last."
        " Each square on the map leads to its"
        " block below, where “others” counts the answers outside the block."
    )
    figures = (
        tag("figure", tag("figcaption", f"Block {n}"), _block(group, rows), id=f"block{n}")
        for n, group in enumerate(groups, 1)
    )
    return [tag("p", key), _map(groups, rows), tag("div", figures, class_="blocks")]


def blocks(names: Sequence[str], cells: Cells) -> list[list[str]]:
    """The most confused pairs are joined first, and the most troubled blocks come first."""
    between: Cells = Counter()
    for (one, other), count in cells.items():
        if one and other and one != other:
            between[min(one, other), max(one, other)] += count
    group: dict[str, tuple[str, ...]] = {name: (name,) for name in names}
    for (one, other), _ in between.most_common():
        if group[one] != group[other] and len(joined := group[one] + group[other]) <= BLOCK:
            group.update(dict.fromkeys(joined, joined))
    trouble: Counter[tuple[str, ...]] = Counter(dict.fromkeys(group.values(), 0))
    for (one, _), count in between.items():
        trouble[group[one]] += count
    packed: list[list[str]] = []
    for members, _ in trouble.most_common():
        roomy = next((block for block in packed if len(block) + len(members) <= BLOCK), None)
        if roomy is None:
            packed.append([*members])
        else:
            roomy += members
    return packed


def _block(names: list[str], rows: dict[str, Counter[str]], whole: bool = False) -> Markup:
    def heading(name: str, scope: str) -> Markup:
        shown = tag("bdi", name) if name else tag("i", NO_INTENT)
        return tag("th", tag("span", shown), scope=scope, title=name or NO_INTENT)

    def cell(count: int, total: int, kind: str) -> Markup:
        if not count:
            return tag("td")
        return tag("td", count, class_=kind, style=f"--share:{count / total:.2f}")

    def row(name: str) -> Markup:
        counts, total = rows[name], rows[name].total()
        own = [cell(counts[at], total, "right" if at == name else "wrong") for at in (*names, "")]
        others = total - sum(counts[at] for at in (*names, ""))
        rest = [cell(others, total, "wrong")] * (not whole and bool(name))
        return tag("tr", heading(name, "row"), own, rest)

    columns = [heading(name, "col") for name in (*names, "")]
    columns += [tag("th", tag("span", tag("i", "others")), scope="col")] * (not whole)
    body = tag("tbody", (row(name) for name in [*names, *[""] * bool(rows[""])]))
    grid = tag("table", tag("thead", tag("tr", tag("td"), columns)), body, class_="matrix")
    return tag("div", grid, class_="scroll")


def _map(groups: list[list[str]], rows: dict[str, Counter[str]]) -> Markup:
    place = {name: at for at, name in enumerate([*(n for group in groups for n in group), ""])}
    squares = [
        tag(
            "a",
            tag("rect", x=at, y=at, width=len(group), height=len(group), class_="square"),
            tag("title", f"Block {number}"),
            href=f"#block{number}",
        )
        for number, group in enumerate(groups, 1)
        for at in [place[group[0]]]
    ]
    dots = [
        tag(
            "rect",
            **{"x": place[answered], "y": place[expected], "width": 1, "height": 1},
            class_="right" if expected == answered else "wrong",
            opacity=min(1, 0.3 + 2 * count / total),
        )
        for expected, counts in rows.items()
        for total in [counts.total()]
        for answered, count in counts.items()
    ]
    box = f"0 0 {len(place)} {len(place)}"
    return tag("svg", dots, squares, viewBox=box, class_="map", aria_label="All the intents")
