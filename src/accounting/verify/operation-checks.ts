import { isFinal, STATUSES, TRANSITIONS } from '../../payments/machine/statuses.js';
import type { Check } from './check.js';

const quoted = (texts: string[]) => texts.map((text) => `'${text}'`).join();

export const FINAL = quoted(STATUSES.filter(isFinal));
const ALLOWED_STEPS = quoted(
  STATUSES.flatMap((from) => TRANSITIONS[from].map((to) => `${from} ${to}`)),
);

/** Every transition that the timeline records, numbered in order for each operation. */
const STEPS = `
  SELECT t.operation_id COLLATE "C" AS id, t.merchant_id, entry ->> 'from' AS source,
         entry ->> 'to' AS target, entry -> 'evidence' AS evidence,
         row_number() OVER (PARTITION BY t.operation_id ORDER BY t.seq, place) AS number
  FROM timeline t, json_array_elements(t.entries) WITH ORDINALITY entries(entry, place)
  WHERE entry ->> 'kind' = 'transition'`;

const ATTEMPTS = `attempts a WHERE (a.operation_id, a.merchant_id) = (o.id, o.merchant_id)`;

export const OPERATION_CHECKS: Check[] = [
  {
    name: 'keys',
    promise: 'Each requested operation has one key record, and each such record its operation.',
    sql: `
      SELECT id FROM (
        SELECT resource_id COLLATE "C" AS id, count(*) AS keys FROM idempotency_keys
        WHERE operation IN ('payments.create', 'refunds.create') GROUP BY 1) k
      FULL JOIN (SELECT id, true AS stored FROM operations WHERE origin <> 'provider') o USING (id)
      WHERE keys IS DISTINCT FROM 1 OR stored IS NULL`,
  },
  {
    name: 'timelines',
    promise: 'Each operation has a timeline, and each timeline its operation.',
    sql: `
      SELECT id FROM (SELECT DISTINCT operation_id COLLATE "C" AS id, merchant_id FROM timeline) t
      FULL JOIN operations o USING (id, merchant_id) WHERE t.id IS NULL OR o.id IS NULL`,
  },
  {
    name: 'attempts',
    promise: 'Whatever the rail has shown has a stored attempt, and no attempt is missing.',
    sql: `
      SELECT id FROM (
        SELECT operation_id AS id, merchant_id, count(*) AS count, max(number) AS last
        FROM attempts GROUP BY 1, 2) a
      FULL JOIN operations o USING (id, merchant_id)
      WHERE o.id IS NULL OR count <> last OR count IS NULL AND origin <> 'provider'
        AND status IN ('unknown', 'confirmed', 'completed')`,
  },
  {
    name: 'repeats',
    promise: 'Nothing was sent again while an earlier attempt could have had an effect of its own.',
    sql: `
      SELECT operation_id AS id FROM attempts later
      JOIN attempts earlier USING (operation_id, merchant_id)
      WHERE later.purpose = 'execute' AND earlier.number < later.number AND earlier.voided_at IS NULL
        AND extract(epoch FROM later.started_at) * 1000
            >= coalesce((earlier.plan ->> 'repeatableUntil')::numeric, 0)`,
  },
  {
    name: 'transitions',
    promise: 'Each status was reached by an unbroken chain of allowed transitions.',
    sql: `
      WITH step AS (${STEPS}), linked AS (
        SELECT *, lag(target) OVER chain AS before, lead(number) OVER chain IS NULL AS is_last
        FROM step WINDOW chain AS (PARTITION BY id ORDER BY number))
      SELECT id FROM operations o LEFT JOIN linked USING (id, merchant_id)
      WHERE CASE WHEN number IS NULL THEN status NOT IN ('held', 'accepted') AND origin <> 'provider'
                 ELSE source || ' ' || target NOT IN (${ALLOWED_STEPS}) OR source <> before
                   OR number = 1 AND source NOT IN ('held', 'accepted')
                   OR is_last AND target <> status END`,
  },
  {
    name: 'outcomes',
    promise: "Each outcome rests on the rail's word, an operator's, or proof that nothing is live.",
    sql: `
      SELECT id FROM operations o JOIN (${STEPS}) step USING (id, merchant_id)
      WHERE target IN (${FINAL}) AND evidence ->> 'action' IS DISTINCT FROM 'resolve'
        AND CASE target WHEN 'completed' THEN evidence ->> 'result' IS DISTINCT FROM 'completed'
            ELSE coalesce(evidence ->> 'result', '') NOT IN ('declined', 'abandoned')
              AND EXISTS (SELECT FROM ${ATTEMPTS} AND voided_at IS NULL) END`,
  },
  {
    name: 'events',
    promise: 'Each outcome has exactly one event, and no event tells of another outcome.',
    sql: `
      SELECT id FROM (
        SELECT operation_id COLLATE "C" AS id, merchant_id,
               string_agg(split_part(type, '.', 2), ' ') AS told
        FROM events WHERE split_part(type, '.', 2) IN (${FINAL}) GROUP BY 1, 2) e
      FULL JOIN operations o USING (id, merchant_id)
      WHERE told IS DISTINCT FROM CASE WHEN status IN (${FINAL}) THEN status END`,
  },
  {
    name: 'work',
    promise: 'Each operation that is not final has scheduled work or an open case.',
    sql: `
      SELECT id FROM operations o WHERE status NOT IN (${FINAL})
        AND NOT EXISTS (SELECT FROM outbox w WHERE (w.id, w.merchant_id) = (o.id, o.merchant_id))
        AND NOT EXISTS (SELECT FROM cases WHERE subject = o.id AND closed_at IS NULL)`,
  },
  {
    name: 'cases',
    promise: 'Each operation that waits for an operator has its case open.',
    sql: `
      SELECT id FROM (
        SELECT id, CASE status WHEN 'held' THEN 'approval'
                               ELSE progress -> 'concern' ->> 'kind' END AS needed
        FROM operations) o
      WHERE needed IS NOT NULL AND NOT EXISTS (
        SELECT FROM cases WHERE subject = o.id AND kind = needed AND closed_at IS NULL)`,
  },
];
