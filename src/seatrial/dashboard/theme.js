// A button that swaps the light and dark themes. The choice is kept in the browser.

const THEME = 'seatrial-theme';

export function render() {
  const { style } = document.documentElement;
  const system = matchMedia('(prefers-color-scheme: dark)');
  const isDark = () => (style.colorScheme ? style.colorScheme === 'dark' : system.matches);
  const button = document.createElement('button');
  const label = () => (button.textContent = isDark() ? 'Light theme' : 'Dark theme');
  button.className = 'dash-theme';
  button.addEventListener('click', () => {
    style.colorScheme = isDark() ? 'light' : 'dark';
    localStorage.setItem(THEME, style.colorScheme);
    label();
  });
  system.addEventListener('change', label);
  style.colorScheme = localStorage.getItem(THEME) ?? '';
  label();
  return button;
}
