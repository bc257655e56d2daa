import random

from tests.support.rough_day import live_through


def test_a_rough_day_loses_no_minute_repeats_no_burst_and_breaks_no_limit(project, model_server):
    live_through(project, model_server, random.Random(2027))
