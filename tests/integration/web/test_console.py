"""The console in Chromium."""

import shutil
import struct

import pytest

from harness.api import succeeded
from harness.batches import Record, batch
from harness.daftar import HOST
from harness.errors import Error
from harness.members import Member
from harness.secured import password_of
from harness.shares import REJECT, Sharer, new_group
from harness.waiting import PATIENCE, now_ms, wait_for, wait_until_equal

pytestmark = pytest.mark.full

MARKUP = '<img src=x onerror="window.hacked=1"><script>window.hacked=1</script>"\'><a href="javascript:1">'
OTHER_NAME = "elsewhere.test"


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright  # Installed only for --full.

    # One foreign name leads to the broker, and no other leads anywhere.
    rules = f"--host-resolver-rules=MAP {OTHER_NAME} {HOST}, MAP * ~NOTFOUND, EXCLUDE {HOST}"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=[rules, "--no-proxy-server"]
        )


class Console:
    def __init__(self, page, url):
        self.page, self.url = page, url
        self.faults, self.requests = [], []
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("console", lambda said: "Failed to load" in said.text or self.faults.append(said.text))
        page.on("request", lambda request: self.requests.append(request.url))

    def open(self, fragment=""):
        self.page.goto(f"{self.url}#/{fragment}")

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def expect(self, selector, texts):
        wait_until_equal(lambda: self.texts(selector), texts)

    def click(self, name, role="link"):
        self.page.get_by_role(role, name=name, exact=True).last.click()

    def figure(self, label):
        return self.page.locator(f".figures dt:text-is('{label}') + dd").text_content()

    def open_message(self, index):
        message = self.page.locator(".message").nth(index)
        message.locator("summary").click()
        message.locator("pre").first.wait_for()
        return message.locator("pre, .headers > *").all_text_contents()


@pytest.fixture
def page(chromium):
    with chromium.new_context(timezone_id="Asia/Tehran") as context:
        context.set_default_timeout(PATIENCE * 1000)
        yield context.new_page()


@pytest.fixture
def console(page, web):
    """Whatever a test does, no script fails, no policy is broken and nothing else is asked for."""
    console = Console(page, web.url)
    yield console
    assert console.faults == []
    assert [url for url in console.requests if not url.startswith(web.url)] == []


def test_a_reader_goes_from_the_overview_to_a_groups_members(console, api):
    orders = api.create_topic("orders", 5, {"retention.ms": 86_400_000})
    api.append(orders, batch([Record(b"event", timestamp=now_ms() - 7_230_000)] * 1500))
    member = Member(api)
    succeeded(member.join())
    assignment = struct.pack(">hih6si4ii", 0, 1, 6, b"orders", 4, 4, 0, 1, 2, -1)
    succeeded(member.sync({member.id: assignment}))
    assert member.commit(orders, 266) == Error.NONE

    console.open()
    assert console.figure("Topics") == "1"
    console.expect(".legend .amber b", ["1.23K"])
    console.click("email")
    assert [console.figure(label) for label in ("Lag", "Behind by")] == ["1,234", "2 h"]
    console.click("Members")
    console.expect("td:nth-child(3)", ["orders / 0–2, 4"])  # noqa: RUF001
    console.click("orders")
    console.click("Partitions")
    console.expect("td:nth-child(3)", ["1500", "0", "0", "0", "0"])
    console.click("Settings")
    console.expect("tbody tr:first-child td", ["retention.ms", "86400000", "topic"])


def test_hostile_content_is_only_ever_text(console, api, orders):
    markup = MARKUP.encode()
    json = b'{"<b>k</b>": "</pre><svg onload=window.hacked=1>"}'
    records = [Record(markup, markup, headers=[(markup, markup)]), Record(json), Record("a\u202eb".encode())]
    api.append(orders, batch([*records, Record(b"\0<script>\xff", timestamp=-(2**62))]))
    Member(api, group=MARKUP, instance="<i>").settle().commit(orders, 0)

    console.open("topic?name=orders&start=oldest")
    assert console.open_message(0) == [MARKUP] * 4
    assert console.open_message(1) == ['{\n  "<b>k</b>": "</pre><svg onload=window.hacked=1>"\n}']
    assert console.open_message(2) == ["a\\u{202e}b"]
    assert console.open_message(3) == [f"000000  {'00 3c 73 63 72 69 70 74 3e ff':47}  ·<script>·\n"]
    assert console.texts("main :is(img, script, i), .message :is(a, b, svg)") == []
    console.click("Groups")
    console.click(MARKUP)
    console.expect("h1", [MARKUP])
    console.click("Members")
    console.expect("td .badge", ["<i>"])
    console.open(f"topic?name={MARKUP}")
    wait_for("the complaint", lambda: "<img src=x" in console.texts("#trouble")[0])
    assert console.texts("main :is(img, script, i), #trouble *") == []
    assert console.page.evaluate("window.hacked") is None


def test_the_policy_would_stop_a_console_that_had_a_fault(page, web):
    page.goto(web.url)
    with pytest.raises(Exception, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b>markup</b>'")
    other = f"http://{OTHER_NAME}:{web.address[1]}/healthz"
    blocked = (
        "url => new Promise(done => { onsecuritypolicyviolation = e => done(e.blockedURI); fetch(url) })"
    )
    assert page.evaluate(blocked, other) == other


def test_json_is_indented_and_otherwise_as_written(console, api, orders):
    exact = b'{"id":12345678901234567890123,"price":1.10,"id":[],"2":{"a\\",":[1e400,null]}}'
    api.append(orders, batch([exact, b'{"broken":', b"[" * 20_000 + b"]" * 20_000]))
    console.open("topic?name=orders&start=oldest")
    assert console.open_message(0)[0].splitlines() == [
        "{",
        '  "id": 12345678901234567890123,',
        '  "price": 1.10,',
        '  "id": [],',
        '  "2": {',
        '    "a\\",": [',
        "      1e400,",
        "      null",
        "    ]",
        "  }",
        "}",
    ]
    assert console.open_message(1) == ['{"broken":']
    assert console.open_message(2)[0].count("[") == 20_000


def test_messages_are_found_by_offset_time_and_key(console, api):
    topic = api.create_topic("orders", config={"retention.ms": -1})
    noon = 1_704_097_800_000  # On 1 January 2024, in Tehran.
    api.append(
        topic, batch([Record(b"%d" % n, b"user %d" % (n % 50), noon + 60_000 * n) for n in range(120)])
    )
    page = console.page

    def expect(numbers):
        console.expect(".message .value", [str(n) for n in numbers])

    console.open("topic?name=orders")
    expect(range(119, 69, -1))
    console.click("Load more", "button")
    expect(range(119, 19, -1))
    page.get_by_label("Exact key").fill("user 7")
    page.keyboard.press("Enter")
    expect([107, 57, 7])
    page.locator("[name=start]").select_option("offset")
    page.locator("[name=offset]").fill("8")
    console.click("Show", "button")
    expect([57, 107])
    page.get_by_label("Exact key").fill("")
    page.locator("[name=start]").select_option("time")
    page.locator("[name=time]").fill("2024-01-01T13:58")
    console.click("Show", "button")
    expect([118, 119])
    page.reload()
    console.expect(".message time", ["2024-01-01 13:58:00.000", "2024-01-01 13:59:00.000"])


def test_the_live_tail_shows_new_records_and_owns_up_to_gaps(console, api, orders):
    api.append(orders, batch([b"before"]))
    console.open("topic?name=orders")
    console.click("Live tail", "button")
    console.expect("[role=status]", ["Watching for new messages"])
    api.append(orders, batch([b"after"]))
    console.expect(".message .value", ["after", "before"])
    api.append(orders, batch([b"flood"] * 1000))
    console.expect(".gap", ["Skipped 950 offsets to keep up"])


def test_a_queue_shows_its_dead_letters_and_why_they_died(console, daftar, api):
    jobs = api.create_topic("jobs")
    group = new_group(api, {"daftar.queue": "true"})
    api.append(jobs, batch([b"poison", b"fine", b"fine"]))
    worker = Sharer(daftar.connect(), group, jobs).join()
    worker.take(MaxRecords=1)
    worker.ack((0, 0, REJECT))

    console.open("queues")
    console.expect("td .badge.bad", ["1"])
    console.click(group)
    assert [console.figure(label) for label in ("Ready", "Dead")] == ["2", "1"]
    console.click("Dead letters")
    console.expect(".message .value", ["rejected by a workerpoison"])
    console.click("Workers")
    console.expect("td code", [worker.id])


def test_a_long_list_is_paged_and_filtered_by_keyboard(console, api):
    for n in range(60):
        api.create_topic(f"topic-{n:02}")
    console.open("topics")
    console.expect("td .name", [f"topic-{n:02}" for n in range(50)])
    keyboard = console.page.keyboard
    console.page.get_by_role("button", name="Next").press("Enter")
    wait_until_equal(lambda: console.texts("td .name")[:1], ["topic-50"])
    console.page.get_by_role("searchbox").focus()
    keyboard.type("C-07")
    console.expect("td .name", ["topic-07"])
    keyboard.press("Tab")
    api.append(api.topic("topic-07"), batch([b"event"]))
    console.expect("td:nth-child(3)", ["1"])  # The focus outlasts a refresh.
    keyboard.press("Enter")
    console.expect("h1", ["topic-07"])
    console.page.go_back()
    console.expect("td .name", ["topic-07"])


def test_it_fits_a_narrow_window_and_has_two_themes(console, api):
    name = "a-topic-with-a-very-long-name-" * 4
    api.append(topic := api.create_topic(name), batch([Record(b"v" * 500, b"k" * 500)]))
    api.commit(name, topic, 0)
    console.page.set_viewport_size({"width": 360, "height": 700})
    for fragment in ("", "topics", f"topic?name={name}", "groups", f"group?name={name}"):
        console.open(fragment)
        console.page.locator("td, .message").first.wait_for()
        assert console.page.evaluate("document.documentElement.scrollWidth") == 360, fragment

    def background():
        return console.page.evaluate("getComputedStyle(document.body).backgroundColor")

    light = background()
    console.page.emulate_media(color_scheme="dark")
    assert background() != light
    console.page.locator("#theme").click()
    console.page.reload()
    assert background() == light


def test_it_says_when_the_broker_is_gone_and_recovers(console, daftar, web, orders):
    console.open("topics")
    console.page.get_by_role("link", name="orders").wait_for()
    daftar.stop()
    console.expect("#trouble", ["the broker cannot be reached"])
    daftar.http = "{}:{}".format(*web.address)
    daftar.start()
    console.expect("#trouble", [""])


def test_a_page_of_another_origin_reads_nothing(chromium, web, api, orders):
    api.append(orders, batch([b"secret"]))
    attempt = "([url, headers]) => fetch(url, { headers }).then(reply => reply.status, () => 'blocked')"
    messages = "api/messages?topic=orders"

    # With the broker's policy off, any page under the foreign name stands in for one whose name was rebound.
    with chromium.new_context(bypass_csp=True) as context:
        page = context.new_page()
        page.goto(f"http://{OTHER_NAME}:{web.address[1]}/healthz")
        assert page.evaluate(attempt, ["/readyz", {}]) == 200
        assert page.evaluate(attempt, [f"/{messages}", {}]) == 403
        assert (
            page.evaluate(attempt, ["/metrics", {"User-Agent": "Prometheus/2", "Accept-Language": ""}]) == 403
        )
        assert page.evaluate(attempt, [web.url + messages, {}]) == "blocked"


def test_a_login_over_tls_shows_what_it_may_and_says_what_it_may_not(chromium, secured):
    secured.file |= {
        "http": {"tls": secured.certificate.as_config()},
        "topics": {"orders": {}, "salaries": {}},
    }
    secured.allow("alice", "describe", topic="orders")
    url = secured.start().daftar.web().url
    login = {"username": "alice", "password": password_of("alice")}
    with chromium.new_context(http_credentials=login, ignore_https_errors=True) as context:
        console = Console(context.new_page(), url)
        console.open()
        console.expect("#user", ["alice"])
        console.expect("td .name", ["orders"])
        console.click("orders")
        console.expect("[role=status]", ['you have no right to read the topic "orders"'])
    assert console.faults == []


def test_it_works_under_a_proxys_path(page, web, orders):
    def forward(route):
        _, prefix, path = route.request.url.partition("/tools/daftar")
        reply = web.get(path if prefix else "/outside-the-proxys-path")
        route.fulfill(status=reply.status, headers=dict(reply.headers), body=reply.text)

    page.route("**/*", forward)
    console = Console(page, f"{web.url}tools/daftar/")
    console.open("topics")
    console.click("orders")
    console.expect("[role=status]", ["No messages"])
    assert [url for url in console.requests if not url.startswith(console.url)] == []
