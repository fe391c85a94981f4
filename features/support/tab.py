"""One browser tab, seen through the page's public names."""

from playwright.sync_api import expect


class Tab:
    def __init__(self, context):
        self.faults = []
        self.loads = 0
        self._posts = []
        self.context = context
        self.open_page()

    def open_page(self):
        self.page = self.context.new_page()
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("console", self._note_blocked_content)
        self.page.on("load", self._note_load)
        self.page.on("request", self._note_request)

    @property
    def log(self):
        return self.page.get_by_role("log", name="Transcript")

    @property
    def box(self):
        return self.page.get_by_role("textbox", name="Message", exact=True)

    @property
    def chooser(self):
        return self.page.get_by_role("group", name="Choose an agent")

    @property
    def sidebar(self):
        return self.page.get_by_role("navigation", name="Conversations")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def entries(self, kind=None):
        return self.log.locator(f"[data-kind={kind}]" if kind else "[data-kind]")

    def transcript(self):
        rows = self.entries().evaluate_all("all => all.map(row => [row.dataset.kind, row.textContent])")
        return [(kind, " ".join(text.split())) for kind, text in rows]

    def send(self, text):
        self.page.wait_for_load_state()
        self.box.fill(text)
        with self.page.expect_response("**/messages"):
            self.box.press("Enter")

    def expect_state(self, state):
        element = self.page.locator("[data-conversation-state]")
        expect(element).to_have_attribute("data-conversation-state", state)

    def posted(self, *actions):
        """Those of the actions that have been asked for, each named by the end of its address."""
        return [action for action in self._posts if action in actions]

    def _note_load(self, _):
        self.loads += 1

    def _note_request(self, request):
        if request.method == "POST":
            self._posts.append(request.url.rpartition("/")[2])

    def _note_blocked_content(self, message):
        if "Content Security Policy" in message.text:
            self.faults.append(message.text)
