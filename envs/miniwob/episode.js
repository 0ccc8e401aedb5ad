// Added to the end of a MiniWoB++ page: one seeded problem, with no time limit and no reward on show.
(seed) => {
  const style = "#reward-display, #click-canvas, #sync-task-cover { display: none !important } body { background: white }";
  document.head.append(Object.assign(document.createElement("style"), { textContent: style }));

  core.endEpisode = (reward) => {
    core.endEpisode = () => {};
    // Synchronous, so that the result is in before the page can leave or reload.
    const request = new XMLHttpRequest();
    request.open("POST", "/result", false);
    request.send(String(reward));
    // The whole page goes, since some pages mark the answer as right or wrong.
    const submitted = new DOMParser().parseFromString(request.responseText, "text/html");
    queueMicrotask(() => {
      document.body.style.display = "none";
      document.documentElement.append(submitted.body.firstElementChild);
    });
  };

  addEventListener("load", () => {
    Math.seedrandom(seed);
    core.startEpisodeReal();
    // The page's limit counts wall time, and with it the model's.
    clearTimeout(core.EP_TIMER);
    core.clearTimer();
  });
}
