/** The script of an offline report. `views/reader/report.py` packs its pages. */

import { one } from './dom';
import { Reader } from './reader';
import type { Label, Source, Status } from './source';

/** Each label has a key of its own, so that no save can replace another tab's or another job's. */
const PREFIX = `seatrial-label:${location.pathname}#`;
/** Reports of version 0.1.0 keep all their labels in one list. It is read, and never written. */
const LIST = `seatrial-labels:${location.pathname}`;

/** Those of this page, in case the browser will not store them. */
const made: Label[] = [];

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

function keyOf(label: Label): string {
  return `${PREFIX}${label.id} ${label.by_kind} ${label.by}`;
}

function stored(): Label[] {
  try {
    return [LIST, ...Object.keys(localStorage).filter(key => key.startsWith(PREFIX))].flatMap(read);
  } catch {
    return []; // Some browsers give a local file no storage.
  }
}

function read(key: string): Label | Label[] {
  try {
    return (JSON.parse(localStorage.getItem(key) ?? '[]') as Label | Label[] | null) ?? [];
  } catch {
    return []; // A damaged entry costs no other.
  }
}

function remember(label: Label): void {
  made.push(label);
  try {
    localStorage.setItem(keyOf(label), JSON.stringify(label));
  } catch {
    throw new Error('This browser will not keep labels. Download them before you close the page.');
  }
}

function latest(labels: Label[]): Label[] {
  return [...new Map(labels.map(label => [keyOf(label), label])).values()];
}

function unsaved(): Label[] {
  // Another report of the same name may have been of other trials.
  const own = [...stored(), ...made].filter(({ id }) => document.getElementById(`page/trial/${id}`));
  return latest(own.sort((a, b) => Date.parse(a.at) - Date.parse(b.at)));
}

const source: Source = {
  page: unpack,
  async status() {
    const { version, labels } = JSON.parse(await unpack('status')) as Status;
    const own = unsaved();
    return {
      version,
      running: false,
      growth: 0,
      labels: latest([...labels, ...own]),
      user: own.at(-1)?.by ?? ''
    };
  },
  save(label, trial) {
    remember({ ...label, trial, by_kind: 'person', at: new Date().toISOString() });
    return Promise.resolve();
  },
  unsaved
};

new Reader(one(document, '#reader'), source);
