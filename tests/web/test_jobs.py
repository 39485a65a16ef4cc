"""Jobs and workflows, and background work as a chat shows it."""

import re

from playwright.sync_api import expect

from tests.support.automation import Desk, answering
from tests.support.browser import PHONE, button, check_accessible, follow, say, turns
from tests.support.provider import Call, Hold


def delegate(*prompts):
    return Call("delegate", {"tasks": [{"prompt": prompt} for prompt in prompts]})


def test_a_job_is_started_followed_down_its_tree_answered_given_feedback_and_deleted(server, visit, provider):
    answering(
        provider,
        Lead=[
            Call("write_board", {"key": "plan", "text": "<b>Mail</b> first"}),
            delegate("Mail her"),
            "Led.",
        ],
        Mail=[Call("send_mail", {"to": "ann"})],
        Write=[["Drafting.", writing := Hold()]],
    )
    page = visit(server, "/jobs")
    button(page, "New job").click()
    page.get_by_label("Pipeline").check()
    page.get_by_role("textbox", name="Task 1").fill("Lead the work")
    page.get_by_role("textbox", name="Task 2").fill("Write it up")
    check_accessible(page)
    button(page, "Start").click()

    nodes = page.get_by_role("list", name="Diagram").get_by_role("button")
    expect(nodes).to_have_text([re.compile("task1 +Needs you"), re.compile("task2 +Queued after task1")])
    page.get_by_role("link", name="All jobs").click()
    expect(page.get_by_role("list", name="Open jobs").get_by_role("listitem")).to_contain_text("Needs you")
    page.get_by_role("link", name="Lead the work").click()
    page.get_by_role("list", name="Steps of Mail her").get_by_role("button").click()
    expect(page.get_by_role("group", name="Trace of task1")).to_contain_text(
        re.compile("Mail her.*send_mail")
    )
    expect(page.get_by_role("list", name="Blackboard")).to_contain_text("plan<b>Mail</b> firstFrom task1")
    check_accessible(page)
    button(page.get_by_role("form", name="Approval"), "Approve").click()

    nodes.last.press("Enter")
    expect(page.get_by_role("group", name="Trace of task2")).to_contain_text("Drafting.")
    writing.release()
    result = page.get_by_role("region", name="Result")
    expect(result).to_contain_text("Drafting.")
    page.get_by_label("Your feedback").fill("Shorter")
    button(page, "Send feedback").click()
    expect(result).to_contain_text("Did Shorter")
    expect(page.get_by_role("list", name="Messages")).to_contain_text("ShorterFrom you to task2")
    expect(page.get_by_role("definition").last).to_contain_text("tokens in")
    expect(page.get_by_text("Your chats will be listed here.")).to_be_visible()

    address = page.url
    button(page, "Delete").click()
    button(page.get_by_role("dialog"), "Delete").click()
    expect(page.get_by_text("No job has ended yet")).to_be_visible()
    follow(page, address)
    expect(page.get_by_text("This job is not here")).to_be_visible()


def test_a_workflow_is_defined_past_a_refusal_run_as_a_diagram_and_cancelled(server, visit, provider):
    answering(provider, Wait=[Hold()])
    page = visit(server, "/workflows/new")
    field, nodes = page.get_by_label, page.get_by_role("list", name="Diagram").get_by_role("button")
    field("Name", exact=True).fill("Report")
    button(page, "Add an input").click()
    field("Input’s name").fill("order")
    button(page, "inputs.order").click()
    expect(field("Prompt")).to_have_value("{{inputs.order}}")
    button(page, "Add a step").click()
    field("Call a tool").check()
    field("Tool", exact=True).select_option("echo")
    button(page, "steps.step1").click()
    field("times", exact=True).fill("twice")
    nodes.first.click()
    field("Step’s name").fill("")
    field("Step’s name").press_sequentially("step2a")
    field("step2", exact=True).check()

    button(page, "Create").click()
    step = page.get_by_role("group", name="Step step2", exact=True)
    expect(step.get_by_role("alert")).to_have_text("The step step2 has no valid JSON for times.")
    expect(field("text", exact=True)).to_have_value("{{steps.step2a}}")
    field("times", exact=True).fill("2")
    button(page, "Create").click()
    expect(step.get_by_role("alert")).to_contain_text("These steps form a cycle")
    check_accessible(page)
    page.reload()
    field("step2", exact=True).uncheck()
    button(page, "Create").click()

    def run(order):
        button(page, "Run").click()
        field("order").fill(order)
        button(page, "Start").click()

    run("Go")
    expect(page.get_by_role("region", name="Result")).to_contain_text("Did GoDid Go")
    page.get_by_role("link", name="its workflow").click()
    page.set_viewport_size(PHONE)
    run("Wait")
    expect(nodes).to_have_text([re.compile("step2a +Running"), re.compile("step2 +Queued after step2a")])
    check_accessible(page)
    button(page, "Cancel").click()
    expect(nodes).to_contain_text(["Cancelled", "Cancelled"])

    page.get_by_role("link", name="its workflow").click()
    expect(page.get_by_role("list", name="Runs").get_by_role("listitem")).to_contain_text(
        ["Cancelled", "Completed"]
    )
    nodes.last.click()
    field("times", exact=True).fill("3")
    button(page, "Save").click()
    button(page, "Delete").click()
    (saved,) = Desk(server.http)("GET", "/workflows")["items"]
    assert saved["steps"][1]["arguments"] == {"text": "{{steps.step2a}}", "times": 3}
    button(page.get_by_role("dialog"), "Delete").click()
    expect(page.get_by_role("link", name="New workflow")).to_be_visible()
    expect(page.get_by_role("list", name="Workflows")).to_have_count(0)


def test_a_chat_shows_delegated_work_a_plan_and_a_routine_to_approve(server, visit, provider):
    page = visit(server, timezone_id="Asia/Tokyo")
    trigger = {"type": "cron", "cron": "0 8 * * 1-5"}
    routine = {
        "action": "create",
        "prompt": "Read\u202e the news",
        "trigger": trigger,
        "approved": ["send_mail"],
    }
    answering(
        provider,
        Share=[delegate("Mail her", "Wait for it")],
        Mail=[Call("send_mail", {"to": "ann"})],
        Wait=[Hold()],
        Remind=[Call("set_routine", routine)],
    )
    say(page, "Share it out")
    work, sidebar = page.get_by_role("region", name="Delegated tasks"), page.get_by_role("navigation")
    expect(work.get_by_role("listitem")).to_have_text(
        [re.compile("Mail her +Needs you"), re.compile("Wait for it +Running")]
    )
    expect(sidebar.get_by_role("listitem").get_by_role("img", name="Answering")).to_have_count(1)
    expect(sidebar).not_to_contain_text("Needs you")
    expect(page.get_by_text("The agent is waiting for you.")).to_have_count(0)
    check_accessible(page)
    button(work, "Approve").click()
    expect(work.get_by_role("listitem").first).to_contain_text("Completed")
    button(work, "Cancel").click()
    expect(turns(page)).to_contain_text("The user cancelled it.")
    expect(turns(page)).to_have_attribute("data-status", "completed")

    plan = page.get_by_role("form", name="Plan mode")
    say(page, "/plan Tidy up")
    button(plan, "Revise").click()
    page.keyboard.type("Keep the logs\n")
    expect(plan).to_contain_text("Revision 1")
    button(plan, "Approve").click()
    expect(turns(page).last).to_contain_text("Did The plan is approved")
    expect(plan).to_have_count(0)
    expect(turns(page).last).to_have_attribute("data-status", "completed")

    say(page, "Remind me every weekday")
    card = page.get_by_role("form", name="Approval")
    expect(card).to_contain_text("Create this routine?")
    expect(card.get_by_role("definition")).to_have_text(
        ["Every weekday at 08:00", "ReadU+202E the news", "The one that asks", "send_mail"]
    )
    expect(button(card, "Always allow")).to_have_count(0)
    expect(sidebar).to_contain_text("Needs you")
    expect(button(card, "Approve")).not_to_have_css("padding-left", "0px")
    expect(card).to_contain_text("sets your time zone to this device’s, Asia/Tokyo")
    button(card, "Approve").click()
    expect(turns(page).last).to_have_attribute("data-status", "completed")
    assert [each.trigger.timezone for each in server.client.list_routines().items] == ["Asia/Tokyo"]

    say(page, "/plan Another")
    expect(button(plan, "Drop")).to_be_enabled()
    check_accessible(page)
    button(plan, "Drop").click()
    expect(plan).to_have_count(0)

    say(page, "/timezone Europe/Oslo")
    expect(page.get_by_role("textbox", name="Message")).to_have_value("")
    follow(page, "/settings")
    expect(page.get_by_label("Time zone")).to_have_value("Europe/Oslo")
