"""What pages are made of: trees, visible text, tables, labels and embedded data."""

from typing import TypeAlias

from lxml import etree

Element: TypeAlias = etree._Element

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
