import type { ReactNode } from 'react';
import type { Reading } from '../api/hooks';

interface Props<Data> {
  reading: Reading<Data>;
  children: (data: Data) => ReactNode;
}

/** What was read stays in sight when a later read fails, under a warning that it may be old. */
export function Loaded<Data>({ reading: { data, error, mutate }, children }: Props<Data>) {
  return (
    <>
      {error && (
        <div className="notice bad" role="alert">
          <p>
            {data === undefined ? 'This could not be loaded.' : 'This may be out of date.'}{' '}
            {error.message}
          </p>
          <button onClick={() => void mutate()}>Try again</button>
        </div>
      )}
      {data !== undefined && children(data)}
      {data === undefined && !error && (
        <p className="empty" role="status">
          Loading…
        </p>
      )}
    </>
  );
}
