import type { ReactNode } from 'react';
import { Empty } from './frame';

/** Cells by their heading. A heading that starts with `#` is a column of numbers. */
export type Columns<Row> = Record<string, (row: Row) => ReactNode>;

export interface TableProps<Row> {
  columns: Columns<Row>;
  empty: ReactNode;
}

/** On a narrow screen each row becomes a card, and each cell shows its own heading. */
export function Table<Row>({ rows, columns, empty }: TableProps<Row> & { rows: Row[] }) {
  if (rows.length === 0) return <Empty>{empty}</Empty>;
  const cells = Object.entries(columns).map(([heading, cellOf]) => ({
    label: heading.replace(/^#/, ''),
    className: heading.startsWith('#') ? 'number' : undefined,
    cellOf,
  }));
  return (
    <table>
      <thead>
        <tr>
          {cells.map(({ label, className }) => (
            <th key={label} className={className} scope="col">
              {label}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, place) => (
          <tr key={(row as { id?: string }).id ?? place}>
            {cells.map(({ label, className, cellOf }) => (
              <td key={label} className={className} data-label={label}>
                {cellOf(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
