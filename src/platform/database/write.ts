import { snakeCase } from './naming.js';

export type ColumnType =
  'text' | 'int' | 'bigint' | 'numeric' | 'boolean' | 'timestamptz' | 'json' | 'jsonb';

export interface WriteDefinition<Row> {
  name: string;
  /** The row's properties that the SQL reads, under their snake_case names. */
  columns: { [Property in keyof Row & string]?: ColumnType };
  /** One statement for any number of rows, which it reads from the relation named `rows`. */
  sql: (rows: string) => string;
  /** A second statement, which may also read what the first returned. */
  followUp?: (rows: string, returned: string) => string;
  /**
   * `required`: `sql` returns one row for each row given, or the whole change is `Stale`.
   * `gate`: `followUp` selects the `member` of each row that was turned away. The rest of that
   * member's change is skipped, and its neighbours commit.
   * `reporter`: `sql` returns any number of JSON `report`s, each with the `place` of its row. They
   * reach whoever listens for the commit.
   */
  role?: 'required' | 'gate' | 'reporter';
}

/** One row for one kind of write. */
export interface Write {
  kind: WriteKind<never, unknown>;
  row: object;
  /** What a reporter said of this row, once its statement has run. */
  reports?: unknown[];
}

/** Writes that commit together or not at all. */
export type Change = readonly Write[];

let kindsDefined = 0;

/**
 * One way of writing to one table, defined beside the feature that owns the table. The committer
 * joins the kinds that a batch uses into a single statement.
 */
// eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- Listeners infer it.
export class WriteKind<Row extends object, Report = never> {
  /** Only carries the type. */
  declare readonly report: Report;
  /** Every statement writes its tables in this order, the gate first, so that none deadlock. */
  readonly rank: number;
  readonly columns: { property: string; name: string; type: ColumnType }[];
  readonly definition: Omit<WriteDefinition<Row>, 'columns'>;

  constructor({ columns, ...definition }: WriteDefinition<Row>) {
    kindsDefined += 1;
    this.rank = definition.role === 'gate' ? -kindsDefined : kindsDefined;
    this.definition = definition;
    this.columns = Object.entries(columns as Record<string, ColumnType>).map(
      ([property, type]) => ({
        property,
        name: snakeCase(property),
        type,
      }),
    );
  }

  /** A kind that inserts the given columns as they are. */
  static insert<Row extends object>(
    table: string,
    columns: WriteDefinition<Row>['columns'],
    onConflict = '',
  ): WriteKind<Row> {
    const names = Object.keys(columns).map(snakeCase).join(', ');
    return new WriteKind({
      name: `insert_${table}`,
      columns,
      sql: (rows) => `INSERT INTO ${table} (${names}) SELECT ${names} FROM ${rows} ${onConflict}`,
    });
  }

  of(row: Row): Write {
    return { kind: this, row, reports: undefined };
  }
}
