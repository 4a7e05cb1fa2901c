import type { ReactNode } from 'react';
import { Link, useLocation, useSearchParams } from 'react-router';
import { withQuery } from '../api/client';
import { useApi } from '../api/hooks';
import type { Page } from '../api/types';
import { Loaded } from './loaded';
import { Table, type TableProps } from './table';

interface Source {
  path: string;
  /** Names the list's place in the address, where a view has several lists. */
  name?: string;
}

interface PagedProps<Row> extends Source {
  children: (rows: Row[]) => ReactNode;
}

/** One page of a list. The cursor is in the address, so a link leads to the same page. */
export function Paged<Row>({ path, name = 'list', children }: PagedProps<Row>) {
  const parameter = `${name}_cursor`;
  const cursor = useSearchParams()[0].get(parameter);
  const { pathname, search } = useLocation();
  const at = (cursor: string | null) => withQuery(pathname + search, { [parameter]: cursor });
  return (
    <Loaded reading={useApi<Page<Row>>(withQuery(path, { cursor }))}>
      {({ data, next_cursor }) => (
        <>
          {children(data)}
          {(cursor ?? next_cursor) && (
            <div className="pager">
              {cursor && <Link to={at(null)}>First page</Link>}
              {next_cursor && <Link to={at(next_cursor)}>Next page</Link>}
            </div>
          )}
        </>
      )}
    </Loaded>
  );
}

export function PagedTable<Row>({ columns, empty, ...source }: Source & TableProps<Row>) {
  return (
    <Paged<Row> {...source}>
      {(rows) => <Table rows={rows} columns={columns} empty={empty} />}
    </Paged>
  );
}
