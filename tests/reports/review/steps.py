"""What several tests of the review page do in a browser."""

from stressorkit.formats.corpora.reader import read_corpus
from tests.browsers import eventually

_BOX_OF_WORDS = """(words) => {
  const piece = [...document.querySelectorAll(".text > *")].find((one) => one.textContent.includes(words));
  const range = new Range();
  range.setStart(piece.firstChild, piece.textContent.indexOf(words));
  range.setEnd(piece.firstChild, piece.textContent.indexOf(words) + words.length);
  const box = range.getBoundingClientRect();
  return [box.left + 1, box.right - 1, box.top + box.height / 2].map(Math.round);
}"""


def save(browser):
    return browser.download(lambda: browser.press("Control+s"))


def saved_mentions(browser, *fields):
    """Those of the one note that is done."""
    (note,) = read_corpus([save(browser)])
    return [tuple(getattr(mention, name) for name in fields) for mention in note.mentions]


def load(browser, path):
    """What the page says of the file."""
    browser.give_file("#file-to-load", path)
    eventually(lambda: browser.run("() => !document.getElementById('file-to-load').value"))
    return browser.text("#notice-text")


def drag_over(browser, words):
    left, right, middle = browser.run(_BOX_OF_WORDS, words)
    browser.drag((left, middle), (right, middle))


def done_count(browser):
    return int(browser.text("#progress").rpartition(": ")[2].split()[0])


def scrolled(browser):
    return browser.run("() => document.getElementById('reading').scrollTop")


def distance_from_middle(browser, selector):
    measure = """(selector) => [selector, "#reading"].map((one) => {
      const box = document.querySelector(one).getClientRects()[0];
      return box.top + box.height / 2;
    })"""
    own, of_view = browser.run(measure, selector)
    return abs(own - of_view)
