"""Reads the plan that is stored with an attempt. In one from an earlier version, credentials are in plain text."""

import msgspec
from msgspec.structs import replace

from scrapegate.config.secrets import Secret
from scrapegate.crawl.plan import Plan
from scrapegate.source.credentials import Credentials


def read_plan(stored: bytes) -> tuple[Plan, tuple[Secret, ...]]:
    """The plan with masks in place of its credentials, and those credentials."""
    plan = msgspec.json.decode(stored, type=Plan)
    credentials = Credentials(taken=plan.listing + plan.incremental)
    listing, incremental = map(credentials.in_section, (plan.listing, plan.incremental))
    values = plan.values if plan.discovered else credentials.in_tile(plan.values)
    return replace(plan, listing=listing, incremental=incremental, values=values), credentials.found


def plan_of(stored: bytes) -> Plan:
    return read_plan(stored)[0]
