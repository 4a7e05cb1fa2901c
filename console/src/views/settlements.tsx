import { useState } from 'react';
import { send, withQuery } from '../api/client';
import { EVERY, useApi, useIdParameter } from '../api/hooks';
import type { Settlement, SettlementLine } from '../api/types';
import { Amount } from '../ui/amount';
import { useConnectionChoices } from '../ui/field';
import { anyOf, Filters, useFilters } from '../ui/filters';
import { Empty, Figures, Panel, View } from '../ui/frame';
import { ConnectionLink, IdLink } from '../ui/links';
import { Loaded } from '../ui/loaded';
import { PagedTable } from '../ui/paged';
import { Table, type Columns } from '../ui/table';
import { Time } from '../ui/time';
import { countOf, titleOf } from '../words';

const MAX_LINES_SHOWN = 1_000;

const nameOf = ({ currency, number }: Settlement) => `${currency} no. ${number}`;

const COLUMNS: Columns<Settlement> = {
  Settlement: (row) => <IdLink id={row.id}>{nameOf(row)}</IdLink>,
  Connection: ({ connection_id }) => <ConnectionLink id={connection_id} />,
  'Up to': ({ until }) => <Time at={until} />,
  '#Lines': ({ line_count }) => countOf(line_count),
  '#Net': (row) => <Amount value={row.net} books={row} />,
  '#Closing balance': (row) => <Amount value={row.closing_balance} books={row} />,
};

export function SettlementsView() {
  const { connection_id } = useFilters();
  return (
    <View title="Settlements" subtitle="Closed periods, which never change.">
      <Filters fields={[anyOf('connection_id', 'Connection', useConnectionChoices())]} />
      <Panel title="Newest first">
        <PagedTable
          path={withQuery('/settlements', { connection_id })}
          columns={COLUMNS}
          empty="No settlements. An operator makes one under Balances."
        />
      </Panel>
    </View>
  );
}

export function SettlementView() {
  const summary = useApi<Settlement>(`/settlements/${useIdParameter()}/summary`, EVERY.never);
  return <Loaded reading={summary}>{(settlement) => <Statement settlement={settlement} />}</Loaded>;
}

function Statement({ settlement }: { settlement: Settlement }) {
  const { id, since, until, line_count } = settlement;
  const amount = (value: string) => <Amount value={value} books={settlement} />;
  const isShown = line_count <= MAX_LINES_SHOWN;
  const whole = useApi<{ lines: SettlementLine[] }>(
    isShown ? `/settlements/${id}` : null,
    EVERY.never,
  );
  const columns: Columns<SettlementLine> = {
    Date: ({ date }) => date,
    Type: ({ type }) => titleOf(type),
    For: (line) => <IdLink id={line.payment_id ?? line.source_id}>{line.reference}</IdLink>,
    '#Gross': ({ gross }) => amount(gross),
    '#Fee': ({ fee }) => amount(fee),
    '#Net': ({ net }) => amount(net),
  };
  return (
    <View
      title={`Settlement ${nameOf(settlement)}`}
      subtitle={
        <>
          <ConnectionLink id={settlement.connection_id} /> · From{' '}
          {since ? <Time at={since} /> : 'the start'} up to <Time at={until} />
        </>
      }
      actions={<Download id={id} />}
    >
      <Figures
        of={{
          'Opening balance': amount(settlement.opening_balance),
          Gross: amount(settlement.gross),
          Fees: amount(settlement.fee),
          'Closing balance': amount(settlement.closing_balance),
        }}
      />
      <Panel title="Lines" actions={<span className="muted">Dates in {settlement.timezone}</span>}>
        {isShown ? (
          <Loaded reading={whole}>
            {({ lines }) => <Table rows={lines} columns={columns} empty="Nothing moved." />}
          </Loaded>
        ) : (
          <Empty>It has {countOf(line_count)} lines. Download it to read them.</Empty>
        )}
      </Panel>
    </View>
  );
}

/** A plain link would not carry the key, so the file is fetched and then handed to the browser. */
function Download({ id }: { id: string }) {
  const [state, setState] = useState<string>();

  async function download() {
    setState('Downloading…');
    try {
      const response = await send(`/settlements/${id}`, { headers: { accept: 'text/csv' } });
      const href = URL.createObjectURL(await response.blob());
      Object.assign(document.createElement('a'), { href, download: `${id}.csv` }).click();
      URL.revokeObjectURL(href);
      setState(undefined);
    } catch (error) {
      setState(`It could not be downloaded. ${(error as Error).message}`);
    }
  }

  return (
    <div className="buttons">
      <span role="status">{state}</span>
      <button onClick={() => void download()}>Download CSV</button>
    </div>
  );
}
