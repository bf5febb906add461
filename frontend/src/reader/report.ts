/** The script of an offline report. `views/reader/report.py` packs its pages. */

import { one } from './dom';
import { Reader } from './reader';
import type { Label, Source, Status } from './source';

const STORE = `seatrial-labels:${location.pathname}`;

async function unpack(name: string): Promise<string> {
  const packed = document.getElementById(`page/${name}`)?.textContent;
  if (!packed) {
    throw new Error('The report has no such comparison. Choose two sides with tasks in common.');
  }
  const bytes = Uint8Array.from(atob(packed), letter => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'));
  // A CSV file begins with a byte-order mark, which must stay.
  return new TextDecoder('utf-8', { ignoreBOM: true }).decode(
    await new Response(stream).arrayBuffer()
  );
}

function recall(): Label[] {
  try {
    return JSON.parse(localStorage.getItem(STORE) ?? '[]') as Label[];
  } catch {
    return []; // Some browsers give a local file no storage.
  }
}

function remember(labels: Label[]): void {
  try {
    localStorage.setItem(STORE, JSON.stringify(labels));
  } catch {
    throw new Error('This browser will not keep labels. Download them before you close the page.');
  }
}

function latest(labels: Label[]): Label[] {
  return [
    ...new Map(labels.map(label => [`${label.id} ${label.by_kind} ${label.by}`, label])).values()
  ];
}

// An earlier report of the same name may have been of other trials.
let made = recall().filter(label => document.getElementById(`page/trial/${label.id}`));

const source: Source = {
  page: unpack,
  async status() {
    const { version, labels } = JSON.parse(await unpack('status')) as Status;
    return {
      version,
      running: false,
      growth: 0,
      labels: latest([...labels, ...made]),
      user: made.at(-1)?.by ?? ''
    };
  },
  save(label, trial) {
    made = latest([...made, { ...label, trial, by_kind: 'person', at: new Date().toISOString() }]);
    remember(made);
    return Promise.resolve();
  },
  unsaved: () => made
};

new Reader(one(document, '#reader'), source);
