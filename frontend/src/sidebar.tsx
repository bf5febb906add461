import { PathExt } from '@jupyterlab/coreutils';
import type { Contents } from '@jupyterlab/services';
import { addIcon, ReactWidget, refreshIcon } from '@jupyterlab/ui-components';
import { Poll } from '@lumino/polling';
import React, { memo, useEffect, useState } from 'react';

import type { Client } from './client';
import { seatrialIcon } from './icons';
import type { TaskRow } from './request';
import { TaskList } from './taskList';

const LOOK_AGAIN_MS = 15_000;
const ACTIVE_ID = 'seatrial-active-task';

export interface SidebarActions {
  open: (path: string) => void;
  create: () => void;
  tour: () => void;
}

/** It looks for tasks only while it is showing. */
export class Sidebar extends ReactWidget {
  private readonly list: TaskList;

  constructor(
    client: Client,
    contents: Contents.IManager,
    private readonly actions: SidebarActions
  ) {
    super();
    this.id = 'seatrial-tasks';
    this.title.icon = seatrialIcon;
    this.title.caption = 'Seatrial Tasks';
    this.addClass('seatrial-Sidebar');
    this.list = new TaskList(client);
    this.list.changed.connect(() => {
      this.update();
      if (!this.list.problem && this.list.rows?.some(row => row.is_unread)) {
        this.refresh();
      }
    });
    client.taskChanged.connect((_, { task, what }) => {
      this.refresh(what === 'moved' ? '' : task);
    });
    contents.fileChanged.connect((_, { type }) => {
      if (type !== 'save') {
        this.refresh();
      }
    });
    document.addEventListener('seatrial:effect', ({ detail }) => {
      if (detail.kind === 'created') {
        this.refresh();
      }
    });
    new Poll({
      factory: () => Promise.resolve().then(this.refresh.bind(this, '')),
      frequency: { interval: LOOK_AGAIN_MS, backoff: false }
    });
  }

  protected override onAfterShow(): void {
    this.refresh();
  }

  protected override onActivateRequest(): void {
    // A frame later, because the palette gives the focus back to the main area as it closes.
    requestAnimationFrame(() => {
      this.node.querySelector<HTMLElement>('input, .jp-mod-accept')?.focus();
    });
  }

  protected render(): React.JSX.Element {
    const { rows, problem } = this.list;
    return (
      <>
        <header>
          <h2>Tasks</h2>
          <button title="New task" onClick={this.actions.create}>
            <addIcon.react tag="span" />
          </button>
          <button title="Look for tasks again" onClick={this.refresh.bind(this, '')}>
            <refreshIcon.react tag="span" />
          </button>
        </header>
        <div className="seatrial-problem" role="alert">
          {problem && `! ${problem}`}
        </div>
        {rows?.length === 0 ? (
          <Welcome {...this.actions} />
        ) : (
          <Tasks rows={rows} open={this.actions.open} />
        )}
      </>
    );
  }

  private refresh(folder?: string): void {
    if (this.isVisible) {
      this.list.refresh(folder);
    }
  }
}

function Welcome({ create, tour }: SidebarActions): React.JSX.Element {
  return (
    <div className="seatrial-Sidebar-welcome">
      <seatrialIcon.react width="48px" />
      <h3>No tasks here yet</h3>
      <p>Start from a small task that works, and edit it into your own.</p>
      <button className="jp-mod-styled jp-mod-accept" onClick={create}>
        New task
      </button>
      <button className="jp-mod-styled" onClick={tour}>
        Take the tour
      </button>
    </div>
  );
}

/** The arrow keys move through the list from the filter too, and Enter opens a task. */
function Tasks(props: { rows: TaskRow[] | null; open: (path: string) => void }): React.JSX.Element {
  const [filter, setFilter] = useState('');
  const [chosen, setChosen] = useState<string | null>(null);
  const shown = matching(props.rows ?? [], filter);
  const index = shown.findIndex(row => row.path === chosen);
  useEffect(() => {
    document.getElementById(ACTIVE_ID)?.scrollIntoView({ block: 'nearest' });
  }, [chosen]);

  const onKeyDown = (event: React.KeyboardEvent): void => {
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
    const row = step === undefined ? undefined : shown[Math.max(index + step, 0)];
    if (row) {
      event.preventDefault();
      setChosen(row.path);
      if (step === 0) {
        props.open(row.path);
      }
    }
  };
  const onClick = (event: React.MouseEvent): void => {
    const path = (event.target as Element).closest('li')?.dataset.path;
    if (path !== undefined) {
      setChosen(path);
      props.open(path);
    }
  };
  const steering = { onKeyDown, 'aria-activedescendant': index < 0 ? undefined : ACTIVE_ID };
  return (
    <>
      <input
        type="search"
        aria-label="Filter tasks"
        placeholder="Filter by name or verdict"
        value={filter}
        onChange={event => {
          setFilter(event.target.value);
        }}
        {...steering}
      />
      <ul role="listbox" aria-label="Tasks" tabIndex={0} onClick={onClick} {...steering}>
        {shown.map(row => (
          <Row key={row.path} {...row} isChosen={row.path === chosen} />
        ))}
      </ul>
      <footer role="status">{tally(shown.length, props.rows?.length)}</footer>
    </>
  );
}

const Row = memo(function Row(row: TaskRow & { isChosen: boolean }) {
  const folder = PathExt.dirname(row.path);
  return (
    <li
      role="option"
      id={row.isChosen ? ACTIVE_ID : undefined}
      aria-selected={row.isChosen}
      title={row.path}
      data-path={row.path}
    >
      <span className="seatrial-Sidebar-mark" data-tone={row.tone} aria-hidden>
        {row.mark}
      </span>
      <b>{PathExt.basename(row.path) || 'This folder'}</b>
      <small title={row.words}>
        {row.words}
        {folder && ` · ${folder}`}
      </small>
    </li>
  );
});

function matching(rows: TaskRow[], filter: string): TaskRow[] {
  const words = filter.toLowerCase().split(/\s+/);
  return rows.filter(row => {
    const text = `${row.path} ${row.words}`.toLowerCase();
    return words.every(word => text.includes(word));
  });
}

function tally(shown: number, total: number | undefined): string {
  if (total === undefined) {
    return 'Looking for tasks…';
  }
  const tasks = `${total} ${total === 1 ? 'task' : 'tasks'}`;
  return shown === total ? tasks : `${shown} of ${tasks}`;
}
