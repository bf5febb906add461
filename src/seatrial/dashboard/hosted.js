// Gives a notebook widget's script the model that it expects. `hosted.py` is the other side.

export async function render({ model, el }) {
  const traits = { ...model.traits };
  const events = new EventTarget();
  let unsent = {};
  const widgetModel = {
    get: name => traits[name],
    set: (name, value) => (traits[name] = unsent[name] = value),
    save_changes: () => {
      model.send_msg(unsent);
      unsent = {};
    },
    on: (event, listener) => events.addEventListener(event, listener),
    off: (event, listener) => events.removeEventListener(event, listener)
  };
  model.on('msg:custom', changed => {
    Object.assign(traits, changed);
    Object.keys(changed).forEach(name => events.dispatchEvent(new Event(`change:${name}`)));
  });

  const url = URL.createObjectURL(new Blob([model.script], { type: 'text/javascript' }));
  const { default: exported } = await import(url);
  URL.revokeObjectURL(url);
  const widget = typeof exported === 'function' ? exported() : exported;
  const host = el.appendChild(document.createElement('div'));
  host.className = 'hosted';
  model.on('remove', widget.render({ model: widgetModel, el: host }));
}
