import asyncio
import json
import re
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

from lovia import Agent, Runner, Todo, tool
from lovia import testing as scripted
from playwright.sync_api import expect

from sessions.demo.agents import all_scripts
from tests.browser.accessibility import serious_violations
from tests.support.events import ago, call, labels, message, plan, state, todos
from tests.support.server import Server, scratch_environment
from tests.support.services import Postgres, Redis
from todoboard.client.connection import Connection
from todoboard.client.delivery import Delivery
from todoboard.client.lovia import BoardPlugin

MARKUP = '"><img src=x onerror="window.hacked=1"><script>window.hacked=1</script>{{7*7}}'


def test_a_real_lovia_agents_steps_tick_in_the_browser(page, server, own_project):
    may_go_on = threading.Semaphore(0)

    @tool
    async def work() -> str:
        """Does the next piece of work."""
        assert await asyncio.to_thread(may_go_on.acquire, timeout=60)
        return "Done."

    def write(*steps):
        return scripted.call("todo_write", {"todos": todos(*steps)})

    script = [write("> Read", "> Fix"), scripted.call("work", {}), write("x Read", "> Fix"), scripted.call("work", {})]
    model = scripted.ScriptedProvider([*script, write("x Read", "x Fix"), scripted.text("Fixed.")])
    plugins = [Todo(), BoardPlugin(url=server.url, key=own_project.write_key)]
    agent = Agent(name="fixer", model=model, tools=[work], plugins=plugins)
    card = page.locator(".card", has_text="Fix the parser")
    with ThreadPoolExecutor() as pool:
        run = pool.submit(asyncio.run, Runner.run(agent, "Fix the parser"))
        try:
            expect(card.locator(".step.in_progress .text")).to_have_text(["Read"])  # lovia demoted the second.
            expect(card.locator("footer")).to_contain_text("running")
            may_go_on.release()
            expect(card.locator(".step.completed .text")).to_have_text(["Read"])
            expect(card.locator(".step.in_progress .text")).to_have_text(["Fix"])
        finally:
            may_go_on.release(2)
    expect(card).to_contain_text("2 of 2")
    assert run.result().output == "Fixed."


def test_the_empty_boards_curl_command_runs_as_copied(page, server):
    suggestion = page.locator(".suggestions li", has_text="Report from any program")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    suggestion.get_by_role("button", name="Copy").click()
    command = page.evaluate("navigator.clipboard.readText()")
    environment = scratch_environment(server.home, TODOBOARD_DATABASE_URL=server.env["TODOBOARD_DATABASE_URL"])
    subprocess.run(["sh", "-c", command], env=environment, check=True, capture_output=True)
    expect(page.locator(".card")).to_contain_text("My first card")
    expect(suggestion).to_be_hidden()


def test_a_wait_comes_first_counts_in_the_title_and_notifies_those_who_asked(page, own_project):
    page.add_init_script(
        """window.shown = [];
        window.Notification = class { static permission = "granted"; static requestPermission = async () => "granted";
          constructor(title, { body }) { shown.push([title, body]); } };"""
    )
    page.reload()
    own_project.send(labels("busy"), state("unasked", "waiting"))
    expect(page).to_have_title("(1) Board · todoboard")
    page.get_by_role("button", name="Notify me").click()
    expect(page.get_by_role("button", name="Notify me")).to_have_attribute("aria-pressed", "true")
    own_project.send(
        state("history", "waiting", at=ago(hours=3)),
        state("purge", "waiting", kind="permission", reason="rm -rf shards/old"),
    )
    expect(page.locator(".card h3")).to_have_text(["history", "unasked", "purge", "busy"])
    expect(page).to_have_title("(3) Board · todoboard")
    assert page.evaluate("shown") == [["Needs permission: purge", "rm -rf shards/old"]]

    page.get_by_role("button", name="Dismiss history").click()
    own_project.send(call("purge", "Bash", "rm"), call("unasked", "Bash", "ls"))
    expect(page).to_have_title("Board · todoboard")


def test_filters_and_the_view_live_in_the_url_and_apply_to_new_cards(page, own_project):
    own_project.send(labels("a", cwd="/srv/api"), labels("w", cwd="/srv/web"))
    page.get_by_label("Repository").select_option("api")
    expect(page).to_have_url(re.compile(r"/\?repository=api$"))
    page.get_by_role("link", name="Compact").click()
    page.get_by_role("link", name="1 working").click()
    expect(page).to_have_url(re.compile(r"repository=api&view=compact&state=working$"))
    own_project.send(labels("w2", cwd="/srv/web"), labels("over", cwd="/srv/api"), state("over", "ended"))
    own_project.send(labels("a2", cwd="/srv/api"))
    expect(page.locator(".card:visible h3")).to_have_text(["a", "a2"])


def test_twenty_sessions_fit_a_laptop_screen_in_the_compact_view(page, own_project):
    own_project.send(*(plan(f"s{number}", "x Read", "> Fix") for number in range(20)))
    page.set_viewport_size({"width": 1366, "height": 768})
    page.goto("/?view=compact")
    expect(page.locator(".card").nth(19)).to_be_in_viewport(ratio=1)


def test_pushed_changes_end_in_the_same_board_as_a_fresh_load_and_leave_focus_alone(page, own_project):
    def cards():
        return page.locator(".card").evaluate_all(
            "cards => cards.map(card => [card.dataset.section, card.id, card.querySelector('.steps')?.children.length])"
        )

    own_project.send(plan("kept", "> A"), labels("second"), labels("third"))
    link = page.get_by_role("link", name="kept")
    link.focus()
    own_project.send(state("second", "ended"), plan("kept", "x A", "B"))
    own_project.send(state("third", "ended"), state("kept", "idle"))
    own_project.send(message("second", "user", "Again"))
    expect(page.locator("#section-working h3")).to_have_text(["Again"])
    expect(link).to_be_focused()
    pushed = cards()
    page.reload()
    assert cards() == pushed


def test_markup_in_any_field_stays_text_on_every_page(page, own_project):
    fields = dict.fromkeys(["title", "source", "branch", "model", "user", "host", "repository"], MARKUP)
    step = {"content": MARKUP, "status": "in_progress", "active_form": MARKUP, "priority": MARKUP, "reason": MARKUP}
    own_project.send(
        labels(MARKUP, **fields),
        message(MARKUP, "user", MARKUP),
        call(MARKUP, "update_plan", {"plan": [step], "explanation": MARKUP}),
        call(MARKUP, MARKUP, {MARKUP: MARKUP}, MARKUP, call_id=MARKUP, data=MARKUP),
        labels(MARKUP, agent=MARKUP),
        state("asks", "waiting", kind="permission", reason=MARKUP),
    )

    def check():
        expect(page.locator("main")).to_contain_text(MARKUP)
        assert page.locator("main img, main script").count() == 0
        assert page.evaluate("window.hacked") is None

    expect(page.locator(".card")).to_have_count(2)
    check()
    for path in ("/", own_project.session(MARKUP)["url"], "/audit"):
        policy = page.goto(path).headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
        check()
    page.locator(".call summary").first.click()
    expect(page.locator(".call .body").first).to_contain_text(json.dumps(MARKUP))
    check()
    page.goto("/admin/board/toolcall/")
    assert page.locator("#result_list img[src=x], #result_list script").count() == 0


def test_the_page_says_when_it_is_cut_off_and_catches_up_after_a_restart(open_as, own_server):
    project = own_server.start().project()
    page = open_as(own_server)
    own_server.kill()
    expect(page.locator("#connection")).to_contain_text("Disconnected")
    own_server.start()
    project.send(plan("s", "Written just after the restart"))
    expect(page.locator(".card")).to_contain_text("Written just after the restart", timeout=10_000)
    expect(page.locator("#connection")).to_have_text("Live")


def test_a_write_to_one_process_shows_in_a_browser_on_another(open_as, tmp_path):
    with Postgres() as postgres, Redis() as redis:
        shared = {"TODOBOARD_DATABASE_URL": postgres.new_database(), "TODOBOARD_REDIS_URL": redis.url}
        with Server(tmp_path / "a", **shared) as a, Server(tmp_path / "b", **shared) as b:
            project = a.start().project()
            page = open_as(b.start())
            for steps, progress in ((["> Read", "Fix"], "0 of 2"), (["x Read", "> Fix"], "1 of 2")):
                project.send(plan("s", *steps))
                expect(page.locator(".card")).to_contain_text(progress)


def test_no_form_of_the_board_or_its_side_pages_has_a_serious_accessibility_fault(open_as, own_server):
    page = open_as(own_server.start())
    assert serious_violations(page) == []
    own_server.stop()
    own_server.start("--demo")
    expect(page.locator(".card")).to_have_count(len(all_scripts()))
    for path in (
        "/",
        "/?view=compact",
        "/?repository=none",
        "/no-such-page",
        "/accounts/login/",
        "/admin/",
        "/admin/board/toolcall/",
    ):
        page.goto(path)
        assert serious_violations(page) == [], path


def test_one_agent_needs_you_and_two_need_you(page, own_project):
    for name, wording in (("first", "1 needs you"), ("second", "2 need you")):
        own_project.send(state(name, "waiting"))
        expect(page.get_by_role("link", name=wording, exact=True)).to_be_visible()


def test_a_subagents_wait_is_also_on_the_page_that_its_card_opens(page, own_project):
    own_project.send(plan("s", "> Clean"), state("s", "waiting", agent="scout", kind="permission", reason="rm -r dist"))
    page.locator(".card.need").click()
    expect(page.locator("#session-head .state")).to_have_text("Needs you")
    expect(page.locator(".wait")).to_contain_text(re.compile(r"Needs permission.*scout\s+rm -r dist", re.DOTALL))
    own_project.send(call("s", "Bash", "rm -r dist", agent="scout"))
    expect(page.locator(".wait")).to_have_count(0)
    expect(page.locator("#session-head .state")).to_have_text("Working")


def test_an_imports_progress_shows_on_an_open_board_of_its_project_alone(page, server, own_project):
    notice = page.locator("#importing")
    with Delivery(Connection(server.url, server.project("elsewhere").write_key)) as delivery:
        delivery.report_import(1, 500)
    with Delivery(Connection(server.url, own_project.write_key)) as delivery:
        delivery.report_import(3, 40)
        expect(notice).to_contain_text("3 of 40 transcripts", timeout=20_000)
        page.reload()
        expect(notice.get_by_role("progressbar")).to_have_attribute("value", "3")
        delivery.report_import(40, 40)
        expect(notice).to_contain_text("The import has finished.", timeout=20_000)
