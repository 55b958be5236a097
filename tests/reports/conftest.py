import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture
def browser(needs):
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=needs("chromium", "chromium-browser", "google-chrome"))
        yield chromium.new_context()
        chromium.close()
