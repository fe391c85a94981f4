"""A page without a browser: it takes the stream's updates as static/js/upsert.js does."""

from html.parser import HTMLParser
from xml.etree.ElementTree import TreeBuilder, tostring

VOID = ("meta", "link", "img", "input", "br", "hr")


class _Parser(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self._tree = TreeBuilder()
        self.feed(f"<root>{markup}</root>")
        self.root = self._tree.close()

    def handle_starttag(self, tag, attributes):
        self._tree.start(tag, {name: value or "" for name, value in attributes})
        if tag in VOID:
            self._tree.end(tag)

    def handle_endtag(self, tag):
        if tag not in VOID:
            self._tree.end(tag)

    def handle_data(self, text):
        self._tree.data(text.strip())


class Page:
    def __init__(self, markup):
        self._root = _Parser(markup).root
        self.revision = int(self._root.find(".//body").get("data-revision"))

    def find(self, id):
        return self._root.find(f".//*[@id='{id}']")

    def shown(self, id):
        element = self.find(id)
        # That line depends on when the page was opened.
        element[:] = [child for child in element if child.get("id") != "new-line"]
        for timer in element.iterfind(".//*[@data-since]"):
            timer.text = ""
        return tostring(element, encoding="unicode").replace("><", ">\n<")

    def take(self, update):
        for partial in _Parser(update).root:
            target = self.find(partial.get("hx-target").removeprefix("#"))
            for incoming in partial:
                if partial.get("hx-swap") == "upsert":
                    self._upsert(
                        self.find(incoming.get("data-into")) if incoming.get("data-into") else target,
                        incoming,
                    )
                else:
                    target.attrib, target.text, target[:] = incoming.attrib, incoming.text, list(incoming)

    def _upsert(self, parent, incoming):
        others = [child for child in parent if child.get("id") != incoming.get("id")]
        parent[:] = sorted([*others, incoming], key=lambda child: float(child.get("data-position")))
