import { ADD_OPERATOR } from '../actions/account-actions';
import { Actions } from '../actions/actions';
import { EVERY, useIdParameter, useWholeList } from '../api/hooks';
import type { Operator, Page } from '../api/types';
import { Panel, View } from '../ui/frame';
import { PagedTable } from '../ui/paged';
import { titleOf } from '../words';
import { AuditTable } from './audit';
import { Keys } from './keys';
import { ACCOUNT_COLUMNS } from './merchants';

export function OperatorsView() {
  return (
    <View title="Operators" actions={<Actions of={[ADD_OPERATOR]} />}>
      <Panel title="Newest first">
        <PagedTable<Operator>
          path="/operators"
          columns={{ ...ACCOUNT_COLUMNS, Role: ({ role }) => titleOf(role) }}
          empty="No operators."
        />
      </Panel>
    </View>
  );
}

export function OperatorView() {
  const id = useIdParameter();
  const operators = useWholeList<Page<Operator>>('/operators?limit=100', EVERY.never);
  const operator = operators.data?.data.find((each) => each.id === id);
  return (
    <View title={operator?.name ?? 'Operator'} subtitle={operator && titleOf(operator.role)}>
      <Keys ownerPath={`/operators/${id}`} />
      <Panel title="What they changed">
        <AuditTable filters={{ operator_id: id }} />
      </Panel>
    </View>
  );
}
