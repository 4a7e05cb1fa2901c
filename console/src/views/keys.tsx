import { addKey, revokeKey } from '../actions/account-actions';
import { Actions } from '../actions/actions';
import type { ApiKey } from '../api/types';
import { useMay } from '../shell/session';
import { Badge } from '../ui/badge';
import { Empty, Panel } from '../ui/frame';
import { PagedTable } from '../ui/paged';
import type { Columns } from '../ui/table';
import { Time } from '../ui/time';

const COLUMNS: Columns<ApiKey> = {
  Key: ({ last_four }) => <code>…{last_four}</code>,
  Status: ({ revoked_at }) => <Badge name={revoked_at ? 'revoked' : 'active'} />,
  Made: ({ created_at }) => <Time at={created_at} />,
  '#Actions': (key) => <Actions of={[!key.revoked_at && revokeKey(key)]} />,
};

export function Keys({ ownerPath }: { ownerPath: string }) {
  const isAdmin = useMay()('admin');
  return (
    <Panel title="API keys" actions={<Actions of={[addKey(ownerPath)]} />}>
      {isAdmin ? (
        <PagedTable name="keys" path={`${ownerPath}/keys`} columns={COLUMNS} empty="No keys." />
      ) : (
        <Empty>Only an admin can see keys.</Empty>
      )}
    </Panel>
  );
}
