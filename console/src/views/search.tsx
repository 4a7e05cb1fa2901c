import { withQuery } from '../api/client';
import { useApi } from '../api/hooks';
import type { Match, Page } from '../api/types';
import { Amount } from '../ui/amount';
import { Badge } from '../ui/badge';
import { useFilters } from '../ui/filters';
import { Empty, Panel, View } from '../ui/frame';
import { addressOf, ConnectionLink, IdLink } from '../ui/links';
import { Loaded } from '../ui/loaded';
import { Table, type Columns } from '../ui/table';
import { titleOf } from '../words';

const MAX_MATCHES = 100;

const COLUMNS: Columns<Match> = {
  Payment: (match) => <IdLink id={match.payment_id} />,
  Reference: (match) => match.reference,
  '#Amount': (match) => <Amount value={match.amount} books={match} />,
  Status: (match) => <Badge name={match.status} />,
  Connection: (match) => <ConnectionLink id={match.connection_id} />,
  'Found by': (match) => titleOf(match.matched),
};

export function SearchView() {
  const { q = '' } = useFilters();
  const matches = useApi<Page<Match>>(q ? withQuery('/search', { q }) : null);
  const hasOwnView = addressOf(q) !== undefined && !/^(pay|ref|evt)_/.test(q);
  return (
    <View title="Search" subtitle={q && `For “${q}”`}>
      {hasOwnView && (
        <p className="notice busy">
          <IdLink id={q}>Open {q}</IdLink>
        </p>
      )}
      <Panel title="Matching payments">
        {q ? (
          <Loaded reading={matches}>
            {({ data }) => (
              <>
                <Table
                  rows={data}
                  columns={COLUMNS}
                  empty="No payment matches. Search needs the whole identifier, in its own letter case."
                />
                {data.length === MAX_MATCHES && (
                  <Empty>Only the first {MAX_MATCHES} are shown.</Empty>
                )}
              </>
            )}
          </Loaded>
        ) : (
          <Empty>Type or paste an identifier above.</Empty>
        )}
      </Panel>
    </View>
  );
}
