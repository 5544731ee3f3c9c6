"""Works out the currency or unit of an expression from those of its inputs. Amounts are never converted."""

from collections.abc import Mapping
from typing import Literal

from scrapegate.sql.syntax import Node, children, function_of
from scrapegate.values.types import FieldType
from scrapegate.values.value import Ambiguous

UnitKind = Literal["currency", "measure"]
# A currency, another unit or both, each with its power. A price a kilogram has GBP to the 1 and kg to the -1.
Unit = dict[UnitKind, tuple[str, int]]

# Their results have no unit, whatever their arguments have.
_WITHOUT_UNIT = (
    "||", "concat", "concat_ws", "format", "printf", "len", "length", "list_count",
    "sign", "ln", "log", "log2", "log10", "exp", "sqrt", "cbrt",
)  # fmt: skip
_TESTS = ("COMPARE_", "CONJUNCTION_", "OPERATOR_NOT", "OPERATOR_IS_")
_POWERS = {1: "", 2: "²", 3: "³"}


def unit_kind(kind: FieldType) -> UnitKind:
    return "currency" if kind.element.is_price else "measure"


def unit_of(node: Node, units: Mapping[str, Unit]) -> Unit:
    """Raises `Ambiguous` where two currencies or two units meet. A plain number takes the unit of its neighbour."""
    if "column" in node:
        return units.get(node["column"], {})
    function, parts = function_of(node), [unit_of(child, units) for child in children(node)]
    if function in _WITHOUT_UNIT or node.get("type_expr", {}).get("type_name", "").upper() == "VARCHAR":
        return {}
    if function in ("*", "/", "//"):
        return _product(parts[0], parts[1], 1 if function == "*" else -1)
    known = [each for each in parts if each]
    for other in known[1:]:
        if other != known[0]:
            raise Ambiguous(f"it mixes {symbol(known[0])} and {symbol(other)}")
    if function in ("pow", "power", "**", "^") and known:
        exponent = children(node)[-1].get("literal", {}).get("text", "")
        whole = int(exponent) if exponent.isdecimal() else 0
        return {kind: (name, power * whole) for kind, (name, power) in known[0].items() if whole}
    return known[0] if known and not node["type"].startswith(_TESTS) else {}


def currency_of(unit: Unit) -> str | None:
    """The currency of an amount of money, such as a price or a price a kilogram."""
    name, power = unit.get("currency", (None, 0))
    return name if power == 1 else None


def symbol(unit: Unit) -> str:
    """Such as `cm²` or `GBP/kg`."""
    above, below = (
        "·".join(
            name + _POWERS.get(abs(power), f"^{abs(power)}")
            for _, (name, power) in sorted(unit.items())
            if sign * power > 0
        )
        for sign in (1, -1)
    )
    return f"{above}/{below}" if below else above


def _product(left: Unit, right: Unit, sign: int) -> Unit:
    product = dict(left)
    for kind, (name, power) in right.items():
        known, so_far = product.pop(kind, (name, 0))
        if known != name:
            raise Ambiguous(f"it mixes {known} and {name}")
        if total := so_far + sign * power:
            product[kind] = name, total
    return product
