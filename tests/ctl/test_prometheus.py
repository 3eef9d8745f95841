"""nudgectl stats --prometheus."""

import pytest

from fixtures.buses import assert_ctl_refuses, ctl
from fixtures.metrics import parse_metrics


def test_it_has_the_figures_of_the_json(bus):
    bus.listen("c")
    for _ in range(3):
        bus.publish("c", b"")
    samples = parse_metrics(ctl("stats", bus.path, "--prometheus").output)
    figures = bus.show("stats")
    assert len(samples) == len(figures)
    assert samples["nudge_bus_batches_total"].value == figures["position"] >= 3
    assert samples["nudge_bus_members"].value == 1
    assert samples["nudge_bus_max_payload_bytes"].value == figures["max_payload"]


def test_any_path_stays_one_label(folder):
    path = folder / 'a"} 1\n\\é'
    ctl("create", path)
    samples = parse_metrics(ctl("stats", path, "--prometheus").output)
    assert samples["nudge_bus_members"].labels == {"bus": f'{folder}/a"}} 1\\x0a\\\\xc3\\xa9'}


@pytest.mark.parametrize("option", ["--json", "--watch"])
def test_it_goes_with_no_other_format(bus, option):
    assert_ctl_refuses(2, f"leave out {option}", "stats", bus.path, "--prometheus", option)
