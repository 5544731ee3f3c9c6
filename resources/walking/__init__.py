"""A tile's walk: from its listing to every item's page, with a verdict on whether anything was missed.

A walk depends only on its plan and on the fetcher's answers, so the archive can replay it.
"""

from resources.walking.leads import Lead
from resources.walking.plan import Plan, first_requests, own_hosts, plan_for
from resources.walking.settling import settle
from resources.walking.walk import Walk, replay_tile, walk_tile
from resources.walking.watermarks import watermarks_of

__all__ = [
    "Lead",
    "Plan",
    "Walk",
    "first_requests",
    "own_hosts",
    "plan_for",
    "replay_tile",
    "settle",
    "walk_tile",
    "watermarks_of",
]
