/** What it takes for a view to get along with the notebook around it. */

/** With Ctrl, Alt or Command, these still edit or select text. */
const EDITING_KEY = /^([acvxyz]|Arrow\w+|Home|End|Backspace|Delete)$/i;

/** Keep JupyterLab from taking a view's own keys, but leave it Shift+Enter, Ctrl+S and the like. */
export function shareKeys(host: HTMLElement): void {
  const decide = (event: KeyboardEvent): void => {
    const isChord = event.ctrlKey || event.metaKey || event.altKey;
    const isInANote = event.composedPath()[0] instanceof HTMLTextAreaElement;
    const runsTheCell = event.key === 'Enter' && event.shiftKey && !isInANote;
    const isJupyters = runsTheCell || (isChord && !EDITING_KEY.test(event.key));
    host.toggleAttribute('data-lm-suppress-shortcuts', !isJupyters);
  };
  host.toggleAttribute('data-lm-suppress-shortcuts', true);
  host.addEventListener('keydown', decide, { capture: true });
}

/** For as long as the live view is in the page. `notebook/saved_widget.py` makes the copy. */
export function hideSavedCopy(el: HTMLElement, name: string | undefined): void {
  if (name) {
    const style = document.createElement('style');
    style.textContent = `.${name}, .jp-OutputArea-child:has(.${name}) { display: none }`;
    el.append(style);
  }
}
