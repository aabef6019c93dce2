"""Text that is long, runs from right to left, or tries to read as something else."""

from playwright.sync_api import expect

from tests.browser.accessibility import serious_violations
from tests.support.events import call, labels, message, plan, state

LONG = "Look into yet another corner of the code. " * 40
HEBREW = "תקן את login.py היום"
LEFT_EDGE_OF_WORD = """(element, word) => {
  const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (texts.nextNode() && !texts.currentNode.data.includes(word));
  const [range, at] = [new Range(), texts.currentNode.data.indexOf(word)];
  range.setStart(texts.currentNode, at);
  range.setEnd(texts.currentNode, at + word.length);
  return range.getBoundingClientRect().left;
}"""


def test_a_huge_step_or_question_leaves_the_rest_of_the_plan_in_view(page, own_project):
    own_project.send(
        labels("s", branch=LONG[:190]),
        plan("s", f"> {LONG}", "Last"),
        state("s", "waiting", kind="plan", reason="A line\n" * 200),
    )
    page.goto(own_project.session("s")["url"])
    huge, last = page.locator("#plan .step .text").all()
    expect(last).to_be_in_viewport(ratio=1)
    assert serious_violations(page) == []
    huge.click()
    expect(page.locator("#plan .marked")).to_have_count(1)
    assert huge.evaluate("text => text.scrollHeight === text.clientHeight")


def test_a_right_to_left_sentence_with_a_latin_word_keeps_its_order(page, own_project):
    def check(*selectors):
        for selector in selectors:
            place = page.locator(selector, has_text=HEBREW).first
            edges = [place.evaluate(LEFT_EDGE_OF_WORD, word) for word in HEBREW.split()]
            assert edges == sorted(edges, reverse=True), selector

    own_project.send(message("s", "user", HEBREW), plan("s", f"> {HEBREW}"), call("s", "Bash", "ls"))
    own_project.send(state("asks", "waiting", reason=HEBREW))
    check(".card h3", ".card .step", ".ask")
    page.goto(own_project.session("s")["url"])
    check("h1", "#plan .step", ".prose", ".part .title")


def test_direction_controls_are_spelled_out_in_whatever_is_pushed_or_loaded(page, own_project):
    sent, shown = "cat \u202etxt.hs", "cat [U+202E]txt.hs"
    own_project.send(
        labels("s", repository=sent),
        message("s", "user", LONG * 3 + sent),
        call("s", "Bash", {"command": sent}),
        state("s", "waiting", kind="permission", reason=sent),
    )
    expect(page.locator(".ask")).to_have_text(shown)
    expect(page.locator(".card")).to_have_attribute("data-repository", sent)
    page.goto(own_project.session("s")["url"])
    page.get_by_role("button", name="Show all").click()
    page.locator(".call summary").click()
    for selector in (".wait", ".prose", ".call summary", ".call .body"):
        expect(page.locator(selector)).to_contain_text(shown)
