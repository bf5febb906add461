// Tells `app.py` the address's fragment, and keeps each page's scroll position and each table's
// search and sort.

const CHOICES = 'seatrial-choices';

export function render({ model }) {
  const heights = new Map();
  const tell = () => (model.fragment = location.hash || '#');
  addEventListener('hashchange', event => {
    heights.set(new URL(event.oldURL).hash, scrollY);
    tell();
  });
  // The server has now changed the page.
  model.on('shown', () => setTimeout(() => scrollTo(0, heights.get(location.hash) ?? 0), 100));
  // A cookie has the token now, so an address that is copied need not.
  history.replaceState(null, '', location.pathname + location.hash);
  history.scrollRestoration = 'manual';
  model.on('kept', () => sessionStorage.setItem(CHOICES, JSON.stringify(model.kept)));
  if (sessionStorage.getItem(CHOICES)) {
    model.recalled = JSON.parse(sessionStorage.getItem(CHOICES));
  }
  tell();
}
