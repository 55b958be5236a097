"""Chromium and Firefox behind one set of a user's actions. Playwright cannot drive Debian's Firefox; Marionette can."""

import gc
import socket
import time
from pathlib import Path

from marionette_driver import By
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

LAPTOP = {"width": 1366, "height": 650}  # what a browser's own bars leave of 768 pixels
_MIDDLE_OF = """(selector, words) => {
  const shown = [...document.querySelectorAll(selector)].filter((one) => one.checkVisibility());
  const found = shown.find((one) => one.textContent.includes(words));
  found.scrollIntoView({ block: "nearest" });
  const box = found.getClientRects()[0];
  return [Math.round(box.x + box.width / 2), Math.round(box.y + box.height / 2)];
}"""
_COLLECT_ERRORS = "() => { window.errors = []; addEventListener('error', (event) => errors.push(event.message)); }"


def eventually(condition):
    deadline = time.monotonic() + 20
    while not (result := condition()):
        assert time.monotonic() < deadline, "It did not happen."
        time.sleep(0.02)
    return result


class Browser:
    """One profile, which lasts until ``close``."""

    def __init__(self, program, folder, allows_downloads=True):
        self.program = program
        self.folder = Path(folder)
        self.downloads = self.folder / "downloads"
        self.downloads.mkdir(parents=True)
        self.allows_downloads = allows_downloads

    def open(self, page):
        self.go_to(Path(page).as_uri())
        assert self.run("() => document.activeElement !== document.body"), "The page's script did not reach its end."
        self.run(_COLLECT_ERRORS)
        return self

    def errors(self):
        return self.run("() => window.errors ?? []")

    def text(self, selector):
        return self.run("(selector) => document.querySelector(selector).textContent", selector)

    def texts(self, selector):
        shown = "(selector) => [...document.querySelectorAll(selector)].filter((one) => one.checkVisibility())"
        return self.run(f"{shown}.map((one) => one.textContent)", selector)

    def click(self, selector, words="", times=1):
        self.click_at(*self.run(_MIDDLE_OF, selector, words), times)

    def press(self, *keys):
        for key in keys:
            self.hold(key, 1)


class Chromium(Browser):
    PROGRAMS = ("chromium", "chromium-browser", "google-chrome")

    def start(self, playwright):
        self._playwright = playwright
        self._context = playwright.chromium.launch_persistent_context(
            self.folder / "profile",
            executable_path=self.program,
            viewport=LAPTOP,
            accept_downloads=self.allows_downloads,
        )
        self._page = self._context.pages[0]
        self._page.set_default_timeout(10_000)
        self._page.on("dialog", lambda dialog: dialog.accept())
        return self

    def restart(self):
        self.close()
        self.start(self._playwright)

    def close(self):
        self._context.close()

    def go_to(self, address):
        self._page.goto(address)

    def run(self, function, *arguments):
        return self._page.evaluate(f"(values) => ({function})(...values)", list(arguments))

    def click_at(self, x, y, times):
        self._page.mouse.click(x, y, click_count=times)

    def drag(self, start, end):
        self._page.mouse.move(*start)
        self._page.mouse.down()
        self._page.mouse.move(*end, steps=3)
        self._page.mouse.up()

    def hold(self, key, strokes):
        *modifiers, last = key.split("+")
        for pressed in (*modifiers, *[last] * strokes):
            self._page.keyboard.down(pressed)
        for pressed in (last, *modifiers):
            self._page.keyboard.up(pressed)

    def pick(self, selector, label):
        self._page.select_option(selector, label=label)

    def give_file(self, selector, path):
        self._page.set_input_files(selector, path)

    def download(self, action):
        with self._page.expect_download() as download:
            action()
        path = self.downloads / str(len(list(self.downloads.iterdir()))) / download.value.suggested_filename
        download.value.save_as(path)
        return path

    def screenshot(self, path):
        self._page.screenshot(path=path)


class Firefox(Browser):
    PROGRAMS = ("firefox-esr", "firefox")

    def start(self, playwright=None):
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            port = free.getsockname()[1]
        preferences = {
            "browser.download.dir": str(self.downloads),
            "browser.download.folderList": 2,
            "browser.download.alwaysOpenPanel": False,
            "general.smoothScroll": False,
        }
        self._driver = Marionette(
            bin=self.program, port=port, headless=True, prefs=preferences, gecko_log=str(self.folder / "log")
        )
        self._begin()
        return self

    def _begin(self):
        self._driver.start_session({"unhandledPromptBehavior": "accept"})
        self._driver.set_window_rect(width=1366, height=740)

    def restart(self):
        self._driver.quit(in_app=True)
        self._begin()

    def close(self):
        self._driver.quit(in_app=False)
        self._driver.cleanup()
        del self._driver
        gc.collect()  # its temporary profile removes itself, which it cannot do at exit

    def go_to(self, address):
        self._driver.navigate(address)

    def run(self, function, *arguments):
        return self._driver.execute_script(f"return ({function})(...arguments)", list(arguments), sandbox=None)

    def _mouse(self):
        return self._driver.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})

    def click_at(self, x, y, times):
        self._driver.actions.release()  # or the last click would count towards a double one
        mouse = self._mouse().pointer_move(x, y)
        for _ in range(times):
            mouse.pointer_down().pointer_up()
        mouse.perform()

    def drag(self, start, end):
        self._driver.actions.release()
        self._mouse().pointer_move(*start).pointer_down().pointer_move(*end, duration=50).pointer_up().perform()

    def hold(self, key, strokes):
        special = {"Enter": Keys.RETURN, "PageDown": Keys.PAGE_DOWN, "ArrowDown": Keys.DOWN, "ArrowRight": Keys.RIGHT}
        *modifiers, last = (
            name if len(name) == 1 else special.get(name) or getattr(Keys, name.upper()) for name in key.split("+")
        )
        keyboard = self._driver.actions.sequence("key", "keyboard")
        for pressed in (*modifiers, *[last] * strokes):
            keyboard.key_down(pressed)
        for pressed in (last, *modifiers):
            keyboard.key_up(pressed)
        keyboard.perform()

    def pick(self, selector, label):
        menu = self._driver.find_element(By.CSS_SELECTOR, selector)
        menu.find_element(By.XPATH, f"option[.='{label}']").click()

    def give_file(self, selector, path):
        self._driver.find_element(By.CSS_SELECTOR, selector).send_keys(str(path))

    def download(self, action):
        earlier = set(self.downloads.iterdir())
        action()

        def whole():
            new = set(self.downloads.iterdir()) - earlier
            return len(new) == 1 and (path := new.pop()).suffix != ".part" and path.stat().st_size and path

        return eventually(whole)

    def screenshot(self, path):
        Path(path).write_bytes(self._driver.screenshot(format="binary", full=False))
