import { useParams } from 'react-router';
import useSWR, { type SWRResponse } from 'swr';
import { read, readAll } from './client';
import type { Account, CaseCount, Connection, Page } from './types';

export type Reading<Data> = SWRResponse<Data, Error>;

/** How often something is read again while its tab can be seen. */
export const EVERY = { watched: 1_500, list: 5_000, rarely: 60_000, never: 0 };

export function useApi<Data>(path: string | null, refreshInterval = EVERY.list): Reading<Data> {
  return useSWR(path, read<Data>, { refreshInterval });
}

export function useWholeList<List extends Page<unknown>>(
  path: string,
  refreshInterval = EVERY.list,
): Reading<List> {
  return useSWR(['whole', path], () => readAll<List>(path), { refreshInterval });
}

/** The `:id` of the view's address, made safe to put in a path. */
export function useIdParameter(): string {
  return encodeURIComponent(useParams().id ?? '');
}

/** Lists name merchants and connections by id. These two give their names and their assets. */
export function useMerchants(): Reading<Page<Account>> {
  return useDirectory('/merchants');
}

export function useConnections(): Reading<Page<Connection>> {
  return useDirectory('/connections');
}

function useDirectory<Item>(path: string): Reading<Page<Item>> {
  // Every row asks for it, and a new row is no reason to read it again.
  return useSWR(['directory', path], () => readAll<Page<Item>>(`${path}?limit=100`), {
    refreshInterval: EVERY.rarely,
    dedupingInterval: EVERY.rarely / 2,
  });
}

export function useConnection(id: string | null): Connection | undefined {
  return useConnections().data?.data.find((connection) => connection.id === id);
}

export function useCaseCounts(): Reading<Page<CaseCount>> {
  return useApi('/overview/cases');
}
