"""An incremental tile, through the real stages."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.pipeline.harness import day

SOURCE = """\
start_date: 2026-11-01
politeness: {requests_per_minute: 6000000}
tiles: [boots]
listing: {url: URL/posts, items: posts, paginate: none}
incremental: {new: {field: posted, param: since}}
key: id
fields:
  id: {type: integer, anchors: [{json: id}]}
  title: {type: text, anchors: [{json: title}]}
  posted: {type: datetime, anchors: [{json: posted}]}
"""


class Feed:
    """Gives only the newest `limit` posts, and does not say so."""

    def __init__(self, world):
        self.world, self.posts, self.limit = world, [], None
        world.server.handler = self
        world.write(SOURCE)

    def live(self, number, count):
        start = datetime.combine(day(number - 1), datetime.min.time(), UTC)
        for n in range(count):
            id, posted = len(self.posts), start + timedelta(minutes=n)
            self.posts.insert(0, {"id": id, "title": f"Post {id}", "posted": posted.isoformat()})
        self.world.run(number)
        return self.world.status()

    def __call__(self, hit):
        return {
            "posts": [post for post in self.posts if post["posted"] > hit.query.get("since", "")][
                : self.limit
            ]
        }


@pytest.fixture
def feed(world):
    feed = Feed(world)
    for number, count in enumerate((200, 38, 44, 41, 36, 40, 43, 39), 1):
        assert feed.live(number, count).verdict == "published"
    return feed


def test_quiet_days_and_busy_days_publish(feed):
    for number, count in enumerate((0, 2, 40, 150, 41), 9):
        assert feed.live(number, count).published_day == day(number)
    assert feed.world.sql("SELECT count(*) FROM records") == [(len(feed.posts),)]


def test_what_a_collapsed_increment_left_out_comes_with_the_next(feed):
    feed.limit = 5
    (warning,) = feed.live(9, 40).warnings
    assert "5 rows;" in warning["reason"] and "asks again from the same watermark" in warning["reason"]
    feed.limit = None
    assert feed.live(10, 40).published_day == day(10)
    assert feed.world.sql("SELECT count(*) FROM records") == [(len(feed.posts),)]


def test_a_day_with_no_rows_hides_no_edit(feed):
    feed.limit = 0
    assert feed.live(9, 0).rows == 0
    feed.limit = None
    feed.world.edit("{json: title}", "{json: posted}")
    assert "2026-11-08 changes title" in feed.live(10, 40).failed[0]["reason"]
    feed.world.accept_edit()
    assert feed.live(11, 40).published_day == day(11)
