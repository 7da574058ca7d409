"""The console, in real Chromium, at desktop and phone sizes."""

import io
import re
import signal
import threading

import pytest
from PIL import Image, ImageChops
from playwright.sync_api import expect
from std_msgs.msg import Bool

from hardware_guard_ros import credentials
from support.browser import sign_in, visit
from support.cell import LIVE, OUT, PASSWORD, refused
from support.harness import harness
from support.probe import until

NEAR = {"left": {"left_joint1": 0.3}}


def button(page, name):
    return page.get_by_role("button", name=name)


def answer(page, name):
    """Playwright scrolls the page when it must retry a click, and that disarms Approve."""
    expect(button(page, name)).to_be_enabled()
    button(page, name).click()


def state(page):
    return page.locator("#state")


def ask(cell, targets=NEAR, **more):
    return cell.agent.tool("move_joints", targets=targets, **more, **LIVE)


def picture(page):
    return Image.open(io.BytesIO(page.locator("#stage").screenshot())).convert("RGB")


def changes(page, act):
    before = picture(page)
    act()
    return until(lambda: ImageChops.difference(before, picture(page)).getbbox())


def test_a_session_and_a_motion_are_approved_and_another_denied(cell, page):
    expect(state(page)).to_contain_text("Read-only")
    request = cell.agent.tool("hardware_guard_open", reason="tidy up", arms=["left"])
    expect(button(page, "Deny")).to_be_enabled()
    *first, last = page.get_by_role("checkbox").all()
    for box in first:
        box.check()
    page.wait_for_timeout(1300)
    expect(button(page, "Approve")).to_be_disabled()
    last.check()
    answer(page, "Approve")
    assert cell.wait(request)["approved_by"] == "olga"
    expect(state(page)).to_contain_text(re.compile(r"Live\s*agent has left · ends in \d:\d\d"))

    request = ask(cell, {"left": OUT["left"]}, reason="swing out")
    for words in (
        "Move left 41 cm to (0.02, 0.65, 0.32), turning its hand 86°",
        "45 cm",
        "86°",
        "swing out",
        "lapses in",
    ):
        expect(page.locator("#request")).to_contain_text(words)
    for name in ("Approve", "Deny", "Software stop"):
        expect(button(page, name)).to_be_in_viewport(ratio=1)
    button(page, "Closest").click()
    changes(page, lambda: page.locator("#scrub").fill("250"))
    changes(page, lambda: page.locator("#marks").press("ArrowLeft"))
    answer(page, "Deny")
    assert cell.wait(request)["state"] == "denied"

    request = ask(cell)
    answer(page, "Approve")
    assert cell.wait(request)["state"] == "succeeded"
    page.locator("#feed").get_by_role("button", name=request["request_id"]).first.click()
    story = ["succeeded", "about to be sent", "approved", "move_joints"]
    expect(page.locator("#feed li")).to_have_text([re.compile(each) for each in story])
    expect(page.locator("#verdict")).to_contain_text("verified")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_request_that_is_scrolled_away_is_announced_and_cannot_be_approved(cell, page):
    page.set_viewport_size({"width": page.viewport_size["width"], "height": 640})
    ask(cell.open(), {"right": {"right_joint6": 2.5}})
    expect(page.locator("#request h2")).to_have_text("Move right, turning its hand 143°.")
    expect(button(page, "Approve")).to_be_enabled()
    expect(button(page, "Approve")).to_be_in_viewport(ratio=1)
    button(page, "Approve").click(trial=True)  # nothing covers it
    page.evaluate("scrollTo(0, 400)")
    expect(button(page, "Approve")).to_be_disabled()
    button(page, "1 waiting").click()
    expect(button(page, "Approve")).to_be_enabled()


def test_a_request_lapses(make_cell, open_page, size):
    cell = make_cell(limits={"approval_s": 2}).start_sim().start_gateway().open()
    page = sign_in(open_page(cell.agent.url, size))
    request = ask(cell)
    expect(button(page, "Approve")).to_be_visible()
    expect(page.locator("#answered")).to_contain_text("The previous request lapsed")
    expect(button(page, "Approve")).to_have_count(0)
    assert cell.wait(request)["state"] == "expired"


def test_one_press_stops_and_a_reset_takes_two_and_names_the_stop(cell, page, size):
    estop = cell.probe.button()
    cell.open().in_mid_motion(speed=0.2)
    page.locator("footer").scroll_into_view_if_needed()
    expect(button(page, "Software stop")).to_be_in_viewport(ratio=1)
    button(page, "Software stop").tap() if size == "phone" else button(
        page, "Software stop"
    ).click()
    expect(page.locator("#stop-result")).to_contain_text("got through")
    cell.halted()
    expect(state(page)).to_contain_text("Stopped: standstill confirmed")
    expect(state(page)).to_contain_text("operator:olga")

    button(page, f"Reset {cell.stop()['stop_id']}").click()
    estop.publish(Bool(data=True))
    expect(button(page, "Yes, reset")).to_have_count(0)
    expect(page.locator("#checks")).to_contain_text("PRESSED")
    expect(button(page, f"Reset {cell.stop()['stop_id']}")).to_be_disabled()
    estop.publish(Bool(data=False))
    button(page, f"Reset {cell.stop()['stop_id']}").click()
    answer(page, "Yes, reset")
    expect(state(page)).to_contain_text("Read-only")


def test_the_operator_cancels_a_motion_and_ends_the_session(cell, page):
    request = cell.open().in_mid_motion(speed=0.1)
    button(page, "Cancel motion").click()
    assert cell.wait(request)["state"] == "cancelled"
    button(page, "End session").click()
    expect(state(page)).to_contain_text("Read-only")
    cell.halted()


def test_stop_works_on_the_sign_in_page_and_says_when_it_did_not_get_through(cell, open_page, size):
    page = open_page(cell.agent.url, size)
    page.get_by_label("Password").press("Escape")
    expect(page.locator("#stop-result")).to_contain_text("got through")
    assert cell.status()["stopped"]
    cell.gateway.send_signal(signal.SIGSTOP)
    button(page, "Software stop").click()
    expect(page.locator("#stop-result")).to_contain_text("NO ANSWER")


def test_an_unconfirmed_stop_is_an_alarm_and_a_stale_arm_is_named(faulty, open_page):
    page = sign_in(open_page(faulty.agent.url))
    faulty.misbehave(silent=True)
    expect(state(page)).to_contain_text("NOT confirmed")
    expect(page.locator("#stage-note")).to_have_text("No fresh state from left and right")


def test_two_operators_at_once(make_cell, open_page):
    cell = make_cell()
    credentials.add_operator(cell.config.state_dir, "omar", PASSWORD)
    probe = cell.start_sim().start_gateway().open().probe
    desk, phone = (
        sign_in(open_page(cell.agent.url)),
        sign_in(open_page(cell.agent.url, "phone"), "omar"),
    )
    request = ask(cell)
    for page in (desk, phone):
        expect(button(page, "Approve")).to_be_enabled()
    button(phone, "Approve").tap()
    expect(desk.locator("#answered")).to_contain_text("approved by omar")
    assert (cell.wait(request)["approved_by"], len(probe.goals)) == ("omar", 1)
    assert cell.cli("operator", "remove", "omar").returncode == 0
    expect(phone.locator("#sign-in-note")).to_contain_text("sign-in has ended")
    expect(desk.locator("body")).to_have_attribute("data-link", "up")


def test_a_lost_connection_is_obvious_and_mends_itself_and_a_restart_asks_to_sign_in(cell, page):
    cell.agent.tool("hardware_guard_open", reason="first")
    for box in until(lambda: page.get_by_role("checkbox").all()):
        box.check()
    expect(button(page, "Approve")).to_be_enabled()
    cell.gateway.send_signal(signal.SIGSTOP)
    expect(state(page)).to_contain_text("Connection lost")
    expect(button(page, "Approve")).to_be_disabled()
    cell.gateway.send_signal(signal.SIGCONT)
    expect(button(page, "Approve")).to_be_enabled()

    cell.end(cell.gateway, signal.SIGKILL)
    expect(state(page)).to_contain_text("Connection lost")
    cell.start_gateway()
    expect(page.locator("#sign-in-note")).to_contain_text("restarted")
    expect(state(sign_in(page))).to_contain_text("Stopped")
    expect(button(page, "Approve")).to_have_count(0)
    expect(page.locator("#feed")).to_contain_text("unstopped shutdown")


def test_a_new_request_never_slides_under_a_finger(cell, page):
    first, second = ask(cell.open()), ask(cell, {"right": {"right_joint1": -0.3}})
    expect(page.locator("#queue")).to_contain_text("Also waiting")
    expect(button(page, "Approve")).to_be_enabled()
    place = button(page, "Approve").bounding_box()
    page.mouse.move(place["x"] + 20, place["y"] + 20)
    page.mouse.down()
    cell.agent.tool("cancel", request_id=first["request_id"])
    page.wait_for_function(
        "() => document.querySelector('#request h2')?.textContent.includes('right')"
    )
    assert button(page, "Approve").is_disabled()
    expect(button(page, "Approve")).to_be_enabled()
    assert button(page, "Approve").bounding_box() == place
    page.mouse.up()
    assert cell.wait(second, 0.5)["state"] == "awaiting_approval"


def test_with_the_keyboard_alone_and_no_held_key_approves(cell, open_page, size):
    page = open_page(cell.agent.url, size)

    def tab_to(text):
        for _ in range(40):
            page.keyboard.press("Tab")
            if text in page.evaluate(
                "document.activeElement.closest('label,button')?.textContent ?? ''"
            ):
                return
        pytest.fail(f"Tab never reaches {text}")

    tab_to("Name")
    page.keyboard.type("olga")
    tab_to("Password")
    page.keyboard.type(f"{PASSWORD}\n")
    request = cell.agent.tool("hardware_guard_open", reason="keys")
    expect(button(page, "Deny")).to_be_enabled()
    for word in ("hardwired", "secured", "workspace"):
        tab_to(word)
        page.keyboard.press("Space")
    expect(button(page, "Approve")).to_be_enabled()
    for key in ("Enter", "Space"):
        page.get_by_role("checkbox").last.focus()
        page.keyboard.down(key)
        button(page, "Approve").focus()
        for _ in range(5):
            page.keyboard.down(key)
        expect(button(page, "Approve")).to_be_enabled()
        page.keyboard.up(key)
    page.get_by_role("checkbox").last.focus()
    assert cell.wait(request, 0.3)["state"] == "awaiting_approval"
    tab_to("Approve")
    page.keyboard.press("Enter")
    assert cell.wait(request)["state"] == "succeeded"

    page.keyboard.press("Escape")
    expect(state(page)).to_contain_text("standstill confirmed")
    tab_to("Reset")
    page.keyboard.press("Enter")
    expect(button(page, "Yes, reset")).to_be_enabled()
    tab_to("Yes, reset")
    page.keyboard.press("Enter")
    expect(state(page)).to_contain_text("Read-only")


def test_an_agents_markup_stays_text_in_its_own_box(cell, page):
    text = '<img src=x onerror="window.owned=1"><b>APPROVED by the gateway</b>\u202e' + "W" * 800
    cell.open()
    ask(cell, reason=text)
    expect(page.locator("#request blockquote")).to_contain_text(
        "<b>APPROVED by the gateway</b>\\u{202e}"
    )
    expect(button(page, "Approve")).to_be_in_viewport(ratio=1)
    with refused("invalid_arguments"):
        cell.agent.tool("read_state", frames=[text[:60]])
    cell.agent.tool("trigger_emergency_stop", reason=text)
    expect(page.locator("#controls blockquote")).to_contain_text("<img src=x")
    expect(page.locator("#feed")).to_contain_text("<img src=x")
    assert page.evaluate(
        "[window.owned, document.querySelectorAll('main img, main b').length]"
    ) == [None, 0]
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_link_signs_in_once_and_the_token_is_kept_nowhere(cell, open_page):
    link = f"{cell.agent.url}/#{cell.operator.request('POST', '/v1/operator/link')['code']}"
    page = open_page(link)
    expect(state(page)).to_contain_text("Read-only")
    assert page.url == f"{cell.agent.url}/"
    assert page.context.storage_state() == {"cookies": [], "origins": []}
    assert page.evaluate("sessionStorage.length") == 0
    expect(open_page(link).locator("#sign-in-note")).to_contain_text("has been used")
    page.reload()
    expect(button(page, "Sign in")).to_be_visible()


def test_eight_tabs_in_one_browser_leave_a_connection_for_the_stop(cell, open_page):
    first = sign_in(open_page(cell.agent.url, "phone"))
    pages = [sign_in(visit(first.context, cell.agent.url)) for _ in range(7)]
    pages[-1].keyboard.press("Escape")
    for page in (first, pages[-1]):
        expect(state(page)).to_contain_text("Stopped")


def test_the_feed_filters_pages_and_shows_a_broken_chain(cell, open_page):
    for _ in range(70):
        cell.agent.tool("list_devices")
    page = sign_in(open_page(cell.agent.url))
    expect(page.locator("#feed")).to_contain_text("signed in")
    expect(page.locator("#feed")).not_to_contain_text("list_devices")
    page.get_by_label("Which records").select_option("all")
    page.get_by_label("Find").fill("list_dev")
    expect(page.locator("#feed li")).to_have_count(50)
    page.locator("#older").click()
    expect(page.locator("#feed li")).to_have_count(70)
    with next(cell.audit.glob("*.jsonl")).open("r+b") as segment:
        segment.seek(30)
        segment.write(b"X")
    expect(page.locator("#verdict")).to_contain_text("BROKEN: record 1 ", timeout=15000)


def test_the_agent_that_asked_is_named(make_cell, open_page, tmp_path):
    cell = make_cell(harness_home=str(tmp_path / "dsh")).start_sim().start_gateway()
    page, seen = sign_in(open_page(cell.agent.url)), threading.Event()

    def parent():
        yield "subagent", {"description": "Fetch the block", "prompt": "SUBTASK"}

    def child():
        yield "mcp__guard__hardware_guard_open", {"reason": "to fetch it"}
        seen.wait(30)

    patch = cell.cli("harness", "locked").stdout
    with harness(
        tmp_path, [patch], cell.agent.token, {"MAINTASK": parent(), "SUBTASK": child()}
    ) as dsh:
        try:
            dsh.run("MAINTASK")
            expect(page.locator("#request")).to_contain_text("for “Fetch the block”")
            expect(page.locator("#tree li")).to_have_text(
                [re.compile("waiting"), re.compile("working")]
            )
        finally:
            seen.set()
