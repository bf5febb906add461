export const CATEGORY = 'Seatrial';

/** An unranked category comes last, below the fold. Notebook is 0 and Console is 20. */
export const LAUNCHER_RANK = 10;

/** Users bind keys to these, so they keep their names. */
export const Commands = {
  tour: 'seatrial:open-tour',
  newTask: 'seatrial:new-task',
  showTasks: 'seatrial:show-tasks',
  openTask: 'seatrial:open-task',
  grade: 'seatrial:grade',
  check: 'seatrial:check',
  quickCheck: 'seatrial:quick-check',
  cancel: 'seatrial:cancel',
  checkOnSave: 'seatrial:toggle-check-on-save',
  harden: 'seatrial:harden',
  repair: 'seatrial:repair',
  shell: 'seatrial:open-shell',
  notebook: 'seatrial:open-notebook',
  fix: 'seatrial:show-fix'
} as const;
