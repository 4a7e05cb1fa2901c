import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useConnection, useMerchants } from '../api/hooks';

const VIEWS: Partial<Record<string, string>> = {
  case: '/cases/',
  con: '/connections/',
  evt: '/search?q=',
  mer: '/merchants/',
  opr: '/operators/',
  pay: '/payments/',
  rec: '/reconciliations/',
  ref: '/search?q=',
  set: '/settlements/',
  whe: '/endpoints/',
};

/** Where the console shows the thing that has this id, if anywhere. */
export function addressOf(id: string): string | undefined {
  const view = VIEWS[/^([a-z]{3,4})_[0-9a-f]{32}$/.exec(id)?.[1] ?? ''];
  return view && view + id;
}

export function IdLink({ id, children }: { id: string; children?: ReactNode }) {
  const to = addressOf(id);
  const content = children ?? <code>{id}</code>;
  return to ? <Link to={to}>{content}</Link> : content;
}

export function MerchantLink({ id }: { id: string }) {
  const merchant = useMerchants().data?.data.find((each) => each.id === id);
  return <IdLink id={id}>{merchant?.name}</IdLink>;
}

/** A connection's name is unique only within its merchant, so the two are shown together. */
export function ConnectionLink({ id }: { id: string }) {
  const connection = useConnection(id);
  if (!connection) return <IdLink id={id} />;
  return (
    <span>
      <MerchantLink id={connection.merchant_id} /> / <IdLink id={id}>{connection.name}</IdLink>
    </span>
  );
}
