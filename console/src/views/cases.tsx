import { Link } from 'react-router';
import { CASE_KINDS } from '../../../src/cases/case-kinds';
import { withQuery } from '../api/client';
import { useApi, useCaseCounts, useIdParameter } from '../api/hooks';
import type { Case } from '../api/types';
import { choicesOf, useMerchantChoices } from '../ui/field';
import { anyOf, Filters, useFilters } from '../ui/filters';
import { Empty, Panel, View } from '../ui/frame';
import { Loaded } from '../ui/loaded';
import { Paged } from '../ui/paged';
import { Relative } from '../ui/time';
import { countOf, titleOf } from '../words';
import { CaseCard } from './case-card';

export function CasesView() {
  const { kind, merchant_id, status = 'open', order = 'oldest' } = useFilters();
  const isNarrowed = Boolean(kind ?? merchant_id) || status !== 'open';
  return (
    <View
      title="Work list"
      subtitle="What needs an operator. A case closes by itself when its cause is gone."
    >
      <KindTiles chosen={kind} />
      <Filters
        fields={[
          anyOf('kind', 'Kind', choicesOf(CASE_KINDS)),
          anyOf('merchant_id', 'Merchant', useMerchantChoices()),
          { name: 'status', label: 'Status', choices: choicesOf(['open', 'closed']) },
          { name: 'order', label: 'First', choices: choicesOf(['oldest', 'newest']) },
        ]}
      />
      <Panel title={`${titleOf(status)} cases`}>
        <Paged<Case> path={withQuery('/cases', { kind, merchant_id, status, order })}>
          {(cases) =>
            cases.length === 0 ? (
              <Empty>{isNarrowed ? 'No cases match.' : 'Nothing needs an operator.'}</Empty>
            ) : (
              <ul className="cards">
                {cases.map((item) => (
                  <CaseCard key={item.id} item={item} />
                ))}
              </ul>
            )
          }
        </Paged>
      </Panel>
    </View>
  );
}

function KindTiles({ chosen }: { chosen: string | undefined }) {
  const counts = useCaseCounts().data?.data ?? [];
  if (counts.length === 0) return null;
  return (
    <div className="tiles">
      {counts.map(({ kind, count, oldest }) => (
        <Link key={kind} to={`?kind=${kind}`} aria-current={kind === chosen}>
          <span>{titleOf(kind)}</span>
          <strong>{countOf(count)}</strong>
          <small>
            Oldest opened <Relative at={oldest} />
          </small>
        </Link>
      ))}
    </div>
  );
}

export function CaseView() {
  const id = useIdParameter();
  return (
    <View title="Case" subtitle={<code>{id}</code>}>
      <Loaded reading={useApi<Case>(`/cases/${id}`)}>
        {(item) => (
          <ul className="panel cards">
            <CaseCard item={item} />
          </ul>
        )}
      </Loaded>
    </View>
  );
}
