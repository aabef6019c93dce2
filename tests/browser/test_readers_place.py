"""A live session page keeps what the reader is looking at, however the news regroups the conversation."""

import pytest
from playwright.sync_api import expect

from tests.support.events import call, message, plan, state
from tests.support.stories import reads, timed

LONG_REPLY = "\n\n".join(f"Paragraph {number}." for number in range(200))
REFRESH = "**/*refresh=*"


@pytest.fixture(scope="module")
def owner(project):
    return project.add_person("owner")


@pytest.fixture
def read(open_as, server, project, owner):
    page = open_as(server, owner)

    def open_session(*events):
        project.send(*timed(events, seconds=1))
        page.goto(project.session(events[0]["session"])["url"])
        expect(page.locator("#connection")).to_have_text("Live")
        return page

    return open_session


def scroll_to(locator):
    locator.evaluate("element => element.scrollIntoView({block: 'center'})")
    return pytest.approx(locator.bounding_box()["y"], abs=1)


def row(page, text):
    return page.locator(".call", has=page.locator("> summary", has_text=text))


@pytest.mark.parametrize("name", ["first", "second"])
def test_a_step_that_is_ticked_without_being_started_takes_over_the_calls_in_view(read, project, name):
    looked = call(name, "Grep", {"pattern": "first look"}, "found")
    earlier = [plan(name, "Survey", "Repair", "x Greet")] if name == "second" else []
    long_output = call(name, "Bash", {"command": "seq 500"}, "\n".join(map(str, range(500))))
    work = [*reads(name, 20), long_output, *reads(name, 8)]
    page = read(message(name, "user", "Go"), plan(name, "Survey", "Repair", "Greet"), looked, *earlier, *work)
    watched = row(page, "seq 500")
    watched.locator("> summary").click()
    output = watched.locator(".terminal pre")
    output.evaluate("box => { box.scrollTop = 900; getSelection().selectAllChildren(box); }")
    place = scroll_to(watched)

    project.send(plan(name, "x Survey", "> Repair", "x Greet"), *reads(name, 1))
    expect(page.locator(".part", has=watched).locator("> summary")).to_contain_text("Survey")
    assert watched.bounding_box()["y"] == place
    assert output.evaluate("box => box.scrollTop") == 900
    assert page.evaluate("getSelection().toString()").startswith("0\n1\n")


def test_a_long_reply_stays_open_and_in_place_as_its_agent_goes_on_and_stops_again(read, project):
    name = "reply"
    page = read(
        message(name, "user", "Go"), *reads(name, 150), message(name, "assistant", LONG_REPLY), state(name, "idle")
    )
    page.get_by_role("button", name="Show all").click()
    line = page.get_by_text("Paragraph 120.")
    place = scroll_to(line)

    project.send(state(name, "working"))
    expect(page.locator(".part .message.assistant")).to_have_count(1)
    assert line.bounding_box()["y"] == place
    project.send(state(name, "idle"))
    expect(page.locator(".tab > .message.assistant")).to_have_count(1)
    assert line.bounding_box()["y"] == place
    project.send(call(name, "Bash", {"command": "make more"}))
    expect(row(page, "make more")).to_have_count(1)
    assert line.bounding_box()["y"] == place


def test_the_row_that_has_the_focus_is_kept_up_to_date_like_any_other(read, project):
    running = call("focused", "Bash", {"command": "pytest"}, None)
    page = read(message("focused", "user", "Go"), running)
    summary = row(page, "pytest").locator("> summary")
    summary.click()
    project.send({**running, "output": "1 failed in 1.0s", "exit_code": 1})
    expect(summary).to_contain_text("failed")
    expect(summary).to_be_focused()


@pytest.mark.parametrize("linked", [False, True], ids=["opened", "linked"])
def test_a_raw_call_shows_its_result_and_is_not_fetched_for_other_news(read, project, linked):
    name = f"raw-{linked}"
    running = call(name, "Bash", {"command": "make slowly", "timeout": 7}, None)
    page = read(message(name, "user", "Go"), running)
    watched = row(page, "make slowly")
    if linked:
        page.goto(f"{page.url}?call={running['call_id']}")
        expect(page.locator("#connection")).to_have_text("Live")
    else:
        watched.locator("> summary").click()
    watched.get_by_role("link", name="Raw").click()
    expect(watched).to_contain_text('"timeout": 7')
    expect(watched).to_contain_text("No result has arrived")

    project.send({"session": name, "type": "tool_result", "call_id": running["call_id"], "output": "made at last"})
    expect(watched).to_contain_text("made at last")
    expect(watched).to_contain_text('"timeout": 7')

    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    for command in ("make more", "make the rest"):
        with page.expect_response("**/call?*&fragment"):
            project.send(call(name, "Bash", {"command": command}))
    assert not [url for url in fetched if url.endswith("=raw")]
    expect(watched).to_contain_text('"timeout": 7')


def test_the_end_of_a_long_step_does_not_take_in_the_next_steps_calls(read, project):
    page = read(plan("long", "> Survey", "Repair"), *reads("long", 30))
    project.send(*reads("long", 140), call("long", "Bash", {"command": "last of the survey"}))
    expect(page.locator(".rest")).to_have_count(1)
    page.locator(".rest").scroll_into_view_if_needed()
    scroll_to(row(page, "last of the survey"))

    project.send(plan("long", "x Survey", "> Repair"), call("long", "Bash", {"command": "first repair"}))
    expect(page.locator(".part", has_text="first repair").locator("> summary")).to_contain_text(["Repair"])
    expect(page.locator(".rest .call").last).to_contain_text("revision 2")
    expect(row(page, "first repair")).to_have_count(1)


def test_a_long_step_stays_loaded_when_it_hands_a_call_on_to_the_next_step(read, project):
    name = "handed"
    page = read(plan(name, "> Survey", "Repair"), *reads(name, 30))
    project.send(*reads(name, 140))
    expect(page.locator(".rest")).to_have_count(1)

    # The rest of the step is fetched before the page has learnt that the step is over.
    held = []
    page.route(REFRESH, lambda route: held.append(route), times=1)
    with page.expect_request(REFRESH):
        project.send(call(name, "Bash", {"command": "last of the survey"}))
    project.send(plan(name, "x Survey", "> Repair"), call(name, "Bash", {"command": "first repair"}))
    page.locator(".rest").scroll_into_view_if_needed()
    expect(page.locator(".rest .call").last).to_contain_text("first repair")
    watched = row(page, "last of the survey")
    place = scroll_to(watched)
    held[0].continue_()

    repair = page.locator(".part", has_text="first repair")
    expect(repair.locator("> summary")).to_contain_text(["Repair"])
    expect(page.locator(".rest .call").last).to_contain_text("revision 2")
    assert watched.bounding_box()["y"] == place
    expect(repair.get_by_role("button", name="Show earlier")).to_have_count(0)


def test_each_step_is_fetched_once_however_many_are_opened_together(read):
    name = "unfolded"
    plans = [("> One", "Two", "Three"), ("x One", "> Two", "Three"), ("x One", "x Two", "> Three")]
    work = [event for steps in plans for event in (plan(name, *steps), *reads(name, 60))]
    page = read(*work, state(name, "ended"))
    held = []
    page.route("**/stream?*", lambda route: held.append(route.request.url))
    with page.expect_request("**/stream?*"):
        page.get_by_role("button", name="Expand all").click()
    page.wait_for_timeout(500)
    assert len(held) == len(set(held))


@pytest.mark.parametrize("means", ["PageUp", "scrollbar"])
def test_follow_ends_when_the_reader_scrolls_up(read, project, means):
    page = read(plan(means, "> Survey"), *reads(means, 30))
    follow = page.get_by_role("button", name="Follow")
    follow.click()
    project.send(*reads(means, 30), call(means, "Bash", {"command": "followed"}))
    expect(row(page, "followed")).to_be_in_viewport()
    expect(follow).to_have_attribute("aria-pressed", "true")

    if means == "scrollbar":
        page.evaluate("scrollBy(0, -500)")  # A page learns no more than this of a drag.
    else:
        page.keyboard.press(means)
    expect(follow).to_have_attribute("aria-pressed", "false")
    project.send(call(means, "Bash", {"command": "not followed"}))
    expect(page.locator("#tabs")).to_contain_text("Tool calls 63")
    expect(row(page, "not followed")).not_to_be_in_viewport()


def shown_matches(page):
    """The highlighted texts that are on the screen, and not scrolled out of their box or covered."""
    return page.wait_for_function(
        """() => {
          const shown = [...CSS.highlights.get("match") ?? []].filter((range) => {
            const { x, y, height } = range.getBoundingClientRect();
            return document.elementFromPoint(x + 1, y + height / 2)?.contains(range.startContainer);
          });
          return shown.length && shown.map(String);
        }"""
    ).json_value()


def test_a_search_hit_opens_at_the_match_however_deep_it_lies(read):
    filler = "".join(f"line {number} is quite fine\n" for number in range(2000))
    page = read(
        message("deep", "user", f"{LONG_REPLY}\n\nFeed the **okapi**.\n\n{LONG_REPLY}"),
        call("deep", "Bash", {"command": "make"}, f"zebra\n{filler}the \x1b[31mZé\x1b[0mbra escaped\n{filler}"),
        call("deep", "Bash", {"command": "ls"}, f"{filler[:5000]}getIbexCount\n{filler[:5000]}"),
        call("deep", "Bash", {"command": "true", "description": "Groom the yak"}),
    )
    for query, shown in {
        "zebra escaped": ["Zébra", "escaped"],
        "ibex": ["Ibex"],
        "okapi": ["okapi"],
        "yak": ["yak"],
    }.items():
        page.goto(f"/search?q={query}")
        page.locator(".hit").click()
        expect(page.locator("#connection")).to_have_text("Live")
        assert shown_matches(page) == shown
