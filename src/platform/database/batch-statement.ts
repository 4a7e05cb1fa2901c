import { columnEncoder } from './array-parameter.js';
import { COMMIT_DURABLY, prepared } from './database.js';
import type { Statement } from './session.js';
import type { Change, Write } from './write.js';

type Kind = Write['kind'];

export interface BatchResult {
  /** The members that a gate turned away. */
  turnedAway?: number[];
  /** For each reporter, its `[place, report]` pairs. */
  reports?: ([number, unknown][] | null)[];
}

const MEMBER = { name: 'member', type: 'int' };
const PLACE = { name: 'place', type: 'int' };

const statements = new Map<string, Statement>();

/**
 * Turns many changes into one statement, and so one round trip and one commit. Each kind of write
 * gets its rows as one array a column, with a `member` column that says whose change a row is from.
 * The statement answers with one `BatchResult`, whose reports are about the writes in `reporters`.
 */
export function batchStatement(
  changes: readonly Change[],
  lockTimeoutMs: number,
): { statement: Statement; values: unknown[]; reporters: Write[][] } {
  const byKind = new Map<Kind, { members: number[]; writes: Write[] }>();
  changes.forEach((change, member) => {
    for (const write of change) {
      let group = byKind.get(write.kind);
      if (!group) byKind.set(write.kind, (group = { members: [], writes: [] }));
      group.members.push(member);
      group.writes.push(write);
    }
  });

  const groups = [...byKind].sort(([a], [b]) => a.rank - b.rank);
  const values: unknown[] = [String(lockTimeoutMs)];
  const reporters: Write[][] = [];
  const encode = columnEncoder();
  for (const [kind, { members, writes }] of groups) {
    values.push(encode('int', members));
    if (kind.definition.role === 'reporter') {
      values.push(encode('int', [...writes.keys()]));
      reporters.push(writes);
    }
    for (const { property, type } of kind.columns) {
      const cells = writes.map(({ row }) => (row as Record<string, unknown>)[property]);
      values.push(encode(type, cells));
    }
  }
  return { statement: statementFor(groups.map(([kind]) => kind)), values, reporters };
}

function statementFor(kinds: Kind[]): Statement {
  const shape = kinds.map(({ rank }) => rank).join();
  let statement = statements.get(shape);
  if (!statement) statements.set(shape, (statement = prepared(compose(kinds))));
  return statement;
}

function compose(kinds: Kind[]): string {
  const parts: string[] = [];
  // PostgreSQL evaluates these from left to right, so the settings hold before anything is written.
  const results = [`set_config('lock_timeout', $1, true)`, COMMIT_DURABLY];
  const reports: string[] = [];
  let parameter = 1;
  let admitted = '';

  for (const { columns, definition } of kinds) {
    const { name, role, sql, followUp } = definition;
    const rows = `${name}_rows`;
    // In a select list, the arrays are read in step. In FROM, each would first be copied into a table.
    const cells = [MEMBER, ...(role === 'reporter' ? [PLACE] : []), ...columns].map(
      (column) => `unnest($${(parameter += 1)}::${column.type}[]) AS ${column.name}`,
    );
    parts.push(`${rows} AS (SELECT * FROM (SELECT ${cells.join()}) r ${admitted})`);
    parts.push(`${name} AS (${sql(rows)})`);
    if (followUp) parts.push(`${name}_next AS (${followUp(rows, name)})`);

    if (role === 'gate') {
      admitted = `WHERE member NOT IN (SELECT member FROM ${name}_next)`;
      results.push(`ARRAY(SELECT member FROM ${name}_next) AS turned_away`);
    } else if (role === 'required') {
      results.push(
        `require_fresh((SELECT count(*) FROM ${name}) = (SELECT count(*) FROM ${rows}), '${name}')`,
      );
    } else if (role === 'reporter') {
      reports.push(`(SELECT json_agg(json_build_array(place, report)) FROM ${name})`);
    }
  }
  if (reports.length > 0) results.push(`json_build_array(${reports.join()}) AS reports`);
  return `WITH ${parts.join(',\n')}\nSELECT ${results.join(', ')}`;
}
