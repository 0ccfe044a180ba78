// Shows the texts that mistakes.py wrote for the chosen class and threshold.
const panel = document.getElementById("threshold");
const slider = panel?.querySelector("input");

if (panel && slider) {
  /** @type {string[][][]} */
  const texts = JSON.parse(panel.dataset.texts ?? "");
  const show = () => {
    const chosen = panel.querySelector("select")?.selectedIndex ?? 0;
    const shown = texts[chosen][Number(slider.value) - Number(slider.min)];
    panel.querySelectorAll("[data-live]").forEach((element, place) => {
      element.textContent = shown[place];
    });
  };
  panel.addEventListener("input", show);
  // A viewer that runs no scripts shows no control that would do nothing.
  panel.querySelector(".controls")?.removeAttribute("hidden");
  show();
}
