import fc from 'fast-check';
import { columnEncoder } from '../../src/platform/database/array-parameter.js';
import { connect, createDatabase } from '../support/database.js';

const cell = fc.constantFrom(null, 'a', 'b', 'NULL', '"{é}\\,', '😀');
const column = fc.tuple(fc.constantFrom('text', 'json', 'jsonb'), fc.array(cell, { maxLength: 3 }));

test('columns that are alike, or nearly so, each reach PostgreSQL as they are', async () => {
  const database = await createDatabase('template0');
  const client = await connect(database.url);
  const arrive = async (columns) => {
    const encode = columnEncoder();
    const { rows } = await client.query({
      text: `SELECT ${columns.map(([type], index) => `$${index + 1}::${type}[]`).join()}`,
      values: columns.map(([type, values]) => encode(type, values)),
      rowMode: 'array',
    });
    expect(rows).toEqual([columns.map(([, values]) => values)]);
  };
  await fc
    .assert(fc.asyncProperty(fc.array(column, { minLength: 12 }), arrive), { seed: 1 })
    .finally(() => client.end().then(database.drop));
});
