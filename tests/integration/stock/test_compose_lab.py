"""The programs of the compose lab, without the containers."""

import re

import pytest

from harness import ROOT
from harness.waiting import wait_for


@pytest.mark.settings({"num.partitions": 3})
def test_both_groups_see_what_the_shop_sells(processes, daftar, broker):
    email, analytics, shop = (
        processes.start(name, ["node", ROOT / f"docker/lab/{name}.js"], {"BROKERS": daftar.address})
        for name in ("email", "analytics", "shop")
    )
    order = wait_for("a sale", shop.output)[0].removeprefix("sold ")

    def steps():
        return re.findall(rf"{order} is (\w+)", "\n".join(email.output()))

    wait_for("the last email", lambda: "shipped" in steps())
    assert steps() == ["created", "paid", "shipped"]
    wait_for("the totals", lambda: any(line.startswith("2 paid, $") for line in analytics.output()))
    assert (email.stop(), analytics.stop()) == (0, 0)
