/** Small helpers for the elements that the templates mark with `data-` attributes. */

export type Field = HTMLInputElement | HTMLSelectElement;

export function all(root: ParentNode, selector: string): HTMLElement[] {
  return [...root.querySelectorAll<HTMLElement>(selector)];
}

export function one(root: ParentNode, selector: string): HTMLElement {
  const found = root.querySelector<HTMLElement>(selector);
  if (!found) {
    throw new Error(`The page has no ${selector}. If Seatrial was upgraded, reload the page.`);
  }
  return found;
}

export function valueOf(root: ParentNode, name: string): string {
  return root.querySelector<Field>(`[name="${name}"]`)?.value ?? '';
}

export function isTyping(event: KeyboardEvent): boolean {
  return (event.target as Element).matches('input:not([type=radio]), textarea, select');
}

export function download(name: string, text: string): void {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob([text], { type: 'application/octet-stream' }));
  link.download = name;
  link.click();
  setTimeout(() => {
    URL.revokeObjectURL(link.href);
  }, 60_000);
}
