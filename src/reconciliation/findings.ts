import { Injectable } from '@nestjs/common';
import { closeCase, openCase } from '../cases/case-writes.js';
import { Database } from '../platform/database/database.js';
import { WriteKind, type Change } from '../platform/database/write.js';
import { idFloor, newId } from '../platform/ids.js';
import type { Discrepancy, Finding } from './discrepancy.entity.js';
import type { Reconciliation } from './reconciliation.entity.js';
import { BATCH, type Step } from './stages/step.js';

const insertDiscrepancy = WriteKind.insert<Omit<Discrepancy, 'clearedBy'>>('discrepancies', {
  id: 'text',
  reconciliationId: 'text',
  connectionId: 'text',
  kind: 'text',
  subject: 'text',
  signature: 'text',
  paymentId: 'text',
  operationId: 'text',
  providerId: 'text',
  ours: 'json',
  theirs: 'json',
  summary: 'text',
  at: 'timestamptz',
});

const clearDiscrepancy = new WriteKind<{ id: string; clearedBy: string }>({
  name: 'clear_discrepancy',
  columns: { id: 'text', clearedBy: 'text' },
  sql: (rows) => `
    UPDATE discrepancies d SET cleared_by = r.cleared_by FROM ${rows} r
    WHERE d.id = r.id AND d.cleared_by IS NULL`,
});

/** The differences whose case an operator has closed, and which have not changed since. */
const ACCEPTED = `
  SELECT subject, signature FROM unnest($1::text[], $2::text[]) found(subject, signature)
  WHERE (SELECT closed_by IS NOT NULL FROM cases
         WHERE subject = found.subject AND kind = 'discrepancy' ORDER BY id DESC LIMIT 1)
    AND signature IN (SELECT signature FROM discrepancies
                      WHERE subject = found.subject AND cleared_by IS NULL)`;

const STANDING = `
  SELECT subject, array_agg(id) AS ids,
         array_agg(signature) FILTER (WHERE reconciliation_id = $2) AS seen_now
  FROM unnest($1::text[]) wanted(name), LATERAL (
    SELECT * FROM discrepancies WHERE subject = wanted.name AND cleared_by IS NULL OFFSET 0
  ) d GROUP BY subject`;

// A statement and a rail's list are different witnesses, so neither clears what the other found.
const COVERED = `
  SELECT d.id, d.subject, d.signature
  FROM discrepancies d JOIN reconciliations r ON r.id = d.reconciliation_id
  WHERE d.connection_id = $1 AND d.cleared_by IS NULL AND d.id > $2 AND d.id < $3
    AND r.source = $4 AND ($5::text IS NULL OR coalesce(d.ours, d.theirs)->>'currency' = $5)
    AND (d.at >= $6 AND d.at < $7 OR d.subject = ANY ($8))
  ORDER BY d.id LIMIT ${BATCH}`;

type Covered = Pick<Discrepancy, 'id' | 'subject' | 'signature'>;

export function reserveSubject({ connectionId }: Reconciliation, currency: string): string {
  return `${connectionId}:${currency}`;
}

/** Keeps one case for one difference, from the run that first sees it to the run that finds it gone. */
@Injectable()
export class Findings {
  constructor(private readonly database: Database) {}

  async report(run: Reconciliation, findings: Finding[]): Promise<Change> {
    const { id: reconciliationId, merchantId, connectionId } = run;
    const cases = (await this.notAccepted(findings)).map(({ subject, paymentId, summary }) =>
      openCase({
        kind: 'discrepancy',
        subject,
        merchantId,
        connectionId,
        paymentId,
        summary: `${summary} Found by ${reconciliationId}.`,
      }),
    );
    const rows = findings.map((finding) =>
      insertDiscrepancy.of({ ...finding, id: newId('dis'), reconciliationId, connectionId }),
    );
    return [...rows, ...cases];
  }

  async notAccepted(findings: Finding[]): Promise<Finding[]> {
    if (findings.length === 0) return [];
    const keyOf = ({ subject, signature }: Omit<Covered, 'id'>) => `${subject} ${signature}`;
    const accepted = await this.database.query<Omit<Covered, 'id'>>(ACCEPTED, [
      findings.map(({ subject }) => subject),
      findings.map(({ signature }) => signature),
    ]);
    const keys = new Set(accepted.map(keyOf));
    return findings.filter((finding) => !keys.has(keyOf(finding)));
  }

  /** Clears what earlier runs found and this one would have, but did not. */
  async clear(run: Reconciliation): Promise<Step> {
    const covered = await this.covered(run);
    const standing = await this.database.query<{
      subject: string;
      ids: string[];
      seenNow: string[] | null;
    }>(STANDING, [[...new Set(covered.map(({ subject }) => subject))], run.id]);

    const seenNow = new Map(standing.map((each) => [each.subject, each.seenNow]));
    const gone = covered.filter((each) => !seenNow.get(each.subject)?.includes(each.signature));
    const goneIds = new Set(gone.map(({ id }) => id));
    const closings = standing
      .filter(({ ids }) => ids.every((id) => goneIds.has(id)))
      .map(({ subject }) =>
        closeCase(
          { kind: 'discrepancy', subject, merchantId: run.merchantId },
          `${run.id} no longer finds the difference.`,
        ),
      );
    const cursor = covered[BATCH - 1]?.id;
    return {
      writes: [
        ...gone.map(({ id }) => clearDiscrepancy.of({ id, clearedBy: run.id })),
        ...closings,
      ],
      progress: { cursor },
      more: cursor !== undefined,
    };
  }

  /** What was found after this run began may be newer than what this run read. */
  private covered(run: Reconciliation): Promise<Covered[]> {
    const checkedReserves = (run.progress.reserve?.results ?? [])
      .filter(({ result }) => result !== 'inconclusive')
      .map(({ currency }) => reserveSubject(run, currency));
    return this.database.query<Covered>(COVERED, [
      run.connectionId,
      run.progress.cursor ?? '',
      idFloor('dis', run.createdAt),
      run.source,
      run.currency,
      run.periodFrom,
      run.periodTo,
      checkedReserves,
    ]);
  }
}
