"""Limits as an operator sets them, and usage as the charts and tables show it."""

import tomllib

from playwright.sync_api import expect

from tests.support.browser import PHONE, button, check_accessible, follow
from tests.support.servers import ServerThread
from tests.web.forms import agree, dialog, field, fill, go, rows


def test_limits_are_set_and_usage_is_read_by_keyboard_and_on_a_phone(tmp_path, provider, visit):
    config = tmp_path / "turnkeep.toml"
    config.write_text('[limits.prices."old:v1.5"]\ninput = 1\noutput = 2\n')
    with ServerThread(tmp_path / "data", provider, config=config, knowledge={"embedder": "none"}) as server:
        # West of Greenwich, a UTC day would be named as the one before.
        page = visit(server.start(), "/usage", timezone_id="America/Los_Angeles", locale="en-US")
        expect(page.get_by_text("Nothing was used in this period")).to_be_visible()

        go(page, "Settings", "Turnkeep")
        go(page, "Server")
        fill(page, **{"A user’s daily tokens": "1000", "A tenant’s daily cost": "8"})
        button(page, "Remove old:v1.5").click()
        button(page.get_by_role("group", name="Prices"), "Add").click()
        fill(dialog(page), Name="new:v2.5", Input="0.25", Output="3")
        agree(page, "Done")
        button(page, "Save").click()
        expect(page.get_by_text("Saved, and in force.")).to_be_visible()
        assert tomllib.loads(config.read_text())["limits"] == {
            "user": {"daily_tokens": 1000},
            "tenant": {"daily_cost": 8},
            "prices": {"new:v2.5": {"input": 0.25, "output": 3}},
        }

        today = server.client.get_usage().last_day
        number = today.toordinal() - 719_163
        used = [(number, "large", 900, 2_000_000), (number - 1, "large", 400, 500_000)]
        used += [(number - 1, f"small-{each}", 0, 0) for each in range(8)]
        with server.sql() as connection:
            connection.exec_driver_sql(
                "INSERT INTO daily_usage (owner_pk, tenant_pk, calls, tokens_out, day, model, tokens_in, cost)"
                " SELECT pk, tenant_pk, 1, 100, ?, ?, ?, ? FROM users",
                used,
            )

        go(page, "Usage", "Turnkeep")
        expect(page.get_by_role("definition")).to_have_text(["$2.50", "10", "1,300", "1,000"])
        expect(page.get_by_text("Used up", exact=True)).to_be_visible()
        expect(page.get_by_role("meter", name="Your tenant’s cost")).to_have_attribute("aria-valuenow", "25")
        expect(rows(page, "Legend").nth(7)).to_have_text("All others")
        tokens = page.get_by_role("slider", name="Tokens by day")
        expect(tokens).to_have_attribute("aria-valuetext", f"{today:%a, %b} {today.day}: 1,000; large 1,000")
        tokens.press("ArrowLeft")
        expect(tokens).to_contain_text("1,300All others200")
        page.get_by_text("Each day as a table").click()
        newest = page.get_by_role("region", name="Usage by day").get_by_role("row").nth(1)
        expect(newest.get_by_role("cell")).to_have_text(["1", "900", "100", "$2.00"])
        page.set_viewport_size(PHONE)
        check_accessible(page)

        field(page, "Period").select_option("Last 52 weeks")
        field(page, "Whose").select_option("all")
        field(page, "Split by").select_option("user")
        cost = page.get_by_role("slider", name="Cost by week")
        cost.press("End")
        expect(cost).to_contain_text("$2.50default/owner$2.50")

        in_cluster = server.http.get("/config").json()
        for state in in_cluster["settings"].values():
            state["editable"] = False
        page.route("**/config", lambda route: route.fulfill(json=in_cluster))
        follow(page, "/settings/models")
        expect(page.get_by_text("one node of a cluster")).to_be_visible()
        expect(button(page, "Add provider")).to_be_disabled()
