"""What a user does in the playground, through Playwright."""

# Even on a quick machine, this takes over twice as long as the page waits before it says "slow".
MANY_DICE = "variable D[1..175] ~ uniform(1..175)\n"
SLOW_ZERO = "P(sum(D) <= 15400) - P(sum(D) >= 15400)"


def settled(page):
    page.wait_for_selector("body[aria-busy=false]")
    return page


def archives(page):
    """The archives that the page has asked for besides the engine's, each as often as it asked."""
    names = (url.rpartition("/")[2] for url in page.context.asked)
    stems = (name.removesuffix(".tar.xz") for name in names if name.endswith(".tar.xz"))
    return sorted(stem for stem in stems if not stem.startswith("engine"))


def write(page, text):
    page.focus(".cm-content")
    page.keyboard.press("Control+a")
    page.keyboard.insert_text(text)


def answers(page):
    return settled(page).locator(".beside").all_inner_texts()


def text_of(page):
    """The model, as Save gives it."""
    with page.expect_download() as saved:
        page.click("#save")
    return saved.value.path().read_text(encoding="utf-8")


def shared(page):
    page.click("#share")
    link = page.wait_for_selector("#notice[open] pre").inner_text()
    page.keyboard.press("Escape")
    return link


def choose(page, name):
    """An example."""
    page.select_option("#models", label=name)
    return settled(page)


def draft_names(page):
    listed = page.locator("optgroup[label='Your drafts'] option").all_inner_texts()
    return sorted(option.split(" · ")[0] for option in listed)
