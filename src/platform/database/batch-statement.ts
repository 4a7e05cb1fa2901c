import { arrayParameter } from './array-parameter.js';
import { COMMIT_DURABLY, prepared, type Statement } from './database.js';
import type { Change, WriteKind } from './write.js';

type Kind = WriteKind<never>;

const statements = new Map<string, Statement>();

/**
 * Turns many changes into one statement, and so one round trip and one commit. Each kind of write
 * gets its rows as one array a column, with a `member` column that says whose change a row is from.
 * The statement answers with the members that a gate turned away.
 */
export function batchStatement(
  changes: readonly Change[],
  lockTimeoutMs: number,
): { statement: Statement; values: unknown[] } {
  const rowsByKind = new Map<Kind, { members: number[]; rows: Record<string, unknown>[] }>();
  changes.forEach((change, member) => {
    for (const { kind, row } of change) {
      let group = rowsByKind.get(kind);
      if (!group) rowsByKind.set(kind, (group = { members: [], rows: [] }));
      group.members.push(member);
      group.rows.push(row as Record<string, unknown>);
    }
  });

  const groups = [...rowsByKind].sort(([a], [b]) => a.rank - b.rank);
  const values: unknown[] = [String(lockTimeoutMs)];
  for (const [kind, { members, rows }] of groups) {
    values.push(`{${members.join()}}`);
    for (const { property, type } of kind.columns) {
      values.push(
        arrayParameter(
          type,
          rows.map((row) => row[property]),
        ),
      );
    }
  }
  return { statement: statementFor(groups.map(([kind]) => kind)), values };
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
  let parameter = 1;
  let admitted = '';

  for (const { columns, definition } of kinds) {
    const { name, role, sql, followUp } = definition;
    const rows = `${name}_rows`;
    const arrays = ['int', ...columns.map(({ type }) => type)].map(
      (type) => `$${(parameter += 1)}::${type}[]`,
    );
    const names = ['member', ...columns.map((column) => column.name)];
    parts.push(
      `${rows} AS (SELECT * FROM unnest(${arrays.join()}) r(${names.join()}) ${admitted})`,
    );
    parts.push(`${name} AS (${sql(rows)})`);
    if (followUp) parts.push(`${name}_next AS (${followUp(rows, name)})`);

    if (role === 'gate') {
      admitted = `WHERE member NOT IN (SELECT member FROM ${name}_next)`;
      results.push(`ARRAY(SELECT member FROM ${name}_next) AS turned_away`);
    } else if (role === 'required') {
      results.push(
        `require_fresh((SELECT count(*) FROM ${name}) = (SELECT count(*) FROM ${rows}), '${name}')`,
      );
    }
  }
  return `WITH ${parts.join(',\n')}\nSELECT ${results.join(', ')}`;
}
