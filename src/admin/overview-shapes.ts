import { CASE_KINDS } from '../cases/case-kinds.js';
import { STATUSES } from '../payments/machine/statuses.js';
import {
  count,
  id,
  list,
  Model,
  object,
  oneOf,
  page,
  Shape,
  text,
  time,
  type ViewOf,
} from '../platform/reference/shape.js';
import type { OverviewVolume } from './overview-volume.js';

export const COUNTS_BY_STATUS = object<object>(
  Object.fromEntries(STATUSES.map((status) => [status, count.like(+(status === 'completed'))])),
);

export const VOLUME = page(
  new Model<ViewOf<OverviewVolume['over']>['data'][number]>(
    'Volume',
    'The payments accepted in one stretch of time, by their status now.',
    { from: time, to: time, total: count, counts: COUNTS_BY_STATUS },
  ),
);

export const CASE_COUNTS = page(
  new Model<object>('CaseCount', 'The open cases of one kind.', {
    kind: oneOf(CASE_KINDS),
    count,
    oldest: time,
  }),
);

const some = count.optional();

export const BACKLOG = new Model<object>('Backlog', 'The work that is not yet done.', {
  at: time,
  unknown_by_age: object<object>({ minute: some, hour: some, day: some, longer: some }).about(
    'Unknown operations younger than a minute, an hour or a day, and the rest.',
  ),
  outbox: list(
    object<object>({
      topic: text('operation'),
      scheduled: count,
      due: count,
      lag_seconds: new Shape({ type: 'number' }, 0.2),
    }),
  ),
  connections: list(object<object>({ id: id('con'), open: count, unknown: count, faults: count })),
});
