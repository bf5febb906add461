// Timing inside the page, so that the cost of driving the browser is not counted.

const seen = selector => [...document.querySelectorAll(selector)].filter(e => e.offsetParent);

/** The time of the first frame in which a condition holds. */
const when = condition =>
  new Promise(resolve => {
    const look = () => {
      if (condition()) {
        observer.disconnect();
        requestAnimationFrame(() => resolve(performance.now()));
      }
    };
    const observer = new MutationObserver(look);
    observer.observe(document.body, { subtree: true, childList: true, attributes: true });
    look();
  });

const secondsUntil = async (started, condition) => ((await when(condition)) - started) / 1000;

window.stopwatch = {
  /** From the key that saves, until the underline and the board agree with the new text. */
  watchSave(breaks) {
    const isUnderlined = () => seen('.jp-FileEditor .cm-lintRange-warning').length > 0;
    const hasVerdict = () =>
      seen(
        `[data-check=oracle][data-status=${breaks ? 'fail' : 'pass'}]:not([data-outdated])`
      )[0] && seen('.st-verdict')[0].textContent === (breaks ? 'Fail' : 'Passes so far');
    const pressed = new Promise(resolve =>
      addEventListener('keydown', e => e.key.toLowerCase() === 's' && resolve(e.timeStamp), true)
    );
    this.result = pressed.then(async started => {
      const findings = secondsUntil(started, () => isUnderlined() === breaks);
      const verdict = await secondsUntil(started, hasVerdict);
      return { findings: await findings, verdict };
    });
  },

  list(count) {
    const started = performance.now();
    jupyterapp.commands.execute('seatrial:show-tasks');
    return secondsUntil(started, () => document.querySelectorAll('#seatrial-tasks li')[count - 1]);
  },

  /** From a change of the filter until the frame that shows it has been drawn. */
  async filter(text) {
    const input = document.querySelector('#seatrial-tasks input');
    const started = performance.now();
    input.select();
    document.execCommand(text ? 'insertText' : 'delete', false, text);
    await when(() => true);
    return secondsUntil(started, () => true);
  }
};
